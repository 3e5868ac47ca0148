/* Each function's helper relies on one thing of its own, which a test then changes. */
#include "options.h"
#include <vendor.h>

#define CASE(name) void name(freia_data2d *out, freia_data2d *in)
#define ADD(amount) freia_aipo_not(out, in), freia_aipo_add_const(out, out, amount)
void show(const char *name, freia_data2d *image);

static const int32_t shared[9] = {0, 1, 0, 1, 1, 1, 0, 1, 0};
static void blend(freia_data2d *out, freia_data2d *in, int amount)
{
    freia_aipo_erode_8c(out, in, shared);
    freia_aipo_add_const(out, out, amount);
}

CASE(untouched) { blend(out, in, 7); }
CASE(statement) { blend(out, in, 11); }
CASE(macro) { ADD(LEVEL); }
CASE(nested_macro) { ADD(WRAPPED(20)); }
CASE(enumerator) { ADD(SECOND); }
CASE(system_enumerator) { ADD(VENDOR_BIAS); }
CASE(type) { ADD((narrow)300 / 7); }
CASE(size) { ADD(sizeof(struct gains)); }
CASE(character) { ADD('\377' < 0); }
CASE(spacing) { int a = 1, b = 5; ADD(a++ + b); }

enum { LAST = 2 };
CASE(range) { switch (3) { case 0 ... LAST: ADD(1); break; default: ADD(2); } }

#ifndef BIAS
#define BIAS 1
#endif
CASE(flag) { ADD(BIAS); }

static const int32_t line[9] = {0, 0, 0, 1, 1, 1, 0, 0, 0};
CASE(table)
{
    freia_aipo_dilate_8c(out, in, line);
    freia_aipo_not(out, out);
}

CASE(choice)
{
    freia_aipo_add_const(out, in, 1);
#if USES_NOT
    freia_aipo_not(out, out);
#endif
    freia_aipo_mul_const(out, out, 3);
}

CASE(callee_in_header)
{
    freia_aipo_not(out, in);
    soften(out);
}

static int old_style(amount, unused) int amount; char *unused; { return amount + 40; }
CASE(old_style_callee) { ADD(old_style(1, 0)); }

static int gain = 5;
static void prepare(void) { /* nothing yet */ }
CASE(new_writer) { ADD(gain); }

__attribute__((noinline)) static void worker(freia_data2d *out, freia_data2d *in, int amount)
{
    show("worker", in);
    ADD(amount);
}
CASE(caller) { worker(out, in, 9); }

CASE(later_reader)
{
    freia_data2d *between = freia_common_create_data(8, 16, 4);
    show("before", in);
    freia_aipo_not(between, in);
    freia_aipo_add_const(out, between, 3);
    show("after", out);
    /* not read again */
    freia_common_destruct_data(between);
}

CASE(moved)
{
    freia_aipo_not(out, in);
    freia_aipo_xor_const(out, out, 77);
}

#define RUN(name) { void (*volatile run)() = name; run(out, in); show(#name, out); }
void run_all(freia_data2d *out, freia_data2d *in)
{
    prepare();
    RUN(untouched) RUN(statement) RUN(macro) RUN(nested_macro) RUN(enumerator) RUN(type) RUN(size)
    RUN(system_enumerator) RUN(character) RUN(spacing) RUN(flag) RUN(table) RUN(choice) RUN(moved)
    RUN(callee_in_header) RUN(old_style_callee) RUN(new_writer) RUN(caller) RUN(later_reader)
    RUN(range)
}
