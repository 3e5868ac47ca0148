// The cheapest regions, which have the least to gain. The frames are grey.
#include "cases.hpp"

static double absdiff_threshold(const cv::Mat &frame, cv::Mat &out)
{
    static const cv::Mat background = frame.clone();
    cv::absdiff(frame, background, out);
    cv::threshold(out, out, 25, 255, cv::THRESH_BINARY);
    return 0;
}

static double not_and(const cv::Mat &frame, cv::Mat &out)
{
    static const cv::Mat mask = frame.clone();
    cv::bitwise_not(frame, out);
    cv::bitwise_and(out, mask, out);
    return 0;
}

static double threshold_count(const cv::Mat &frame, cv::Mat &out)
{
    cv::threshold(frame, out, 100, 255, cv::THRESH_BINARY);
    return cv::countNonZero(out);
}

static double erode_subtract(const cv::Mat &frame, cv::Mat &out)
{
    cv::erode(frame, out, cv::Mat());
    cv::subtract(frame, out, out);
    return 0;
}

static double one_blur(const cv::Mat &frame, cv::Mat &out)
{
    cv::GaussianBlur(frame, out, cv::Size(3, 3), 0);
    return 0;
}

CASES(absdiff_threshold, not_and, threshold_count, erode_subtract, one_blur)
