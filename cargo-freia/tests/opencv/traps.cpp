// Ways to see pixels, or to change them, while calls wait.
#include <cstring>
#include <functional>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "case.hpp"

using namespace cv;

static void two_calls(const Mat &source, Mat &result)
{
    blur(source, result, Size(3, 3));
    bitwise_not(result, result);
}

CASE(input_changes_afterwards, 0)
{
    Mat result;
    two_calls(grey, result);
    scribble();
    two_calls(result, result);
    see(result);
}

CASE(pixels_are_read_and_written_between, 0)
{
    Mat image(grey.size(), CV_8U, Scalar(1)), result;
    uchar *first = image.data, &other = image.at<uchar>(2, 3);
    two_calls(grey, image);
    const int by_pointer = first[5];
    two_calls(image, image);
    const int by_reference = other;
    two_calls(image, result);
    *first = 9;
    two_calls(image, image);
    image.at<uchar>(4, 4) += by_pointer + by_reference;
    add(image, result, result);
    see(result);
}

struct Pixel {
    uchar blue, green, red;
    int sum() const { return blue + green + red; }
};

static int first_of(const uchar &pixel) { return pixel; }

CASE(pixels_as_structures, 0)
{
    Mat image = colour.clone();
    const Pixel *pixels = image.ptr<Pixel>();
    const Vec3b &vector = image.at<Vec3b>(1, 1);
    int total = 0;
    two_calls(image, image);
    total += pixels->green;
    two_calls(image, image);
    total += pixels[7].sum();
    two_calls(image, image);
    total += pixels->sum() * 3;
    two_calls(image, image);
    total += vector[2] * 5;
    two_calls(image, image);
    total += first_of(pixels[9].red) * 7;
    see(total);
}

CASE(header_is_remembered, 0)
{
    Mat kept, result;
    remember(&kept);
    two_calls(grey, kept);
    erode(kept, result, Mat());
    recall();
    see(result);
}

static void remember_inside(const Mat &image)
{
    if (setting(1))
        remember(&image);
}

CASE(header_is_remembered_by_a_callee, 0)
{
    Mat kept, result;
    remember_inside(kept);
    two_calls(grey, kept);
    result = kept > 100;
    see(countNonZero(result));
    recall();
}

CASE(pixel_is_remembered, 0)
{
    Mat kept = grey.clone(), result;
    remember(kept.ptr(3));
    two_calls(grey, kept);
    result = kept > 100;
    recall();
}

CASE(other_headers_see_a_reused_buffer, 0)
{
    Mat reused(grey.size(), CV_8U), replaced(grey.size(), CV_16S, Scalar(3)), result;
    const Mat same = reused, old = replaced, row = reused.row(4);
    two_calls(grey, reused);
    two_calls(reused, replaced);
    result = replaced > 100;
    see(countNonZero(result));
    see(same), see(old), see(row);
    see(same.data == reused.data), see(old.data == replaced.data);
}

CASE(overlapping_windows, 0)
{
    Mat image = grey.clone();
    Mat left = image.colRange(0, 40), right = image.colRange(20, 60), result;
    bitwise_not(left, left);
    add(left, Scalar(9), result);
    multiply(right, Scalar(2), right);
    subtract(result, left, left);
    erode(right, result, Mat());
    dilate(result, result, Mat());
    see(image), see(result);
}

CASE(owner_of_a_borrowed_image_ends, 0)
{
    Mat first, second, third, owner = grey + 1;
    {
        Mat inner = grey + 2;
        two_calls(Mat(inner.size(), CV_8U, inner.data), first);
    }
    const Mat filler(grey.size(), CV_8U, Scalar(200));
    {
        std::vector<uchar> bytes(grey.datastart, grey.dataend);
        const Mat view(grey.size(), CV_8U, bytes.data());
        two_calls(view, second);
    }
    const Mat more(grey.size(), CV_8U, Scalar(100));
    const Mat view(owner.size(), CV_8U, owner.data);
    two_calls(view, third);
    owner.release();
    Mat last(grey.size(), CV_8U, Scalar(50));
    last = Mat(last.size(), CV_8U, last.data).clone();
    two_calls(last, last);
    see(first), see(second), see(third), see(last);
}

CASE(image_on_the_stack, 0)
{
    Mat result;
    {
        uchar bytes[45 * 67];
        std::memcpy(bytes, grey.data, sizeof bytes);
        Mat view(45, 67, CV_8U, bytes);
        two_calls(view, result);
        bytes[100] = 0;
        two_calls(view, view);
        add(view, result, result);
    }
    uchar tiny[4] = {1, 2, 3, 4};
    Mat small(2, 2, CV_8U, tiny);
    two_calls(small, small);
    const int first = tiny[0];
    see(result), see(first);
}

CASE(kernel_changes_afterwards, 0)
{
    Mat kernel = Mat::ones(3, 3, CV_8U), first, second;
    erode(grey, first, kernel);
    kernel.at<uchar>(0, 1) = 0;
    erode(first, second, kernel);
    threshold(grey(Rect(0, 0, 3, 3)), kernel, 20, 1, THRESH_BINARY);
    dilate(second, second, kernel);
    see(second);
}

struct Witness {
    const Mat &image;
    ~Witness() { see(image); }
    operator int() const { return 3; }
};

CASE(destructors_look, 0)
{
    Mat image;
    {
        Witness witness{image};
        two_calls(grey, image);
    }
    medianBlur(image, image, Witness{image});
    two_calls(image, image);
    for (Witness witness{image}; setting(1);) {
        two_calls(image, image);
        break;
    }
    if (const int side = setting(3)) {
        const Witness &extended = Witness{image};
        blur(image, image, Size(side, side));
        two_calls(image, image);
    }
}

