// Calls each generated function on many arguments, and prints all that a program could observe.
//
// With the argument `usual`, only the rounds that helpers are expected to take are run. `library` runs
// the same rounds with helpers off. A second argument picks one seed.
#include "driver.hpp"

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <list>
#include <malloc.h>
#include <map>
#include <sys/wait.h>
#include <unistd.h>

namespace {
typedef double (*Function)(PARAMETERS);

std::map<int, Function> &cases()
{
    static std::map<int, Function> all;
    return all;
}

RNG generator;
std::list<std::vector<double>> memory;
std::vector<Mat> remembered;
std::vector<const Mat *> addresses;

int below(int bound) { return generator.uniform(0, bound); }

template <class T> T one_of(std::initializer_list<T> all) { return all.begin()[below(int(all.size()))]; }

// Which of two NaNs an operation passes on is up to the compiler that built OpenCV, so all count as one.
template <class Real> uint64_t bits_of(Real value)
{
    uint64_t bits = 0;
    if (value == value)
        memcpy(&bits, &value, sizeof value);
    return bits - (value != value);
}

uint64_t digest(const Mat &image)
{
    uint64_t hash = 0;
    const size_t count = size_t(image.cols) * size_t(image.channels());
    for (int y = 0; y < image.rows && image.data; y++) {
        const uchar *row = image.ptr(y);
        if (image.depth() == CV_32F)
            for (size_t at = 0; at < count; at++)
                hash = (hash ^ hash >> 29 ^ bits_of(image.ptr<float>(y)[at])) * 0x100000001b3;
        else if (image.depth() == CV_64F)
            for (size_t at = 0; at < count; at++)
                hash = (hash ^ hash >> 29 ^ bits_of(image.ptr<double>(y)[at])) * 0x100000001b3;
        else
            for (size_t at = 0, bytes = count * image.elemSize1(); at < bytes; at++)
                hash = (hash ^ row[at]) * 0x100000001b3;
    }
    return hash;
}

enum Texture { NOISE, PATCHES, FLAT, EXTREMES };

double sample(int depth, Texture texture, unsigned patch)
{
    const double infinity = std::numeric_limits<double>::infinity();
    const unsigned noise = generator.next();
    if (texture == EXTREMES && noise % 4 == 0)
        return depth < CV_32F ? one_of({0., 1., 127., 128., 254., 255., -32768., 32767., 65535., -1.})
                              : one_of({0., -0., 0.5, 1.5, 254.5, 255.5, -0.5, 32767.5, 3e9, -3e9, 2147483648., 1e38,
                                  1e-40, infinity, -infinity, double(NAN)});
    const int level = texture == FLAT || (texture == PATCHES && noise % 8) ? patch >> 24 : noise >> 24;
    return depth == CV_8U ? level : depth == CV_16U ? level * 131 : depth == CV_16S ? level * 5 - 500
                                                                                    : level * 1.25 - 30.1;
}

void fill(Mat image, Texture texture)
{
    const unsigned salt = generator.next();
    const int channels = image.channels(), depth = image.depth();
    for (int y = 0; y < image.rows; y++)
        for (int at = 0; at < image.cols * channels; at++) {
            const unsigned place = texture == FLAT ? 0 : unsigned(y / 5 * 64 + at / channels / 7);
            const unsigned patch = (salt + place * 4 + unsigned(at % channels)) * 2654435761u;
            const double value = sample(depth, texture, patch * (patch >> 13));
            switch (depth) {
            case CV_8U: image.ptr<uchar>(y)[at] = saturate_cast<uchar>(value); break;
            case CV_16U: image.ptr<ushort>(y)[at] = saturate_cast<ushort>(value); break;
            case CV_16S: image.ptr<short>(y)[at] = saturate_cast<short>(value); break;
            case CV_32F: image.ptr<float>(y)[at] = float(value); break;
            default: image.ptr<double>(y)[at] = value;
            }
        }
}

// How the images of a round lie in memory, or what is wrong with them.
enum Layout { OWNED, WINDOWS, BORROWED, SHARED, WRONG };

struct Round {
    Size size;
    Texture texture;
    Layout layout;
    bool has_old_results, is_usual;
};

// Making noise would take most of the time, so images are cut from a few sheets of it.
Mat pixels(Size size, int type, Texture texture)
{
    static std::map<std::pair<int, int>, Mat> sheets;
    Mat &sheet = sheets[{type, texture}];
    if (sheet.empty()) {
        const RNG outer = generator;
        generator = RNG(uint64_t(type * 4 + texture + 1));
        sheet.create(61, 211, type);
        fill(sheet, texture);
        generator = outer;
    }
    Mat image(size, type);
    const int left = below(sheet.cols), top = below(sheet.rows);
    for (int y = 0; y < size.height; y++)
        for (int x = 0, count; x < size.width; x += count) {
            const int from = (left + x) % sheet.cols;
            count = std::min(sheet.cols - from, size.width - x);
            memcpy(image.ptr(y, x), sheet.ptr((top + y) % sheet.rows, from), size_t(count) * image.elemSize());
        }
    return image;
}

Mat image_for(const Round &round, Size size, int type)
{
    if (round.layout == WINDOWS && below(3))
        return pixels(size + Size(5, 4), type, round.texture)(Rect(Point(below(6), below(5)), size));
    if (round.layout == WRONG && below(4) == 0)
        return below(3) == 0 ? Mat()
            : below(2)       ? pixels(size + Size(1, 0), type, NOISE)
                             : pixels(size, one_of({CV_8UC1, CV_8UC3, CV_8UC4, CV_16SC1, CV_32FC1}), NOISE);
    Mat image = pixels(size, type, round.texture);
    if (round.layout != BORROWED)
        return image;
    const Size padded = size + Size(below(2) * 3, 0);
    Mat borrowed(size, type, memory_for(padded, type), size_t(padded.width) * image.elemSize());
    image.copyTo(borrowed);
    return borrowed;
}

Frame frame_for(const Round &round)
{
    Frame frame;
#define MAKE(name, Pixel) frame.name = image_for(round, round.size, type_##name);
    FOR_TYPES(MAKE)
    frame.mask = image_for(round, round.size, CV_8UC1);
    threshold(frame.mask, frame.mask, 128, 255, below(2) ? THRESH_BINARY : THRESH_TOZERO);
    if (round.size.width % 2 == 0)
        frame.yuyv = image_for(round, round.size, CV_8UC2);
    if (round.size.width % 2 == 0 && round.size.height % 2 == 0)
        frame.nv12 = image_for(round, Size(round.size.width, round.size.height / 2 * 3), CV_8UC1);
    return frame;
}

Settings settings_for(const Round &round)
{
    Settings s;
    const int width = round.size.width, height = round.size.height;
    s.window = Rect(width / 4, height / 3, (width + 1) / 2, (height + 1) / 2);
    // OpenCV's threads would race on windows that overlap.
    s.shifted = s.window + (round.size.area() < 10000 ? Point(width > 3, -(height > 3)) : Point());
    s.low = Scalar(below(100), below(100), below(100), below(50));
    s.high = Scalar(130 + below(150), 130 + below(150), 130 + below(150), 255);
    const int side = 1 + below(round.is_usual ? 6 : 12);
    s.element = getStructuringElement(below(3), Size(side, 1 + below(6)));
    s.kernel = Mat(1 + below(4), 1 + below(5), CV_32F);
    for (float &weight : Mat_<float>(s.kernel))
        weight = float(below(9) - 3) / 4;
    s.table = pixels(Size(256, 1), CV_8UC1, NOISE);
    if (round.is_usual)
        return s;
    s.either = below(2), s.off = below(8) == 0;
    s.odd = one_of({1, 3, 3, 5, 7, 9, 11, 15, 17, 31});
    s.side = one_of({1, 2, 3, 4, 6, 8, 16, 17, 22});
    s.count = one_of({0, 1, 1, 2, 3, 5});
    s.level = one_of({0, 1, 30, 127, 200, 254, 255, 256, -1, 40000});
    s.real = one_of({0., -0., 0.5, 1.5, 99.5, 100.49, 254.5, 255.5, -0.5, -7.7, 300.2, 1e5, 1e10, double(NAN)});
    s.factor = one_of({0., 1., -1., 0.5, 0.1, 1 / 3., 1 / 255., 1.7, -0.3, 255., 1e-9, 1e6});
    if (below(2))
        s.real = below(600) / 2. - 20, s.factor = below(2) ? below(41) / 10. - 1 : generator.uniform(-1., 2.);
    s.sigma = one_of({0., 0.3, 0.8, 1., 2.5, -1.});
    s.border = one_of({0, 1, 2, 4, 4, 4, 17});
    s.shape = below(3);
    if (below(4) == 0)
        s.low = Scalar(s.real, s.factor, -s.real, s.level);
    if (below(6) == 0)
        s.element = below(2) ? Mat() : Mat(pixels(Size(3, side), CV_8UC1, NOISE) > 128);
    return s;
}

// Each image, and the first in the list that has the same buffer.
void show_all(const std::vector<const Mat *> &all)
{
    for (size_t at = 0; at < all.size(); at++) {
        size_t first = 0;
        while (all[first]->datastart != all[at]->datastart)
            first++;
        if (all[at]->data || all[at]->type()) {
            printf("%zu in %zu, %d headers: ", at, first, all[at]->u ? all[at]->u->refcount : 0);
            show(*all[at]);
        }
    }
}

void play(Function function, const Round &round)
{
    const Frame a = frame_for(round);
    Frame b = round.layout == SHARED ? a : frame_for(round);
    const Settings s = settings_for(round);
    Results out = {};
#define PREPARE(name, Pixel) \
    out.name = round.layout == SHARED && below(2) ? a.name : image_for(round, round.size, type_##name);
    if (round.has_old_results) {
        FOR_TYPES(PREPARE)
    }
    const Results old = below(2) ? out : Results();
    try {
        printf("returns %a\n", as_shown(function(ARGUMENTS)));
    } catch (const std::exception &error) {
        printf("throws %s\n", error.what());
    }
    printf("number %a\n", as_shown(out.number));
    std::vector<const Mat *> all;
#define LIST(name, Pixel) all.insert(all.end(), {&a.name, &b.name, &old.name, &out.name});
    FOR_TYPES(LIST)
    all.insert(all.end(), {&a.mask, &b.mask});
    for (const Mat &image : out.kept)
        all.push_back(&image);
    show_all(all);
    addresses.clear();
    show_remembered();
}

std::vector<Round> rounds_for(int seed)
{
    const auto any_size = [] { return Size(1 + below(one_of({4, 40, 140})), 1 + below(one_of({3, 20}))); };
    std::vector<Round> all = {
        {Size(64, 18), PATCHES, OWNED, false, true},
        {Size(128, 10), NOISE, OWNED, true, true},
        {Size(1, 1), NOISE, OWNED, false, false},
        {one_of<Size>({{2, 1}, {1, 2}, {3, 1}, {1, 3}, {4, 1}, {1, 4}}), NOISE, OWNED, false, false},
        {Size(33 + 2 * below(20), 5 + below(20)), PATCHES, OWNED, true, false},
        {Size(64, 2 + 2 * below(4)), EXTREMES, OWNED, false, false},
        {any_size(), EXTREMES, OWNED, bool(below(2)), false},
        {any_size(), below(2) ? FLAT : NOISE, OWNED, bool(below(2)), false},
        {below(2) ? any_size() : Size(64, 6), NOISE, WINDOWS, true, false},
        {Size(62 + below(3), 20), PATCHES, BORROWED, true, false},
        {any_size(), NOISE, SHARED, true, false},
        {any_size(), NOISE, WRONG, true, false},
    };
    // A helper is tried only with the first settings that it meets.
    for (int count = 0; count < 12; count++)
        all.push_back({below(2) ? any_size() : Size(64, 2), Texture(below(4)), OWNED, bool(below(2)), false});
    if (seed % 8 == 0)
        all.push_back({Size(511 + below(2), 260), PATCHES, OWNED, false, false});
    return all;
}

void play_all(int seed, Function function, bool only_usual)
{
    setNumThreads(2);
    generator = RNG(uint64_t(seed) * 0x9e3779b97f4a7c15);
    for (const Round &round : rounds_for(seed))
        if (round.is_usual || !only_usual) {
            printf("call on %dx%d, texture %d, layout %d\n", round.size.width, round.size.height, round.texture,
                round.layout);
            play(function, round);
        }
    memory.clear();
}
}

Case::Case(int seed, Function function) { cases()[seed] = function; }

double as_shown(double value) { return value == value ? value : NAN; }

void show(const Mat &image)
{
    printf("%dx%d type %d step %zu at %td%s: %016llx\n", image.cols, image.rows, image.type(),
        image.empty() ? 0 : image.step[0], image.data - image.datastart, image.isSubmatrix() ? " window" : "",
        static_cast<unsigned long long>(digest(image)));
    if (image.isSubmatrix() && !image.empty())
        show(Mat(image).adjustROI(9999, 9999, 9999, 9999).clone());
    if (getenv("GENERATED_PIXELS"))
        std::cout << image << std::endl;
}

void scribble(Mat &image)
{
    if (!image.empty())
        *image.ptr(image.rows / 2, image.cols / 2) ^= 0x55;
}

void remember(Mat image) { remembered.push_back(image); }

void remember_address(const Mat *image) { addresses.push_back(image); }

void show_remembered()
{
    for (const Mat &image : remembered)
        show(image);
    for (const Mat *image : addresses)
        show(*image);
    remembered.clear(), addresses.clear();
}

void *memory_for(Size size, int type)
{
    memory.emplace_back(size_t(size.area() * CV_ELEM_SIZE(type)) / sizeof(double) + 1);
    return memory.back().data();
}

int main(int count, char **arguments)
{
    // A call that throws may leave a new buffer unwritten. This gives both builds the same bytes there.
    mallopt(M_PERTURB, 0xa5);
    mallopt(M_MMAP_THRESHOLD, 1 << 24), mallopt(M_TRIM_THRESHOLD, 1 << 28);
    const std::string mode = count > 1 ? arguments[1] : "all";
    setUseOptimized(mode != "library");
#define PRELOAD(name, Pixel) pixels(Size(1, 1), type_##name, texture);
    for (Texture texture : {NOISE, PATCHES, FLAT, EXTREMES}) {
        FOR_TYPES(PRELOAD)
    }
    for (const auto &one : cases()) {
        if (count > 2 && one.first != atoi(arguments[2]))
            continue;
        printf("function %d\n", one.first);
        fflush(stdout);
        int status = 0;
        if (mode != "all") {
            play_all(one.first, one.second, true);
        } else if (fork() == 0) {
            // OpenCV itself crashes on some odd arguments, which must not end the other functions.
            play_all(one.first, one.second, false);
            fflush(stdout), _exit(0);
        } else if (wait(&status) < 0 || status != 0) {
            printf("\ncrashes with status %d\n", status);
        }
    }
}
