#include "inspector.hpp"

#include <opencv2/imgproc.hpp>

Inspector::Inspector(const Settings &settings) : settings_(settings)
{
    const cv::Size size(settings.widest_scratch, settings.widest_scratch);
    element_ = cv::getStructuringElement(cv::MORPH_RECT, size);
}

int Inspector::inspect(const cv::Mat &frame)
{
    cv::Mat grey, surface, depth;
    cv::cvtColor(frame, grey, cv::COLOR_BGR2GRAY);
    cv::GaussianBlur(grey, grey, cv::Size(3, 3), 0);
    cv::morphologyEx(grey, surface, cv::MORPH_CLOSE, element_);
    cv::subtract(surface, grey, depth);
    cv::threshold(depth, mask_, settings_.contrast, 255, cv::THRESH_BINARY);
    cv::dilate(mask_, mask_, cv::Mat());
    return cv::countNonZero(mask_);
}
