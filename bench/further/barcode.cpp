// Retail: find the barcode, where the gradient runs across the frame but not down it. The contours are timed too.
#include <algorithm>
#include <vector>

#include "workload.hpp"

double workload(const cv::Mat &frame, cv::Mat &out)
{
    static const int level = setting("level", 135);

    cv::Mat gray, gradX, gradY, gradient, blurred;
    cv::cvtColor(frame, gray, cv::COLOR_BGR2GRAY);
    cv::Scharr(gray, gradX, CV_32F, 1, 0);
    cv::Scharr(gray, gradY, CV_32F, 0, 1);
    cv::subtract(gradX, gradY, gradient);
    cv::convertScaleAbs(gradient, gradient);
    cv::blur(gradient, blurred, cv::Size(9, 9));
    cv::threshold(blurred, out, level, 255, cv::THRESH_BINARY);

    cv::morphologyEx(out, out, cv::MORPH_CLOSE, cv::getStructuringElement(cv::MORPH_RECT, cv::Size(21, 7)));
    cv::erode(out, out, cv::Mat(), cv::Point(-1, -1), 4);
    cv::dilate(out, out, cv::Mat(), cv::Point(-1, -1), 4);

    std::vector<std::vector<cv::Point>> contours;
    cv::findContours(out, contours, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
    size_t longest = 0;
    for (const auto &contour : contours)
        longest = std::max(longest, contour.size());
    return longest;
}
