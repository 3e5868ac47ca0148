// What generated functions are given, and what they may call.
#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

#include <cstdio>
#include <iostream>

using namespace cv;

// Each type of pixel has a word in the grammar.
#define FOR_TYPES(X) \
    X(grey, uchar) X(colour, Vec3b) X(bgra, Vec4b) X(shorts, short) X(floats, float) X(words, ushort) \
    X(colour_shorts, Vec3s) X(colour_floats, Vec3f) X(doubles, double)

#define DESCRIBE(name, Pixel) \
    typedef Pixel pixel_##name; \
    const int type_##name = traits::Type<Pixel>::value, depth_##name = CV_MAT_DEPTH(type_##name);
FOR_TYPES(DESCRIBE)

#define MEMBER(name, Pixel) Mat name;

// Images of one size, as a rule.
struct Frame {
    FOR_TYPES(MEMBER)
    Mat mask, yuyv, nv12;
};

struct Results {
    FOR_TYPES(MEMBER)
    std::vector<Mat> kept;
    double number;
};

#define HAS_TYPE(name, Pixel) && a.name.type() == type_##name && b.name.type() == type_##name
#define HAVE_TYPES (a.mask.type() == CV_8UC1 && b.mask.type() == CV_8UC1 FOR_TYPES(HAS_TYPE))

struct Settings {
    bool on = true, off = false, either = true;
    int odd = 5, side = 4, count = 2, level = 100, border = BORDER_REFLECT_101, shape = MORPH_ELLIPSE;
    double real = 37.3, factor = 0.7, sigma = 1.2;
    Scalar low, high;
    Rect window, shifted;
    Mat element, kernel, table;
};

#define PARAMETERS const Frame &a, Frame &b, Results &out, const Settings &s
#define ARGUMENTS a, b, out, s

// The compiler cannot see these. The first prints all about an image, and the second changes a pixel.
void show(const Mat &image);
void scribble(Mat &image);
// These keep a header, or its address, and `show_remembered` shows and forgets them.
void remember(Mat image);
void remember_address(const Mat *image);
void show_remembered();
// The same number, but any NaN is the positive one.
double as_shown(double value);
// Zeroed memory for an image, which lasts as long as the function is called.
void *memory_for(Size size, int type);

// Shows an image at the end of a scope.
struct Watcher {
    const Mat &image;
    ~Watcher() { show(image); }
};

struct Case {
    Case(int seed, double (*function)(PARAMETERS));
};
