// For a file of several workloads. The variable `case` chooses one by its place in the list.
#include "workload.hpp"

#define CASES(...)                                                                        \
    double workload(const cv::Mat &frame, cv::Mat &out)                                   \
    {                                                                                     \
        static double (*const cases[])(const cv::Mat &, cv::Mat &) = {__VA_ARGS__};       \
        static const int chosen = setting("case", 0);                                     \
        return cases[chosen](frame, out);                                                 \
    }
