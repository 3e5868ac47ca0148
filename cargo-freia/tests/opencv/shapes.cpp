// The shapes of code that calls fuse through.
#include <algorithm>
#include <array>
#include <cassert>
#include <cstdio>
#include <iostream>
#include <memory>
#include <mutex>
#include <vector>

#include "case.hpp"

using namespace cv;

CASE(in_place, 1)
{
    Mat image = colour.clone();
    cvtColor(image, image, COLOR_BGR2GRAY);
    blur(image, image, Size(3, 3));
    threshold(image, image, 100, 255, THRESH_BINARY);
    see(image);
}

struct Settings {
    int level, side, passes;
    bool is_inverted, is_shown;
    Scalar low, high;
    int doubled() const { return 2 * level; }
};

static Settings read_settings()
{
    return {setting(60), setting(5), setting(3), setting(1) != 0, setting(0) != 0, Scalar(setting(20), 0, 0), Scalar::all(180)};
}

CASE(settings_object, 1)
{
    const auto settings = std::make_shared<Settings>(read_settings());
    Mat mask;
    inRange(colour, settings->low, settings->high, mask);
    const int side = std::max(settings->side, 1);
    dilate(mask, mask, getStructuringElement(MORPH_ELLIPSE, Size(side, side)));
    GaussianBlur(mask, mask, Size(side, side), 0);
    threshold(mask, mask, settings->doubled(), 255, THRESH_BINARY);
    see(mask);
}

CASE(options_and_a_display_that_is_off, 1)
{
    const Settings settings = read_settings();
    Mat smooth, mask;
    medianBlur(grey, smooth, 3);
    if (settings.is_shown)
        see(smooth);
    threshold(smooth, mask, settings.level, 255, settings.is_inverted ? THRESH_BINARY_INV : THRESH_BINARY);
    switch (settings.passes) {
    case 1: erode(mask, mask, Mat()); break;
    case 3: dilate(mask, mask, Mat()); break;
    }
    see(countNonZero(mask));
}

namespace project {
class Tracker {
public:
    Mat step(const Mat &frame)
    {
        CV_Assert(frame.depth() == CV_8U);
        if (frame.channels() == 3)
            cvtColor(frame, grey_, COLOR_BGR2GRAY);
        else
            frame.copyTo(grey_);
        show();
        if (!last_.data)
            last_ = grey_.clone();
        Mat moved = changed();
        std::swap(grey_, last_);
        return moved;
    }

private:
    Mat changed() const;
    void show() const
    {
        if (is_shown_)
            see(grey_);
    }

    Mat grey_, last_;
    bool is_shown_ = setting(0);
};

Mat Tracker::changed() const { return abs(grey_ - last_) > 10; }
}

CASE(members_and_methods, 2)
{
    project::Tracker tracker;
    see(tracker.step(colour));
    see(tracker.step(grey));
}

static Mat opened(Mat image, int side)
{
    Mat result;
    morphologyEx(image, result, MORPH_OPEN, Mat::ones(side, side, CV_8U));
    return result;
}

static void subtract_from(InputArray left, InputArray right, OutputArray result) { subtract(left, right, result); }

CASE(temporaries_in_arguments, 1)
{
    Mat difference;
    subtract_from(opened(grey, 2), opened(grey > 90, 4), difference);
    see(difference * 2 + opened(grey, 3) / 2);
}

CASE(counted_loop, 1)
{
    Mat mask = grey > 100;
    for (int side = 3; side <= 5; side += 2)
        mask = opened(mask, side);
    see(mask);
}

CASE(loop_of_unknown_length, 3)
{
    const int passes = setting(3);
    Mat image;
    bitwise_not(grey, image);
    for (int pass = 0; pass < passes; pass++) {
        erode(image, image, Mat());
        blur(image, image, Size(3, 3));
    }
    see(image);
}

CASE(frame_loop, 3)
{
    Mat smooth, mask;
    for (int frame = 0; frame < setting(3); frame++) {
        scribble();
        blur(grey, smooth, Size(3, 3));
        threshold(smooth, mask, 120, 255, THRESH_BINARY);
        see(mask);
    }
}

CASE(vectors_and_arrays, 1)
{
    std::vector<Mat> planes, masks;
    split(colour, planes);
    for (const Mat &plane : planes)
        masks.push_back(plane > 100);
    Mat parts[3], merged;
    for (size_t at = 0; at < masks.size(); at++)
        bitwise_and(masks[at], planes.at(2 - at), parts[at]);
    merge(parts, 3, merged);
    std::array<Mat, 3> again;
    split(merged, again.data());
    merge(std::vector<Mat>{again[2], again[1], grey}, merged);
    see(merged);
}

CASE(assertions_and_conditions, 1)
{
    const bool is_debugging = setting(0);
    Mat smooth, mask;
    GaussianBlur(grey, smooth, Size(3, 3), 0);
    assert(smooth.type() == CV_8UC1 && "it is grey");
    is_debugging && (see(smooth), true);
    threshold(smooth, mask, 90, 255, THRESH_BINARY);
    if (is_debugging && setting(1))
        return;
    see(mask);
}

CASE(a_mode_from_a_branch, 1)
{
    const int code = setting(0) ? COLOR_BGR2HSV : COLOR_BGR2YCrCb;
    Mat converted, mask;
    cvtColor(colour, converted, code);
    inRange(converted, Scalar(10, 100, 90), Scalar(200, 160, 170), mask);
    see(mask);
}

CASE(a_cleared_output, 1)
{
    Mat kept = Mat::zeros(colour.size(), colour.type()), filled;
    colour.copyTo(kept, grey > 100);
    filled = Mat::ones(grey.rows, grey.cols, CV_8U) * 7;
    kept.setTo(Scalar(1, 2, 3), filled > grey);
    kept = kept + Mat::ones(kept.size(), kept.type());
    see(kept);
}

