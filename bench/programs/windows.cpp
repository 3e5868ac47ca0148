// Large windows, on grey frames. A difference follows each, so that there is a region.
#include "cases.hpp"

#define WINDOW(name, call)                                 \
    static double name(const cv::Mat &frame, cv::Mat &out) \
    {                                                      \
        cv::Mat filtered;                                  \
        call;                                              \
        cv::absdiff(filtered, frame, out);                 \
        return 0;                                          \
    }
#define DISC(side) cv::getStructuringElement(cv::MORPH_ELLIPSE, cv::Size(side, side))

WINDOW(box_31, cv::blur(frame, filtered, cv::Size(31, 31)))
WINDOW(disc_15, cv::dilate(frame, filtered, DISC(15)))
WINDOW(disc_31, cv::dilate(frame, filtered, DISC(31)))
WINDOW(disc_63, cv::dilate(frame, filtered, DISC(63)))
WINDOW(median_7, cv::medianBlur(frame, filtered, 7))
WINDOW(median_13, cv::medianBlur(frame, filtered, 13))
WINDOW(median_31, cv::medianBlur(frame, filtered, 31))

CASES(box_31, disc_15, disc_31, disc_63, median_7, median_13, median_31)
