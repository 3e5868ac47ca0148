#pragma once

#include <opencv2/core.hpp>

struct Settings {
    int widest_scratch = 7; // in pixels
    int contrast = 24;      // in grey levels
};

// Finds thin dark marks on a surface whose brightness varies slowly.
class Inspector {
public:
    explicit Inspector(const Settings &settings);

    // Returns how many pixels of a colour frame are scratched.
    int inspect(const cv::Mat &frame);

    const cv::Mat &mask() const { return mask_; }

private:
    Settings settings_;
    cv::Mat element_, mask_;
};
