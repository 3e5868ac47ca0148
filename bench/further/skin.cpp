// Gestures: keep the parts of the frame that have the colour of skin.
#include "workload.hpp"

class SkinDetector {
public:
    SkinDetector() : lower(0, setting("cr_min", 133), setting("cb_min", 77)), upper(255, setting("cr_max", 173), setting("cb_max", 127)) {}

    cv::Mat mask(const cv::Mat &frame) const
    {
        cv::Mat ycrcb, skin;
        cv::cvtColor(frame, ycrcb, cv::COLOR_BGR2YCrCb);
        cv::inRange(ycrcb, lower, upper, skin);
        cv::Mat kernel = cv::getStructuringElement(cv::MORPH_ELLIPSE, cv::Size(11, 11));
        cv::erode(skin, skin, kernel, cv::Point(-1, -1), 2);
        cv::dilate(skin, skin, kernel, cv::Point(-1, -1), 2);
        cv::GaussianBlur(skin, skin, cv::Size(3, 3), 0);
        return skin;
    }

private:
    cv::Scalar lower, upper;
};

double workload(const cv::Mat &frame, cv::Mat &out)
{
    static const SkinDetector detector;
    const cv::Mat mask = detector.mask(frame);
    out.create(frame.size(), frame.type());
    out.setTo(cv::Scalar::all(0));
    cv::bitwise_and(frame, frame, out, mask);
    return cv::countNonZero(mask);
}
