// Images that outlive a call. Those named `work…` must not be stored, and the others can be seen later.
#include <functional>
#include <mutex>

#include "case.hpp"

using namespace cv;

static void two_calls(const Mat &source, Mat &result)
{
    bitwise_not(source, result);
    add(result, result, result);
}

static void smooth(const Mat &source, Mat &work) { blur(source, work, Size(5, 5)); }

class Binariser {
public:
    explicit Binariser(Size size) : work_grey(size, CV_8U) {}
    Size size() const { return work_grey.size(); }
    Mat mask(const Mat &frame);
    int count(const Mat &frame)
    {
        const std::lock_guard<std::mutex> lock(mutex);
        prepare(frame);
        threshold(work_smooth, work_mask, 100, 255, THRESH_BINARY);
        return countNonZero(work_mask);
    }

private:
    void prepare(const Mat &frame);

    Mat work_grey, work_smooth, work_mask;
    std::mutex mutex;
};

void Binariser::prepare(const Mat &frame)
{
    cvtColor(frame, work_grey, COLOR_BGR2GRAY);
    CV_Assert(!work_grey.empty());
    smooth(work_grey, work_smooth);
}

Mat Binariser::mask(const Mat &frame)
{
    prepare(frame);
    return work_smooth > 90;
}

CASE(private_members, 4)
{
    Binariser binariser(grey.size());
    for (int frame = 0; frame < setting(2); frame++) {
        see(binariser.mask(colour));
        scribble();
        see(binariser.count(colour));
        see(binariser.size().area());
    }
}

class Mixer {
public:
    Mixer() { work_planes.resize(4); }
    void mix(const Mat &frame, Mat &result)
    {
        split(frame, work_planes);
        absdiff(work_planes[0], work_planes[2], result);
        bitwise_not(result, kept_planes[0]);
    }
    double last(const Mat &grey)
    {
        grey.copyTo(kept_planes[1]);
        return sum(kept_planes[0])[0];
    }

private:
    std::vector<Mat> work_planes;
    Mat kept_planes[2];
};

CASE(lists_of_planes, 0)
{
    Mixer mixer;
    Mat result;
    for (int frame = 0; frame < setting(2); frame++) {
        mixer.mix(colour, result);
        see(result);
        see(mixer.last(grey));
        scribble();
    }
}

static Mat work_of_file;

static void with_statics(const Mat &grey, Mat &result)
{
    static Mat work_of_function;
    smooth(grey, work_of_function);
    erode(work_of_function, work_of_file, Mat());
    absdiff(work_of_file, work_of_function, result);
}

CASE(statics_that_are_written_first, 2)
{
    Mat result;
    for (int frame = 0; frame < setting(2); frame++) {
        with_statics(grey, result);
        see(result);
        scribble();
    }
}

// Each of these classes has `step`, and one way to see what that leaves in `image`.
#define STEP \
    void step(const Mat &frame) \
    { \
        Mat result; \
        two_calls(frame, image); \
        bitwise_not(image, result); \
        see(countNonZero(result > 100)); \
    }

