// The workloads as G-API graphs that run wholly on its Fluid back end. Measures and contours stay
// with OpenCV. Fluid's morphology is 3x3 only, so larger elements are built from such steps.
#include <opencv2/gapi.hpp>
#include <opencv2/gapi/core.hpp>
#include <opencv2/gapi/fluid/core.hpp>
#include <opencv2/gapi/fluid/imgproc.hpp>
#include <opencv2/gapi/imgproc.hpp>

#include "cases.hpp"

using cv::GMat;
using cv::GScalar;
using cv::Mat;
using cv::Scalar;
namespace g = cv::gapi;

static const Mat SQUARE = Mat::ones(3, 3, CV_8U), ACROSS = cv::Mat1b({3, 3}, {0, 0, 0, 1, 1, 1, 0, 0, 0}),
                 DOWN = ACROSS.t();

// Only a graph's first run compiles it, and needs these.
static cv::GCompileArgs onFluid(const Mat &out)
{
    if (!out.empty())
        return {};
    return cv::compile_args(g::use_only{g::combine(g::core::fluid::kernels(), g::imgproc::fluid::kernels())});
}

static GMat over(GMat in, int level) { return g::threshold(in, GScalar(level), GScalar(255), cv::THRESH_BINARY); }

static GMat morph(bool erodes, GMat in, std::vector<Mat> steps)
{
    for (const Mat &step : steps)
        in = erodes ? g::erode(in, step) : g::dilate(in, step);
    return in;
}

static GMat slope(GMat gray, int dx, int dy)
{
    return g::convertTo(g::absDiffC(g::Sobel(gray, CV_16S, dx, dy), GScalar(0)), CV_8U);
}

static GMat within(GMat in, Scalar from, Scalar to) { return g::inRange(in, GScalar(from), GScalar(to)); }

static GMat hsv(GMat bgr)
{
    const auto [blue, green, red] = g::split3(bgr);
    return g::RGB2HSV(g::merge3(red, green, blue));
}

static double focus(const Mat &frame, Mat &out)
{
    static cv::GComputation graph([] {
        GMat in, gray = g::gaussianBlur(g::BGR2Gray(in), {3, 3}, 0);
        GMat edges = g::addWeighted(slope(gray, 1, 0), 0.5, slope(gray, 0, 1), 0.5, 0);
        return cv::GComputation(in, g::threshold(edges, GScalar(20), GScalar(0), cv::THRESH_TOZERO));
    });
    graph.apply(frame, out, onFluid(out));
    return cv::sum(out)[0];
}

static double lamps(const Mat &frame, Mat &out)
{
    static cv::GComputation graph([] {
        GMat in;
        const auto [blue, green, red] = g::split3(in);
        GMat mask = g::dilate(over(g::sub(red, blue), 130), SQUARE) & over(g::BGR2Gray(in), 150);
        for (bool erodes : {true, false})
            mask = morph(erodes, mask, {SQUARE, SQUARE, DOWN});
        return cv::GComputation(in, mask);
    });
    graph.apply(frame, out, onFluid(out));
    std::vector<std::vector<cv::Point>> contours;
    cv::findContours(out, contours, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
    return contours.size();
}

static double lanes(const Mat &frame, Mat &out)
{
    static cv::GComputation graph([] {
        GMat road, gray = g::BGR2Gray(road);
        GMat paint = within(hsv(road), {15, 90, 120}, {35, 255, 255}) | over(gray, 200);
        paint = g::dilate(paint | over(slope(g::gaussianBlur(gray, {5, 5}, 1.5), 1, 0), 120), SQUARE);
        return cv::GComputation(cv::GIn(road), cv::GOut(road & g::merge3(paint, paint, paint), paint));
    });
    static Mat paint;
    graph.apply(cv::gin(frame.rowRange(frame.rows / 2, frame.rows)), cv::gout(out, paint), onFluid(out));
    return cv::countNonZero(paint);
}

static double marker(const Mat &frame, Mat &out)
{
    static cv::GComputation graph([] {
        GMat in, colours = hsv(g::gaussianBlur(in, {5, 5}, 0));
        GMat mask = within(colours, {0, 170, 70}, {6, 255, 255}) | within(colours, {174, 170, 70}, {180, 255, 255});
        for (bool erodes : {true, false, false, true}) { // the disc is a 5x3 block and a 1x5 line
            GMat down = morph(erodes, mask, {DOWN});
            GMat block = morph(erodes, down, {ACROSS, ACROSS}), line = morph(erodes, down, {DOWN});
            mask = erodes ? block & line : block | line;
        }
        return cv::GComputation(in, mask);
    });
    graph.apply(frame, out, onFluid(out));
    return cv::countNonZero(out);
}

CASES(focus, lamps, lanes, marker)
