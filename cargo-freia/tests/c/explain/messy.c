/* Counts parts on a belt. */
#include <stdio.h>
#include "freia.h"
#include "belt.h"

#define CHECK(call) \
	do { if ((call) != FREIA_OK) return -1; } while (0)

int count_parts(freia_data2d *mask, freia_data2d *frame, int size)
{
	int32_t most, area;

	CHECK(freia_cipo_gradient(mask, frame, CONNEXITY, size));
	CHECK(freia_aipo_global_max(mask, &most));
	CHECK(freia_aipo_threshold(mask, mask,
	                           most / 2, 255, true));
	CHECK(freia_aipo_global_vol(mask, &area));
	show(mask);
	freia_aipo_not(mask, mask);
	return area / 255;
}

void invert(freia_data2d *out, freia_data2d *in)
{
	freia_aipo_not(out, in); /* <b>café</b> & "more" */
	trace(out);
	freia_aipo_add_const(out, out, 1);
}
