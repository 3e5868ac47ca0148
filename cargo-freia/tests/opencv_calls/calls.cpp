// What random programs have found. Some cases fail only with the build of OpenCV that they name.
#include <cmath>
#include <vector>

#include "../opencv/case.hpp"

using namespace cv;

// An image of this width and 8 rows, with a NaN in every seventh place.
static Mat with_nans(const Mat &grey, int width)
{
    Mat floats;
    resize(grey, floats, Size(width, 8));
    floats.convertTo(floats, CV_32F, 0.7);
    for (int at = 0; at < width * 8; at += 7)
        floats.at<float>(at / width, at % width) = NAN;
    return floats;
}

CASE(min_and_max_are_not_the_standard_ones, 1)
{
    Mat result;
    cv::max(grey, 100, result);
    cv::min(result, grey, result);
    see(result);
}

void invert_and_add(const Mat &other, Mat &window, const Mat &whole, Mat &result)
{
    bitwise_not(other, result);
    bitwise_not(window, window);
    add(whole, result, result);
}

CASE(image_is_read_after_its_window_is_written, 0)
{
    void (*volatile unseen)(const Mat &, Mat &, const Mat &, Mat &) = invert_and_add;
    Mat image = grey.clone(), window = image(Rect(5, 5, 20, 20)), result;
    unseen(grey, window, image, result);
    see(result);
}

void hand_out(const Mat &source, Mat &first, Mat &second)
{
    Mat smooth;
    blur(source, smooth, Size(3, 3));
    bitwise_not(smooth, second);
    first = smooth;
}

CASE(local_image_is_handed_out_by_reference, 1)
{
    void (*volatile unseen)(const Mat &, Mat &, Mat &) = hand_out;
    Mat first, second;
    unseen(grey, first, second);
    see(first), see(second);
}

CASE(extremes_without_places, 1)
{
    Mat smooth;
    double least, greatest;
    blur(grey, smooth, Size(3, 3));
    minMaxLoc(smooth, &least, &greatest);
    see(least), see(greatest);
}

// With 4.13 and 5, whose `create` notes the allocator in the header.
CASE(output_is_reused, 1)
{
    Mat result(grey.size(), CV_8U);
    blur(grey, result, Size(3, 3));
    bitwise_not(result, result);
    see(result);
}

CASE(masked_inverse_of_two_pixels_throws, 0)
{
    Mat result;
    const Rect two(0, 0, setting(2), 1);
    const Mat image = colour(two), mask = grey(two);
    CV_Assert(image.type() == CV_8UC3);
    bitwise_not(image, result, mask);
    see(Mat(result + image));
}

// With 5.
CASE(channel_is_extracted_in_place, 0)
{
    Mat image;
    cvtColor(colour, image, COLOR_BGR2HSV);
    extractChannel(image, image, 2);
    see(image);
}

// With AVX2.
CASE(nan_is_unequal_or_not, 0)
{
    const Mat_<float> floats = with_nans(grey, 128);
    see(countNonZero(floats != 1));
}

// With IPP.
CASE(threshold_keeps_nan_or_not, 0)
{
    Mat_<float> floats = with_nans(grey, 67);
    threshold(floats, floats, 50, 0, THRESH_TOZERO);
    see(countNonZero(floats));
}

// With 4.13 and IPP. The first value is the one that the helper is tried with.
CASE(masked_fill_rounds_a_tie, 0)
{
    for (int tenths = 2540; tenths < setting(2546); tenths += 5) {
        Mat image;
        bitwise_not(grey, image);
        image.setTo(Scalar::all(tenths / 10.), grey > 100);
        see(image);
    }
}

// On Arm.
CASE(product_rounds_ties_in_a_narrow_window, 0)
{
    Mat result;
    multiply(grey.colRange(0, 3), 0.5, result);
    bitwise_not(result, result);
    see(result);
}

// On Arm.
CASE(huge_floats_become_bytes_in_a_short_row, 0)
{
    const Mat_<float> floats(1, setting(3), 3e9f);
    Mat bytes;
    floats.convertTo(bytes, CV_8U);
    bitwise_not(bytes, bytes);
    see(bytes);
}