#define TWICE(Class, look) \
    CASE(member_of_##Class, 0) \
    { \
        Class it; \
        for (int frame = 0; frame < setting(2); frame++) { \
            it.step(grey); \
            look; \
            scribble(); \
        } \
    }

struct Public {
    STEP
    Mat image;
};

class Summed {
    Mat image;

public:
    STEP
    double total() const { return sum(image)[0]; }
};

class Masked {
    Mat image;

public:
    STEP
    double paint(const Mat &grey) { return image.setTo(9, grey > 150), sum(image)[0]; }
};

class SometimesWritten {
    Mat image;

public:
    STEP
    double total(const Mat &grey, bool is_new)
    {
        if (is_new)
            grey.copyTo(image);
        return sum(image)[0];
    }
};

class OfAnother {
    Mat image;
    double total() const { return sum(image)[0]; }

public:
    STEP
    double total_of(const OfAnother &other, const Mat &grey)
    {
        grey.copyTo(image);
        return other.total();
    }
};

class OtherIsReleased {
    Mat image;
    void reset() { image.release(); }

public:
    STEP
    double total_without(OtherIsReleased &other)
    {
        other.reset();
        return sum(image)[0];
    }
};

class Pointed {
    Mat image;

public:
    STEP
    static Mat Pointed::*member() { return &Pointed::image; }
};

class Bound {
    Mat image;

public:
    STEP
    void show()
    {
        auto &[only] = *this;
        see(only);
    }
};

class ByMethodPointer {
    Mat image;
    double total() { return sum(image)[0]; }

public:
    STEP
    double fresh_total(const Mat &grey)
    {
        grey.copyTo(image);
        return total();
    }
    static double (ByMethodPointer::*method())() { return &ByMethodPointer::total; }
};

class Handled {
    Mat image;

public:
    STEP
    double total(const Mat &grey)
    {
        try {
            cvtColor(grey, image, setting(COLOR_BGR2HSV));
        } catch (const Exception &) {
        }
        return sum(image)[0];
    }
};

class Destroyed {
    Mat image;

public:
    STEP
    ~Destroyed() { see(sum(image)[0]); }
};

class Shared {
    Mat image;

public:
    STEP
    void share(const Mat &grey)
    {
        grey.copyTo(image);
        remember(image.ptr(5));
    }
};

static const uchar *pointer_into(const Mat &image) { return image.ptr(5); }

class Given {
    Mat image;

public:
    explicit Given(const Mat &given) : image(given) { remember(pointer_into(given)); }
    STEP
};

// While `image` is live in `around`, other code calls `step`.
class Reentered {
    Mat image;

public:
    STEP
    double around(const Mat &frame, const std::function<void()> &between)
    {
        frame.copyTo(image);
        between();
        return sum(image)[0];
    }
};

class ReenteredAtAnEnd {
    Mat image;

public:
    STEP
    struct Steps {
        ReenteredAtAnEnd &owner;
        const Mat &frame;
        ~Steps() { owner.step(frame); }
    };
    double around(const Mat &frame)
    {
        {
            const Steps steps{*this, frame};
            frame.copyTo(image);
        }
        return sum(image)[0];
    }
};

class Aliased {
    Mat image;

    double after_step(const Mat &frame, const Mat &alias)
    {
        step(frame);
        const double total = sum(alias)[0];
        frame.copyTo(image);
        return total;
    }

public:
    STEP
    double total(const Mat &frame)
    {
        frame.copyTo(image);
        return after_step(frame, image);
    }
};

void Elsewhere::step(const Mat &frame)
{
    Mat result;
    two_calls(frame, image);
    bitwise_not(image, result);
    see(result);
}

void Befriended::step(const Mat &frame)
{
    Mat result;
    two_calls(frame, image);
    bitwise_not(image, result);
    see(result);
}

TWICE(Public, see(it.image))
TWICE(Summed, see(it.total()))
TWICE(Masked, see(it.paint(grey)))
TWICE(SometimesWritten, see(it.total(grey, setting(0))))
TWICE(OfAnother, see(OfAnother().total_of(it, grey)))
TWICE(OtherIsReleased, OtherIsReleased other; see(it.total_without(other)))
TWICE(Pointed, see(it.*Pointed::member()))
TWICE(Bound, it.show())
TWICE(ByMethodPointer, see((it.*it.method())()); see(it.fresh_total(grey)))
TWICE(Handled, see(it.total(grey)))
TWICE(Destroyed, )
TWICE(Shared, recall(); it.share(grey))
TWICE(Reentered, see(it.around(grey, [&] { it.step(grey); })))
TWICE(ReenteredAtAnEnd, see(it.around(grey)))
TWICE(Aliased, see(it.total(grey)))
TWICE(Elsewhere, it.show())
TWICE(Befriended, show(it))

CASE(a_buffer_from_the_caller, 0)
{
    Given it(grey.clone());
    it.step(grey);
    recall();
}

static Mat seen_first;

static int changes(const Mat &grey)
{
    static Mat previous = grey.clone();
    Mat difference;
    absdiff(previous, grey, difference);
    grey.copyTo(previous);
    two_calls(difference, seen_first);
    return countNonZero(difference > 100);
}

static double total_seen() { return sum(seen_first)[0]; }

CASE(statics_that_are_read_first, 0)
{
    double (*const total)() = total_seen;
    for (int frame = 0; frame < setting(2); frame++) {
        see(changes(grey));
        see(total());
        scribble();
    }
}
