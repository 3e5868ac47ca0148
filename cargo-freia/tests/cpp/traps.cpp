// C++ that would give other results if it were read as C. Each case has two calls that can be fused.
#include <cstdio>
#include <functional>
#include <utility>

#include "cases.h"

#define TWO_CALLS(amount) \
    freia_aipo_not(out, in); \
    freia_aipo_add_const(out, out, amount)

static int volume_of(const Image *image)
{
    int32_t volume;
    freia_aipo_global_vol(image, &volume);
    return volume;
}

struct Reporter {
    Image *&image;
    ~Reporter()
    {
        std::printf("at the end %d\n", volume_of(image));
        freia_common_destruct_data(image);
    }
};

static int destructors(Image *out, Image *in, int n)
{
    Image *scratch = freia_common_create_data(8, in->width, in->height);
    Reporter reporter{scratch};
    freia_aipo_add_const(scratch, in, n);
    freia_aipo_not(out, scratch);
    return 0;
}

struct Counted {
    static int made;
    Counted() { made++; }
};
int Counted::made = 0;

struct Doubled {
    int value;
    Doubled() = default;
    Doubled(int half) : value(2 * half) {}
};

struct Preset {
    int first, second = 9;
};

static int next_number()
{
    static int number = 0;
    return ++number;
}

static const int computed_at_start = next_number() + 4;

static int constructors(Image *out, Image *in, int n)
{
    TWO_CALLS(Counted::made);
    Counted counted;
    Doubled pair[2] = {n, 3};
    Preset preset = {n};
    freia_aipo_add_const(out, out, Counted::made + pair[1].value);
    static int first = next_number();
    const int late = n + 2;
    static int kept = late;
    freia_aipo_add_const(out, out, preset.second + first + kept + computed_at_start);
    return next_number();
}

static int lambdas(Image *out, Image *in, int n)
{
    int amount = 1;
    int32_t kernel[9] = {0, 0, 0, 1, 1, 1, 0, 0, 0};
    Image *scratch = freia_common_create_data(8, in->width, in->height);
    std::function<int()> later = [&] { return kernel[1] = 1, amount += n, volume_of(scratch); };
    freia_aipo_not(scratch, in);
    freia_aipo_erode_8c(out, scratch, kernel);
    const int seen = later();
    freia_aipo_erode_8c(out, out, kernel);
    freia_aipo_add_const(out, out, amount);
    return seen;
}

namespace other {
int freia_aipo_not(Image *out, const Image *in) { return freia_aipo_copy(out, in); }
int abs(int value) { return value + 50; }
}

static int amount_for(int) { return 1; }
static int amount_for(long) { return 2; }
static int amount_for(int &&, int &changed) { return changed = 7; }

static int overloads(Image *out, Image *in, int n)
{
    int changed = 0;
    other::freia_aipo_not(out, in);
    freia_aipo_add_const(out, out, amount_for(n) + 4 * amount_for(2L) + other::abs(-n));
    amount_for(1, changed);
    freia_aipo_add_const(out, out, changed);
    return changed;
}

template <int step> void stepped(Image *out, Image *in, int &amount)
{
    TWO_CALLS(amount += step);
}

static int templates(Image *out, Image *in, int n)
{
    int amount = 3, other = n;
    stepped<1>(out, in, amount);
    stepped<2>(out, in, amount);
    std::swap(amount, other);
    std::swap(out, in);
    TWO_CALLS(amount);
    return other;
}

struct Padding {
    long unused = 11;
};
struct Stage {
    int amount = 4;
    virtual int more() const { return 1; }
    int own() const { return amount; }
};
struct Plain {
    int amount = 6;
};
struct Special : Padding, Plain, Stage {
    Plain *chosen = nullptr;
    int more() const override { return 30; }
    void run(Image *out, Image *in)
    {
        TWO_CALLS(1);
        chosen = this;
        freia_aipo_add_const(out, out, chosen->amount + Stage::amount + own());
    }
};

