// C++ in which every image call has to run in a helper.
#include <cstdio>
#include <iostream>
#include <vector>

#include "cases.h"

namespace vision {
inline namespace v2 {
constexpr int32_t cross[9] = {0, 1, 0, 1, 1, 1, 0, 1, 0};
enum class Mode : unsigned char { thin, thick };
Mode mode = Mode::thick;
int offset = 3;

void edges(Image *out, const Image *in, int gain = 2)
{
    freia_aipo_dilate_8c(out, in, cross);
    freia_aipo_sub(out, out, in);
    freia_aipo_mul_const(out, out, gain);
}
void edges(Image &out, const Image &in)
{
    freia_aipo_erode_8c(&out, &in, cross);
    freia_aipo_sub(&out, &in, &out);
}
}
}

namespace {
struct Settings {
    int low;
    float gain;
    bool invert;
};

void measure(const Image *image, int32_t &volume, const int &bias)
{
    freia_aipo_global_vol(image, &volume);
    volume += bias;
}

int namespaces(Image *out, Image *in, int n)
{
    using namespace vision;
    int offset = n;
    edges(out, in);
    freia_aipo_add_const(out, out, offset + vision::offset);
    if (mode == Mode::thick)
        edges(*out, *in);
    mode = n > 1 ? Mode::thin : Mode::thick;
    return 0;
}

int references(Image *out, Image *in, int n)
{
    int32_t volume;
    auto &target = *out;
    const Image &source = *in;
    freia_aipo_add_const(&target, &source, n);
    freia_aipo_not(&target, &target);
    measure(&target, volume, 5);
    return volume;
}

int declarations(Image *out, Image *in, int n)
{
    freia_aipo_not(out, in);
    const int32_t line[9] = {0, 0, 0, 1, 1, 1, 0, 0, 0};
    auto *scratch = freia_common_create_data(in->bpp, in->widthWa, in->heightWa);
    auto status = freia_aipo_erode_8c(scratch, out, line);
    int32_t most{0}, level(n + 1);
    status |= freia_aipo_global_max(scratch, &most);
    auto half = static_cast<short>(most / 2);
    bool is_bright = most > 100 and not(scratch == nullptr);
    freia_aipo_add_const(out, scratch, level);
    std::cout << sizeof half << ' ' << half << ' ' << is_bright << ' ' << status << '\n';
    status = scratch->width;
    freia_common_destruct_data(scratch);
    return status;
}

void apply(Image *out, const Image *in, const Settings &settings)
{
    freia_aipo_threshold(out, in, settings.low, 255, false);
    freia_aipo_add_const(out, out, int(settings.gain * 2.5f));
    if (settings.invert)
        freia_aipo_not(out, out);
}

int settings(Image *out, Image *in, int n)
{
    std::vector<Settings> all(2, Settings{40 * n, 1.5f * n, n == 2});
    for (const Settings &each : all)
        apply(out, in, each);
    return 0;
}

class Tracker {
public:
    Tracker(Image *background, int step) : background(background), step(step)
    {
        freia_aipo_set_constant(background, step);
        freia_aipo_add_const(background, background, 9);
    }
    Image *update(const Image *frame);
    vision::Mode classify() const
    {
        int32_t least;
        freia_aipo_not(background, background);
        freia_aipo_global_min(background, &least);
        return least > limit ? vision::Mode::thick : vision::Mode::thin;
    }
    int32_t volume = 0;

private:
    // It hides the C library's function from the class, and must not from the fused code.
    void printf(const char *, int) const {}
    Image *background;
    int step;
    static constexpr int limit = 20;
};

Image *Tracker::update(const Image *frame)
{
    freia_aipo_absdiff(background, frame, this->background);
    freia_aipo_add_const(background, background, step++);
    freia_aipo_global_vol(background, &volume);
    std::fprintf(stdout, "volume %d\n", volume);
    freia_aipo_and_const(background, background, 0x7f);
    return background;
}

int methods(Image *out, Image *in, int n)
{
    Tracker tracker(out, n);
    tracker.update(in);
    const bool is_same = tracker.update(in) == out;
    return tracker.volume + is_same + 2 * (tracker.classify() == vision::Mode::thick);
}

int exceptions(Image *out, Image *in, int n)
{
    int32_t volume = -1;
    try {
        if (freia_aipo_add_const(out, in, n) != FREIA_OK)
            throw 1;
        freia_aipo_global_vol(out, &volume);
        if (n == 2)
            throw 2;
    } catch (int) {
        freia_aipo_not(out, out);
        freia_aipo_add(out, out, in);
        return -volume;
    }
    return volume;
}

int jumps(Image *out, Image *in, int n)
{
    int32_t most;
    switch (n) {
    case 0:
        freia_aipo_not(out, in);
        freia_aipo_add(out, out, out);
        break;
    default:
        for (int round = 0; round < 2; round++) {
            int step = n + round;
            freia_aipo_add_const(out, in, step);
            freia_aipo_global_max(out, &most);
            std::cout << step << ' ' << most << '\n';
        }
    }
    return 0;
}
}

extern "C" int c_linkage(Image *out, Image *in, int n)
{
    freia_cipo_open(out, in, 8, n + 1);
    return freia_aipo_sub(out, in, out);
}

const Case fused_cases[] = {{"namespaces", namespaces}, {"references", references},
    {"declarations", declarations}, {"settings", settings}, {"methods", methods},
    {"exceptions", exceptions}, {"jumps", jumps}, {"c_linkage", c_linkage}, {nullptr, nullptr}};
