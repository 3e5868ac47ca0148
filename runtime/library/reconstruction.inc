/* The composite operations that reconstruct. */

#include "composite.h"

/* It is one pass of its own algorithm, so it counts once however far values spread. */
freia_status freia_lib_reconstruct(int which, const lib_area *marker, const lib_area *mask, int32_t connexity)
{
    LIB_TRY(lib_check_composite(marker, mask, connexity));
    /* The algorithm reads back what it writes, and must see the mask as it was at the start. */
    const bool copies_marker = freia_lib_overlaps_itself(marker);
    if (!copies_marker && freia_lib_overlap(marker, mask) == LIB_APART) {
        freia_rt_reconstruct(marker, mask, connexity, which == LIB_GREATEST);
        return lib_counted(FREIA_OK);
    }
    LIB_TEMPORARY(copy, marker);
    freia_lib_copy_apart(copy, copies_marker ? marker : mask);
    freia_rt_reconstruct(copies_marker ? &copy : marker, copies_marker ? mask : &copy, connexity, which == LIB_GREATEST);
    if (copies_marker)
        freia_lib_copy_apart(*marker, &copy);
    return lib_counted(FREIA_OK);
}

freia_status freia_lib_geodesic_filter(int which, bool is_residue, const lib_area *out, const lib_area *in, int32_t connexity,
    uint32_t size)
{
    LIB_TRY(freia_lib_morph(which, false, out, in, connexity, size));
    LIB_TRY(freia_lib_reconstruct(!which, out, in, connexity));
    return lib_take_residue(which, is_residue, out, in);
}

freia_status freia_lib_reconstruct_dual(const lib_area *marker, const lib_area *mask, int32_t connexity)
{
    LIB_TRY(lib_check_composite(marker, mask, connexity));
    LIB_TEMPORARY(below, marker);
    LIB_TEMPORARY(above, marker);
    for (int which = LIB_LEAST; which <= LIB_GREATEST; which++) {
        const lib_area *side = which == LIB_GREATEST ? &below : &above;
        LIB_TRY(LIB_STEP(LIB_BOUND(which), side, marker, mask));
        LIB_TRY(freia_lib_reconstruct(which, side, mask, connexity));
    }
    LIB_TRY(LIB_STEP(LIB_ADD, &below, &below, &above));
    return LIB_STEP(LIB_SUB, marker, &below, mask);
}

/* Moves the input by `level`, and reconstructs it from there. */
freia_status freia_lib_reconstruct_from_level(int which, const lib_area *out, const lib_area *in, int32_t level, int32_t connexity)
{
    LIB_TRY(lib_check_composite(out, in, connexity));
    LIB_TRY(lib_counted(freia_lib_unary(which == LIB_LEAST ? LIB_ADDSAT : LIB_SUBSAT, out, in, level)));
    return freia_lib_reconstruct(which, out, in, connexity);
}

LIB_SIZED(geodesic_reconstruct_open, freia_lib_geodesic_filter, LIB_LEAST, false)
LIB_SIZED(geodesic_reconstruct_close, freia_lib_geodesic_filter, LIB_GREATEST, false)
LIB_SIZED(geodesic_reconstruct_open_tophat, freia_lib_geodesic_filter, LIB_LEAST, true)
LIB_SIZED(geodesic_reconstruct_close_tophat, freia_lib_geodesic_filter, LIB_GREATEST, true)

#define RECONSTRUCT(name, call) \
    LIB_BODY(freia_status, name)(freia_data2d *marker, const freia_data2d *mask, int32_t connexity) \
    { \
        LIB_AREAS(marker, mask); \
        return freia_lib_finish(area, call); \
    }
RECONSTRUCT(freia_cipo_geodesic_reconstruct_erode, freia_lib_reconstruct(LIB_LEAST, &area[0], &area[1], connexity))
RECONSTRUCT(freia_cipo_geodesic_reconstruct_dilate, freia_lib_reconstruct(LIB_GREATEST, &area[0], &area[1], connexity))
RECONSTRUCT(freia_cipo_geodesic_reconstruct_dual, freia_lib_reconstruct_dual(&area[0], &area[1], connexity))

#define FROM_LEVEL(name, which) \
    LIB_BODY(freia_status, name)(freia_data2d *out, const freia_data2d *in, int32_t level, int32_t connexity) \
    { \
        LIB_AREAS(out, in); \
        return freia_lib_finish(area, freia_lib_reconstruct_from_level(which, &area[0], &area[1], level, connexity)); \
    }
FROM_LEVEL(freia_cipo_regional_hminima, LIB_GREATEST)
FROM_LEVEL(freia_cipo_regional_hmaxima, LIB_LEAST)
