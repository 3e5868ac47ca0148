// Defines `measure`, which returns 2, with calls of OpenCV that can be fused.
#include <opencv2/imgproc.hpp>

extern "C" int measure()
{
    cv::Mat image(64, 64, CV_8UC1, cv::Scalar(0)), thin, mask;
    image(cv::Rect(10, 10, 4, 3)) = cv::Scalar(200);
    cv::erode(image, thin, cv::Mat());
    cv::threshold(thin, mask, 100, 255, cv::THRESH_BINARY);
    return cv::countNonZero(mask);
}