// It may be called from anywhere, so nothing is known of its caller.
void hand_back(const Mat &grey, int width, int height, Mat &result)
{
    Mat kept = Mat::zeros(height, width, CV_8U);
    grey.copyTo(kept, grey > 100);
    result = kept;
}

CASE(a_new_buffer_goes_to_the_caller, 1)
{
    Mat result;
    (setting(1) ? hand_back : nullptr)(grey, grey.cols, grey.rows, result);
    see(result);
}

struct Detection {
    Mat mask;
};

static Detection detect(const Mat &grey)
{
    Detection found;
    blur(grey, found.mask, Size(3, 3));
    threshold(found.mask, found.mask, 100, 255, THRESH_BINARY);
    return found;
}

CASE(a_caller_without_image_calls, 1)
{
    const Detection found = detect(grab());
    see(found.mask);
}

struct Bounds {
    std::vector<int> low = {20, 50, 50};
    Scalar lowest() const { return Scalar(low[0], low[1], low[2]); }
};

static void sum_of_two(Mat planes[3], Mat &total) { add(planes[0], planes[1], total); }

CASE(getters_iterators_and_array_parameters, 1)
{
    const Bounds bounds;
    const std::vector<Mat> frames = {colour};
    for (auto it = frames.begin(); it != frames.end(); ++it) {
        Mat smooth, planes[3], total;
        blur(*it, smooth, Size(3, 3));
        split(smooth, planes);
        sum_of_two(planes, total);
        inRange(*it, bounds.lowest(), Scalar::all(200), planes[2]);
        total &= planes[2];
        see(total);
    }
}

static Mat smoothed(const Mat &image)
{
    Mat result;
    blur(image, result, Size(3, 3));
    return result;
}

CASE(borrowed_frames_through_nested_calls, 1)
{
    const Mat borrowed(grey.size(), CV_8U, grey.data);
    Mat result;
    result = smoothed(smoothed(borrowed));
    see(result);
}

CASE(typed_images, 1)
{
    Mat1b smooth;
    Mat_<short> slope;
    const Mat_<float> kernel = (Mat_<float>(3, 3) << 0, -1, 0, -1, 5, -1, 0, -1, 0);
    filter2D(grey, smooth, -1, kernel);
    Sobel(smooth, slope, CV_16S, 1, 0);
    Mat1b mask = slope > 20;
    mask &= smooth.clone();
    see(mask);
}

CASE(statics, 1)
{
    static Mat mask;
    threshold(grey, mask, 100, 255, THRESH_BINARY);
    static const Mat cross = getStructuringElement(MORPH_CROSS, Size(5, 5));
    erode(mask, mask, cross);
    see(mask);
}

CASE(lambdas, 1)
{
    const int level = setting(100);
    Mat mask;
    const auto clean = [&](Mat &image) { morphologyEx(image, image, MORPH_CLOSE, Mat()); };
    const auto above = [level](const Mat &image) -> Mat { return image > level; };
    mask = above(grey);
    clean(mask);
    see(mask);
}

CASE(try_block, 1)
{
    Mat hsv, mask;
    try {
        cvtColor(colour, hsv, COLOR_BGR2HSV);
        CV_Assert(!hsv.empty() && hsv.type() == CV_8UC3);
        inRange(hsv, Scalar(0, 50, 50), Scalar(90, 255, 255), mask);
    } catch (const cv::Exception &) {
        see(hsv);
    }
    see(mask);
}

CASE(windows, 1)
{
    const Rect place(3, 5, 40, 30);
    Mat canvas(colour.size(), CV_8U, Scalar(7)), part;
    cvtColor(colour(place), part, COLOR_BGR2GRAY);
    blur(part, part, Size(5, 5));
    part.copyTo(canvas(place), part > 100);
    see(canvas);
}

CASE(both_sides_of_another_call, 2)
{
    Mat small, edges;
    cvtColor(colour, small, COLOR_BGR2GRAY);
    GaussianBlur(small, small, Size(3, 3), 0);
    Canny(small, edges, 30, 90);
    dilate(edges, edges, Mat());
    std::vector<std::vector<Point>> contours;
    findContours(edges.clone(), contours, RETR_LIST, CHAIN_APPROX_NONE);
    see(contours.size());
}

CASE(prints, 1)
{
    Mat mask;
    blur(grey, mask, Size(3, 3));
    std::cout << "blurred " << mask.cols << " of " << mask.size() << std::endl;
    threshold(mask, mask, 100, 255, THRESH_BINARY);
    std::printf("%d are set\n", countNonZero(mask));
}

CASE(under_a_lock, 1)
{
    static std::mutex mutex;
    Mat smooth, mask;
    {
        std::lock_guard<std::mutex> lock(mutex);
        blur(grey, smooth, Size(3, 3));
        mask = smooth > 100;
    }
    see(mask);
}

CASE(memory_of_the_program, 1)
{
    std::vector<uchar> bytes(grey.datastart, grey.dataend), result(bytes.size());
    const Mat source(grey.size(), CV_8U, bytes.data());
    Mat smooth, mask(grey.size(), CV_8U, result.data());
    blur(source, smooth, Size(3, 3));
    threshold(smooth, mask, 100, 255, THRESH_BINARY);
    see(result[1000]);
    see(mask);
}

CASE(through_pointers, 1)
{
    std::unique_ptr<Mat> owned(new Mat);
    Mat mask, *pointer = &mask;
    grey.convertTo(*owned, CV_8U, 0.5);
    owned->copyTo(*pointer);
    pointer->setTo(255, *owned > 60);
    see(mask);
}
