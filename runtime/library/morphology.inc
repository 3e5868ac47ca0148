/* The composite operations that do not reconstruct. */

#include "composite.h"

freia_status freia_lib_morph(int which, bool is_residue, const lib_area *out, const lib_area *in, int32_t connexity, uint32_t size)
{
    static const int32_t kernels[][9] = {{0, 1, 0, 1, 1, 1, 0, 1, 0}, {0, 1, 1, 1, 1, 1, 0, 1, 1}, {1, 1, 1, 1, 1, 1, 1, 1, 1}};
    LIB_TRY(lib_check_composite(out, in, connexity));
    if (size == 0) {
        LIB_TRY(lib_counted(freia_lib_cast(out, in)));
    } else if (size >= (uint64_t)out->width + out->height) {
        /* Every pixel reaches every other, so there is no need to run what may be billions of steps. */
        freia_lib_fill(out, freia_lib_extremum(which, in).value);
        freia_rt_count(FREIA_RT_LIBRARY_OPS, 2);
    } else {
        for (uint32_t step = 0; step < size; step++)
            LIB_TRY(lib_counted(freia_lib_rank(which, connexity == 6, out, step ? out : in, kernels[connexity / 2 - 2])));
    }
    return lib_take_residue(which, is_residue, out, in);
}

freia_status freia_lib_filter(int which, bool is_residue, const lib_area *out, const lib_area *in, int32_t connexity, uint32_t size)
{
    LIB_TRY(freia_lib_morph(which, false, out, in, connexity, size));
    LIB_TRY(freia_lib_morph(!which, false, out, out, connexity, size));
    return lib_take_residue(which, is_residue, out, in);
}

freia_status freia_lib_gradient(const lib_area *out, const lib_area *in, int32_t connexity, uint32_t size)
{
    LIB_TRY(lib_check_composite(out, in, connexity));
    LIB_TEMPORARY(dilated, out);
    LIB_TRY(freia_lib_morph(LIB_GREATEST, false, &dilated, in, connexity, size));
    LIB_TRY(freia_lib_morph(LIB_LEAST, false, out, in, connexity, size));
    return LIB_STEP(LIB_SUB, out, &dilated, out);
}

freia_status freia_lib_geodesic(int which, const lib_area *out, const lib_area *marker, const lib_area *mask, int32_t connexity,
    uint32_t size)
{
    if (!lib_are_alike(out, mask))
        return FREIA_SIZE_ERROR;
    LIB_TRY(freia_lib_morph(which, false, out, marker, connexity, size));
    return LIB_STEP(LIB_BOUND(which), out, out, mask);
}

__attribute__((__noinline__)) freia_status freia_lib_call_sized(freia_data2d *out, const freia_data2d *in, int32_t connexity,
    uint32_t size, lib_sized_operation *operation, int which, bool is_residue)
{
    LIB_AREAS(out, in);
    return freia_lib_finish(area, operation(which, is_residue, &area[0], &area[1], connexity, size));
}

LIB_SIZED(erode, freia_lib_morph, LIB_LEAST, false)
LIB_SIZED(dilate, freia_lib_morph, LIB_GREATEST, false)
LIB_SIZED(inner_gradient, freia_lib_morph, LIB_LEAST, true)
LIB_SIZED(outer_gradient, freia_lib_morph, LIB_GREATEST, true)
LIB_SIZED(open, freia_lib_filter, LIB_LEAST, false)
LIB_SIZED(close, freia_lib_filter, LIB_GREATEST, false)
LIB_SIZED(open_tophat, freia_lib_filter, LIB_LEAST, true)
LIB_SIZED(close_tophat, freia_lib_filter, LIB_GREATEST, true)

LIB_BODY(freia_status, freia_cipo_gradient)(freia_data2d *out, const freia_data2d *in, int32_t connexity, uint32_t size)
{
    LIB_AREAS(out, in);
    return freia_lib_finish(area, freia_lib_gradient(&area[0], &area[1], connexity, size));
}

#define GEODESIC(name, which) \
    LIB_BODY(freia_status, name)(freia_data2d *out, const freia_data2d *marker, const freia_data2d *mask, int32_t connexity, \
        uint32_t size) \
    { \
        LIB_AREAS(out, marker, mask); \
        return freia_lib_finish(area, freia_lib_geodesic(which, &area[0], &area[1], &area[2], connexity, size)); \
    }
GEODESIC(freia_cipo_geodesic_erode, LIB_LEAST)
GEODESIC(freia_cipo_geodesic_dilate, LIB_GREATEST)
