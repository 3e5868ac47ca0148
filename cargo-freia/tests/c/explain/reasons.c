/* A case for each reason. Its code stands in a comment just before the cause. */
#include <stdio.h>
#include "freia.h"

typedef freia_data2d image;
#define CASE(name) void name(image *out, image *in, int n)
#define EIGHT(x) x x x x x x x x

void elsewhere(image *);

CASE(alone) { /*alone*/freia_aipo_not(out, in); }

CASE(always_fails) { /*always-fails*/freia_cipo_dilate(out, in, 5, 2); }

CASE(changes_descriptor)
{
    freia_aipo_not(out, in);
    /*changes-descriptor*/out->xStartWa = 1;
    freia_aipo_not(out, out);
}

CASE(directive)
{
#pragma GCC unroll 2
    /*directive*/for (int i = 0; i < 2; i++)
        freia_aipo_not(out, in);
}

CASE(unknown_annotation)
{
    freia_aipo_not(out, in);
#pragma vendor
    /*unknown-annotation*/freia_aipo_not(out, out);
}

CASE(loop_carried)
{
    freia_aipo_not(out, in);
    /*loop-carried*/while (n--) {
        freia_aipo_not(out, out);
        puts("again");
    }
}

CASE(long_loop)
{
    /*long-loop*/for (int i = 0; i < 1000000; i++) {
        freia_cipo_erode(out, out, 8, 1);
        puts("again");
    }
}

CASE(measure_decides)
{
    int32_t volume;
    freia_aipo_global_vol(in, &volume);
    if (volume > n)
        /*measure-decides*/freia_aipo_not(out, in);
}

int no_sized_image(void)
{
    /*no-sized-image*/int32_t volume;
    image *own = freia_common_create_data(8, 40, 30);
    freia_aipo_set_constant(own, 3);
    freia_aipo_global_vol(own, &volume);
    freia_common_destruct_data(own);
    return volume;
}

CASE(opaque)
{
    freia_aipo_not(out, in);
    /*opaque*/__asm__ volatile("" ::: "memory");
    freia_aipo_not(out, out);
}

CASE(optional)
{
    freia_cipo_open(out, in, 8, 1);
    if (n)
        /*optional*/elsewhere(out);
    freia_aipo_not(out, out);
}

static int hidden(void)
{
    static int calls;
    return /*out-of-scope*/calls++;
}

CASE(out_of_scope) { freia_aipo_add_const(out, in, hidden()); }

int outlives_region(image *out, image *in)
{
    freia_aipo_not(out, in);
    /*outlives-region*/const int weights[2] = {1, 2};
    freia_aipo_not(out, out);
    elsewhere((image *)weights);
    return 0;
}

void possible_pixels(image *out, image *in, const uint8_t *table)
{
    freia_aipo_not(out, in);
    freia_aipo_add_const(out, out, /*possible-pixels*/table[3]);
}

static void deeper(image *out, int levels)
{
    if (levels)
        /*recursion*/deeper(out, levels - 1);
    else
        freia_aipo_not(out, out);
}

CASE(recursion)
{
    freia_aipo_not(out, in);
    deeper(out, 100);
}

#ifdef __x86_64__
__attribute__((target("fma")))
#endif
CASE(rounding)
{
    int32_t most;
    freia_aipo_global_max(in, &most);
    freia_aipo_add_const(out, in, /*rounding*/most * 0.3 + 0.5);
}

CASE(too_deep) { freia_aipo_add_const(out, in, /*too-deep*/EIGHT(EIGHT(- - - -)) n); }

#define PAIR freia_aipo_add(out, out, in); freia_aipo_xor_const(out, out, n);
CASE(too_long) { /*too-long*/EIGHT(EIGHT(EIGHT(PAIR))) }

CASE(too_many_paths)
{
    if (n & 1) freia_aipo_not(out, out);
    if (n & 2) freia_aipo_add(out, out, in);
    if (n & 4) freia_aipo_xor(out, out, in);
    /*too-many-paths*/if (n & 8) freia_cipo_open(out, out, 8, 1);
}

CASE(touches_pixels)
{
    freia_aipo_not(out, in);
    /*touches-pixels*/freia_common_set(out, 0, 0, n);
    freia_aipo_not(out, out);
}

CASE(unknown_call)
{
    freia_aipo_not(out, in);
    /*unknown-call*/elsewhere(out);
    freia_aipo_not(out, out);
}

CASE(unparsed)
{
    int nested(void) /*unparsed*/{ return n; }
    freia_aipo_add_const(out, in, nested());
}

CASE(unreached)
{
    if (0)
        /*unreached*/freia_aipo_not(out, in);
}

int unsequenced(image *out, image *in)
{
    return /*unsequenced*/freia_aipo_not(out, in) | freia_aipo_not(in, out);
}

CASE(unstructured)
{
    freia_aipo_not(out, in);
    switch (/*unstructured*/n) {
    case 0:
        do {
            freia_aipo_not(out, out);
    case 1:
            n++;
        } while (n < 4);
    }
}

CASE(unsupported_call) { /*unsupported-call*/freia_aipo_fast_correlation(out, in, in, 2); }

volatile int level;
CASE(unsupported_type) { freia_aipo_add_const(out, in, /*unsupported-type*/level); }

void untraced_pointer(image *out, uintptr_t address)
{
    freia_aipo_not(out, /*untraced-pointer*/(image *)address);
}
