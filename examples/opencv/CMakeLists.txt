cmake_minimum_required(VERSION 3.16)
project(scratches CXX)

find_package(OpenCV REQUIRED COMPONENTS core imgproc)

add_executable(scratches main.cpp inspector.cpp)
target_compile_features(scratches PRIVATE cxx_std_14)
target_link_libraries(scratches PRIVATE ${OpenCV_LIBS})
