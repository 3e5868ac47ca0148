# Written by cargo freia convert. For CMake 3.21 or later: `cmake -B build -C freia-support/launch.cmake`.
foreach(step C_COMPILER C_LINKER CXX_COMPILER CXX_LINKER)
  set(CMAKE_${step}_LAUNCHER sh "${CMAKE_CURRENT_LIST_DIR}/cc" CACHE STRING "The FREIA launcher" FORCE)
endforeach()