CASE(a_later_call_throws, 0)
{
    Mat smooth, result;
    try {
        two_calls(grey, smooth);
        add(smooth, colour, result);
        smooth.release();
    } catch (const cv::Exception &error) {
        std::cout << error.what();
        see(smooth), see(result);
    }
    static Mat kept;
    struct Show {
        ~Show() { see(kept); }
    } show;
    two_calls(grey, kept);
    medianBlur(kept, result, 4);
}

CASE(overwriting_call_throws, 0)
{
    Mat image, result;
    two_calls(grey, image);
    see(countNonZero(image));
    try {
        two_calls(image, image);
        see(1);
        cvtColor(grey, image, setting(COLOR_BGR2HSV));
    } catch (...) {
        see(image);
    }
}

CASE(a_name_is_hidden, 0)
{
    Mat image;
    two_calls(grey, image);
    {
        Mat &alias = image;
        Mat image;
        two_calls(alias, image);
        see(countNonZero(image));
    }
    see(image);
}

CASE(read_in_the_next_iteration, 0)
{
    Mat last = grey.clone(), now;
    for (int frame = 0; frame < setting(3); frame++) {
        two_calls(last, now);
        two_calls(now, last);
        if (frame == 1)
            continue;
        see(countNonZero(now > 100));
    }
}

CASE(captured_by_a_lambda, 0)
{
    Mat image, result;
    const std::function<void()> show = [&] { see(image); };
    two_calls(grey, image);
    two_calls(image, result);
    show();
}

struct Spy : std::stringbuf {
    const Mat *image;
    std::streamsize xsputn(const char *, std::streamsize count) override { return see(*image), count; }
};

CASE(stream_is_redirected, 0)
{
    Mat image;
    Spy spy;
    spy.image = &image;
    std::streambuf *standard = std::cout.rdbuf(&spy);
    two_calls(grey, image);
    std::cout << "now";
    two_calls(image, image);
    std::cout.rdbuf(standard);
}

struct Stage {
    virtual void apply(Mat &image) const { two_calls(image, image); }
};

struct ShowingStage : Stage {
    void apply(Mat &image) const override { see(image); }
};

static void recurse(Mat &image, int depth)
{
    two_calls(image, image);
    if (depth)
        recurse(image, depth - 1);
    see(image);
}

template <class Image> static void in_a_template(Image &image) { see(image), blur(image, image, Size(3, 3)); }

CASE(callees_that_are_not_followed, 0)
{
    Mat image;
    const ShowingStage showing;
    const Stage &stage = showing;
    two_calls(grey, image);
    stage.apply(image);
    two_calls(image, image);
    recurse(image, 2);
    two_calls(image, image);
    in_a_template(image);
    see(image);
}

static Mat invert(Mat &image)
{
    bitwise_not(image, image);
    return image;
}

CASE(expressions_are_evaluated_late, 0)
{
    Mat a = grey.clone(), b = grey / 2;
    const auto sum = a + b;
    two_calls(a, a);
    see(sum);
    see((a + b) - invert(a));
    const Mat_<float> converted = a * 1.7 + 3;
    two_calls(a, a);
    const Mat_<short> wide = a;
    see(converted), see(wide);
}

CASE(other_threads_run_the_body, 0)
{
    Mat images[2];
    two_calls(grey, images[0]);
    two_calls(images[0], images[1]);
#pragma omp parallel for num_threads(2)
    for (int at = 0; at < 2; at++) {
        blur(images[at], images[at], Size(5, 5));
        bitwise_not(images[at], images[at]);
    }
    parallel_for_(Range(0, 2), [&](const Range &range) {
        for (int at = range.start; at < range.end; at++)
            two_calls(images[at], images[at]);
    });
    see(images[0]), see(images[1]);
}

struct CountingAllocator : MatAllocator {
    UMatData *allocate(int dims, const int *sizes, int type, void *data, size_t *step, AccessFlag flags, UMatUsageFlags usage) const override
    {
        UMatData *made = Mat::getStdAllocator()->allocate(dims, sizes, type, data, step, flags, usage);
        see(made->size);
        return made->currAllocator = this, made;
    }
    bool allocate(UMatData *, AccessFlag, UMatUsageFlags) const override { return false; }
    void deallocate(UMatData *data) const override { see(-1), Mat::getStdAllocator()->deallocate(data); }
};

CASE(allocator_of_the_program, 0)
{
    static const CountingAllocator allocator;
    Mat result;
    {
        Mat counted;
        counted.allocator = const_cast<CountingAllocator *>(&allocator);
        two_calls(grey, counted);
        two_calls(counted, result);
    }
    see(result);
}

CASE(a_branch_of_an_expression_looks, 0)
{
    Mat result, parts[2];
    two_calls(grey, result);
    setting(1) && (see(result), true);
    const bool looks = setting(1);
    two_calls(result, parts[0]);
    looks ? see(parts[0]) : void();
    two_calls(parts[0], parts[1]);
    if (looks && *parts[1].ptr() > 9)
        see(1);
}

CASE(a_pointer_to_a_vectors_headers, 0)
{
    std::vector<Mat> planes(3);
    remember(planes.data() + 1);
    split(colour, planes.data());
    Mat result;
    two_calls(planes[1], result);
    see(result);
    recall();
}

CASE(optimisations_are_off, 0)
{
    Mat result;
    for (int pass = 0; pass < setting(2); pass++) {
        setUseOptimized(pass == 0);
        addWeighted(grey, 0.7, ~grey, 0.3, 0, result);
        result.convertTo(result, CV_32F, 0.1, 0.3);
        see(result);
    }
}
