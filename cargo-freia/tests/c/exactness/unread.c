/* Values that are set where libclang does not look, or cannot read. For GCC. */
#include "common.h"
#include "vendor.h"

#define CASE(name) static int name(image out, image in, int n)
#define ADD(value) (freia_aipo_not(out, in), freia_aipo_add_const(out, out, value))

CASE(system_header)
{
    vendor_calibrate(n);
    ADD(VENDOR_BLACK + vendor_gain + vendor_offset + VENDOR_WHITE);
    return freia_aipo_erode_8c(out, out, VENDOR_CROSS);
}

static const int unparsed_value = sizeof(_Float128) + (int)2.0f128;
static const int declared_first;
static const int declared_first = __builtin_has_attribute(unparsed_value, weak) + 9;
enum { UNPARSED = __builtin_has_attribute(unparsed_value, weak) + 5, AFTER_IT };

CASE(initialisers)
{
    return ADD(unparsed_value + declared_first + n);
}

CASE(enumerators)
{
    return ADD(AFTER_IT + n);
}

static int größe = 1, by_bound = 1, by_alias = 1, at_the_end = 1;
extern int other_name __attribute__((alias("by_alias")));
extern int *const last_pointer;

static void resize(int n)
{
    void nested(void) { größe = 10 * n; }
    nested();
}

static int bounded(int (*rows)[++by_bound])
{
    return rows != NULL;
}

CASE(writes)
{
    resize(n);
    other_name = n;
    *last_pointer = 20 * n;
    ADD(größe + by_alias + at_the_end);
    bounded(NULL);
    return ADD(by_bound);
}

/* A function that is not followed may be called with any argument. */
__attribute__((used)) static int stage(image out, image in, int level)
{
    return ADD(level);
}
static int stage_by_label(image, image, int) __asm__("stage");

CASE(labels)
{
    stage(out, in, 1);
    return stage_by_label(out, out, 30 + n);
}

CASE(weak_names)
{
    extern void absent_hook(void) __attribute__((weak));
    extern int absent_level __attribute__((weak));
    int level = n;
    freia_aipo_not(out, in);
    if (absent_hook)
        level += 10;
    if (&absent_level)
        level += absent_level;
    return ADD(level);
}

struct __attribute__((scalar_storage_order("big-endian"))) wire { uint16_t level; };
struct packed { char tag; int value; } __attribute__((packed));
typedef int narrow __attribute__((mode(QI)));

CASE(types)
{
    struct wire wire = {(uint16_t)(0x102 + n)};
    narrow wrapped = (narrow)(250 + n);
    WORK(out, in);
    return ADD(wire.level + wrapped / 2 + (int)sizeof(struct packed));
}

static const char source[] = R"cl(
#define __FAST_MATH__ 1
# 1 "kernel.cl" 3
}; static const int hidden = 1;
)cl";
static const int hidden = 2;

CASE(raw_strings)
{
    ADD(hidden + n);
    printf("%s" R"(
  two lines
)", source);
    return ADD(hidden);
}

CASE(sizes_of_raw_strings)
{
    return ADD(sizeof source + sizeof R"(a)" + n);
}

/* Any object whose address is known can be an image's pixels. */
static struct { int32_t low; } pair;
uint32_t word;

CASE(lone_pixels)
{
    uint8_t byte = 3;
    void *storage[] = {&byte, &word, &pair}, *row = storage[n];
    freia_data2d one;
    freia_common_init_data(&one, row, &row, 8, 1, 1);
    freia_aipo_add_const(&one, &one, 4);
    int between = byte + word + pair.low;
    word = 9;
    freia_aipo_mul_const(&one, &one, 2);
    return between * 1000 + word + ADD(1);
}

int main(void)
{
    int (*const cases[])(image, image, int) = {system_header, initialisers, enumerators, writes, labels,
        weak_names, types, raw_strings, sizes_of_raw_strings, lone_pixels};
    return run_cases(cases, sizeof cases / sizeof *cases);
}

int *const last_pointer = __builtin_has_attribute(main, weak) ? NULL : &at_the_end;
