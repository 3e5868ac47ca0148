/* Places where a block of lines does not simply fit. It is C89, and free of warnings. */
#include <assert.h>

#include "freia.h"
#include "inline.h"

void show(const char *name, freia_data2d *image);
void run_all(freia_data2d *out, freia_data2d *in);

#define BOTH freia_aipo_not(out, in); freia_aipo_add_const(out, out, 1); show("macro", out)
#define CASE(name) void name(freia_data2d *out, freia_data2d *in); \
    void name(freia_data2d *out, freia_data2d *in)

CASE(one_line) { show("a", in); freia_cipo_open(out, in, 8, 1); show("b", out); }

CASE(unbraced)
{
	show("c", in);
	if (in->width > 8)
		freia_cipo_close(out, in, 8, 1); /* a comment
		                                    that goes on */
	else
		show("narrow", in);
}

CASE(across_choices)
{
    assert(out != in);
#if 1
    freia_aipo_not(out, in);
#else
    this is not C
#endif
    printf("%s:%d caf\351 %d\n", __FILE__, __LINE__, (int)sizeof __DATE__);
    freia_aipo_add_const(out, \
        out, 3);
}

CASE(in_macro) { BOTH; }

#define freia_result 1
CASE(captured) { freia_cipo_gradient(out, in, 8, freia_result); }
#undef freia_result

CASE(sized) { freia_aipo_not(out, in); freia_aipo_add_const(out, out, sizeof __FILE__); }

void run_all(freia_data2d *out, freia_data2d *in)
{
    void (*all[7])(freia_data2d *, freia_data2d *);
    int at;

    all[0] = one_line, all[1] = unbraced, all[2] = across_choices;
    all[3] = in_macro, all[4] = captured, all[5] = in_header, all[6] = sized;
    for (at = 0; at < 7; at++) {
        all[at](out, in);
        show("result", out);
    }
    printf("line %d\n", __LINE__);
}