static int inheritance(Image *out, Image *in, int n)
{
    Special special;
    const Stage *stage = &special;
    TWO_CALLS(stage->more() + n);
    special.run(in, out);
    Plain *bases[1] = {&special};
    freia_aipo_add_const(out, out, bases[0]->amount);
    return special.chosen->amount;
}

static int &larger(int &one, int &other) { return one > other ? one : other; }
static void bump(int &value) { value += 10; }

static int lvalues(Image *out, Image *in, int n)
{
    int one = 1, other = 2, third = 3, fourth = 4;
    float real = 1;
    (n & 1 ? one : other) = 20;
    TWO_CALLS(one);
    bump(n & 2 ? third : fourth);
    freia_aipo_add_const(out, out, third + other);
    bump(++fourth);
    larger(one, other) = 5;
    freia_aipo_add_const(out, out, fourth + one + reinterpret_cast<unsigned char &>(real));
    return one + other;
}

struct Cache {
    mutable int uses;
    void use() const { [this] { uses++; }(); }
};
static const Cache cache = {1};
int level = 1;
namespace {
int depth = 2;
}
namespace inner {
int level = 40;
static int add_levels(Image *out) { return freia_aipo_add_const(out, out, ::level + depth); }
}

struct Hiding {
    int level, depth;
    void run(Image *out, Image *in)
    {
        TWO_CALLS(level + depth);
        inner::add_levels(out);
    }
};

static int names(Image *out, Image *in, int n)
{
    Hiding hiding = {n, 70};
    level += n, depth += n;
    cache.use();
    hiding.run(out, in);
    freia_aipo_add_const(out, out, cache.uses + inner::level);
    return cache.uses;
}

static int headings(Image *out, Image *in, int n)
{
    int amounts[2] = {n, 8};
    if (int amount = n * 3) {
        TWO_CALLS(amount);
        amount = 1;
    } else {
        TWO_CALLS(amount + 1);
    }
    for (int &amount : amounts) {
        freia_aipo_add_const(out, out, amount++);
        freia_aipo_not(out, out);
    }
#if __cplusplus >= 201703L
    auto &[first, second] = amounts;
    if (second++; first > 1) {
        freia_aipo_not(in, in);
        freia_aipo_add_const(in, in, amounts[1]);
    }
    switch (first++; n) {
    case 1: freia_aipo_not(out, out), freia_aipo_add_const(out, out, amounts[0]);
    }
#endif
    return amounts[0] + amounts[1];
}

static void check(int n)
{
    if (n == 2)
        throw n;
}

static int throws(Image *out, Image *in, int n)
{
    TWO_CALLS(1);
    check(n);
    freia_aipo_add(out, out, in);
    if (n == 3)
        throw volume_of(out);
    return freia_aipo_not(out, out);
}

static int labels(Image *out, Image *in, int n)
{
    if (n == 1)
        goto middle;
    freia_aipo_not(out, in);
middle:
    freia_aipo_add_const(out, out, 2);
    int number = next_number();
    freia_aipo_add_const(out, out, number);
    if (n == 2)
        goto end;
    freia_aipo_not(out, out);
end:
    return number;
}

static auto deduced(Image *out, Image *in, int n)
{
    TWO_CALLS(n);
    return 'a';
}

static int results(Image *out, Image *in, int n)
{
    TWO_CALLS(sizeof deduced(out, in, n));
    return deduced(in, out, n);
}

const Case trap_cases[] = {{"destructors", destructors}, {"constructors", constructors},
    {"lambdas", lambdas}, {"overloads", overloads}, {"templates", templates},
    {"inheritance", inheritance}, {"lvalues", lvalues}, {"names", names}, {"headings", headings},
    {"throws", throws}, {"labels", labels}, {"results", results}, {nullptr, nullptr}};
