// Ways to reach an image, to free its memory or to run code, that have little or no syntax.
#include <cstring>

#include "case.hpp"

using namespace cv;

static Mat shown;

static void two_calls(const Mat &source, Mat &result)
{
    blur(source, result, Size(3, 3));
    bitwise_not(result, result);
}

static void mark(uchar pixel[3]) { pixel[0] = 1; }

static int second(const uchar pixels[])
{
    auto copy = pixels;
    return (copy + 1)[0] + copy[2];
}

CASE(parameters_that_look_like_arrays, 0)
{
    Mat image(grey.size(), CV_8U, Scalar(0));
    uchar *row = image.ptr(3);
    two_calls(grey, image);
    mark(row);
    two_calls(image, image);
    const int value = second(row);
    see(value), see(image);
}

CASE(a_reference_in_braces, 0)
{
    Mat first, last;
    const auto &alias{first};
    two_calls(grey, first);
    two_calls(first, last);
    see(last);
    see(alias);
}

CASE(an_array_decays, 0)
{
    Mat planes[3], total;
    Mat *all = planes;
    split(colour, planes);
    add(planes[0], planes[1], total);
    see(total);
    see(all[2]);
}

static void two_results(const Mat &source, Mat &first, Mat &last)
{
    blur(source, first, Size(3, 3));
    bitwise_not(first, last);
}

CASE(the_address_of_a_pixel, 0)
{
    Mat dead, first, last;
    two_results(grey, dead, last);
    see(last);
    two_results(grey, first, last);
    const uchar *pixels = &first.at<uchar>(0, 0);
    see(last);
    see(pixels[5]);
}

static void through_a_header(const Mat &owner, Mat &result)
{
    const Mat borrowed(owner.size(), CV_8U, owner.data);
    two_calls(borrowed, result);
}

CASE(temporary_owners, 0)
{
    Mat result;
    blur(Mat(grey.size(), CV_8U, grab_bytes().data()), result, Size(3, 3));
    bitwise_not(result, result);
    see(result);
    blur(Mat(grey.size(), CV_8U, grab().data), result, Size(5, 5));
    bitwise_not(result, result);
    see(result);
    through_a_header(grey.clone(), result);
    see(result);
}

static void from_a_packet(const Mat &grey, Mat &result)
{
    struct {
        const char *sender;
        uchar pixels[45 * 67];
    } packet;
    std::memcpy(packet.pixels, grey.data, sizeof packet.pixels);
    two_calls(Mat(45, 67, CV_8U, packet.pixels), result);
}

static bool drop(Mat image) { return image.empty(); }

CASE(other_owners_end, 0)
{
    Mat result, owner = grab();
    from_a_packet(grey, result);
    see(result);
    const Mat borrowed(grey.size(), CV_8U, owner.data);
    two_calls(borrowed, result);
    drop(std::move(owner));
    see(result);
    const Mat one[] = {grey};
    for (Mat item : one) {
        item = grab();
        const Mat borrowed(grey.size(), CV_8U, item.data);
        two_calls(borrowed, result);
    }
    see(result);
}

static uchar fill(const Mat &source, Mat &result)
{
    two_calls(source, result);
    return 7;
}

CASE(a_pixel_is_found_before_a_call_and_used_after_it, 0)
{
    Mat image(grey.size(), CV_8U);
    image.at<uchar>(0, 0) = fill(grey, image);
    see(image);
    if ((image.at<uchar>(1, 1) = fill(grey, image)))
        see(image);
}

CASE(a_call_leaves_its_output_alone, 0)
{
    Mat first, last, none = setting(0) ? grey : Mat();
    two_results(grey, first, last);
    see(last);
    equalizeHist(none, first);
    see(first);
}

struct Looks {
    Looks() { see(shown); }
    Looks(const Looks &) { see(shown); }
};

struct HasOne {
    Looks member;
};

CASE(hidden_constructors, 0)
{
    HasOne original;
    two_calls(grey, shown);
    Looks filled[2] = {};
    two_calls(shown, shown);
    HasOne copy = original;
}

struct LooksLast {
    ~LooksLast() { see(shown); }
};

struct Refers {
    const LooksLast &member;
};

static void look(int *) { see(shown); }

CASE(hidden_destructors, 0)
{
    {
        Refers extends{LooksLast{}};
        two_calls(grey, shown);
    }
    {
        auto list = {LooksLast{}};
        two_calls(shown, shown);
    }
    {
        int cleaned __attribute__((cleanup(look))) = 0;
        two_calls(shown, shown);
    }
    see(1);
}

struct Frame : Mat {};
class Incomplete;
static bool is_null(Incomplete &it) { return static_cast<void *>(&it) == &shown; }
constexpr void limit(int *value) { *value = *value > 255 ? 255 : *value; }

CASE(awkward_places_for_insertions, 0)
{
    Frame frame;
    Mat total;
    int level = setting(300);
    Incomplete *handle = reinterpret_cast<Incomplete *>(&level);
    two_calls(grey, frame);
    total = frame.clone();
    limit(&level);
    two_calls(total, frame);
    see(is_null(*handle) + level);
    two_calls(frame, total);
    two_calls(total, frame);
    {
        const double total = sum(frame)[0];
        see(total);
    }
}

CASE(a_large_variable_between_labels, 0)
{
    Mat result;
    switch (setting(1)) {
    case 1:
        char text[2048];
        blur(grey, result, Size(3, 3));
        bitwise_not(result, result);
        break;
    default:
        break;
    }
    see(result);
}

class Copied {
    Mat work;

public:
    Mat eroded(const Mat &frame)
    {
        Mat result;
        two_calls(frame, work);
        erode(work, result, Mat());
        return result;
    }
    // It ends its object while calls wait, and then makes more.
    void last(const Mat &frame, Mat &result)
    {
        two_calls(frame, work);
        erode(work, result, Mat());
        delete this;
        two_calls(result, result);
    }
};

CASE(objects_are_copied_and_deleted, 0)
{
    Copied original;
    Mat result = original.eroded(grey);
    Copied *copy = new Copied(original);
    see(copy->eroded(result));
    see(original.eroded(grey));
    copy->last(grey, result);
    see(result);
}
