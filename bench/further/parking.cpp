// Car park: a bay with little texture in it is free.
#include <vector>

#include "workload.hpp"

using namespace cv;

static std::vector<Rect> layOutBays(Size size)
{
    std::vector<Rect> bays;
    for (int row = 0; row < 4; row++)
        for (int column = 0; column < 8; column++)
            bays.emplace_back(column * size.width / 8, row * size.height / 4, size.width / 10, size.height / 6);
    return bays;
}

double workload(const Mat &frame, Mat &out)
{
    static const std::vector<Rect> bays = layOutBays(frame.size());
    static const int percent = setting("percent", 5);

    Mat gray, smooth, texture;
    cvtColor(frame, gray, COLOR_BGR2GRAY);
    GaussianBlur(gray, smooth, Size(3, 3), 1);
    adaptiveThreshold(smooth, texture, 255, ADAPTIVE_THRESH_GAUSSIAN_C, THRESH_BINARY_INV, 25, 16);
    medianBlur(texture, texture, 5);
    dilate(texture, out, Mat::ones(3, 3, CV_8U));

    int vacant = 0;
    for (const Rect &bay : bays)
        if (countNonZero(out(bay)) * 100 < bay.area() * percent)
            vacant++;
    return vacant;
}
