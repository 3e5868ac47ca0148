// Farming: plants against soil, by the excess of green, 2G - R - B. The result is their cover in hundredths of a percent.
#include "workload.hpp"

double workload(const cv::Mat &frame, cv::Mat &out)
{
    cv::Mat bgr[3];
    cv::split(frame, bgr);
    for (cv::Mat &plane : bgr)
        plane.convertTo(plane, CV_32F);
    cv::Mat excess = 2 * bgr[1] - bgr[2] - bgr[0];

    cv::Mat index;
    cv::normalize(excess, index, 0, 255, cv::NORM_MINMAX, CV_8U);
    cv::GaussianBlur(index, index, cv::Size(5, 5), 0);
    cv::threshold(index, out, 0, 255, cv::THRESH_BINARY + cv::THRESH_OTSU);

    const cv::Mat kernel = cv::getStructuringElement(cv::MORPH_ELLIPSE, cv::Size(3, 3));
    cv::morphologyEx(out, out, cv::MORPH_CLOSE, kernel, cv::Point(-1, -1), 3);
    return 10000.0 * cv::countNonZero(out) / out.total();
}
