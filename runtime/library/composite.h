/* What composite operations share. Each is a sequence of atomic ones, which also says what happens when its images
 * overlap: a later step sees what an earlier one wrote. */
#ifndef FREIA_LIBRARY_COMPOSITE_H
#define FREIA_LIBRARY_COMPOSITE_H

#include "library.h"

/* All operands are checked before the first step writes anything. */
LIB_INLINE freia_status lib_check_composite(const lib_area *a, const lib_area *b, int32_t connexity)
{
    if (!lib_are_alike(a, b))
        return FREIA_SIZE_ERROR;
    return connexity == 4 || connexity == 6 || connexity == 8 ? FREIA_OK : FREIA_INVALID_PARAM;
}

#define LIB_STEP(operation, out, a, b) lib_counted(freia_lib_binary(operation, out, a, b))

/* The operation by which a mask holds back an erosion or a dilation. */
#define LIB_BOUND(which) ((which) == LIB_LEAST ? LIB_SUP : LIB_INF)

/* The last step of a `lib_sized_operation`. */
LIB_INLINE freia_status lib_take_residue(int which, bool is_residue, const lib_area *out, const lib_area *in)
{
    if (!is_residue)
        return FREIA_OK;
    return which == LIB_LEAST ? LIB_STEP(LIB_SUB, out, in, out) : LIB_STEP(LIB_SUB, out, out, in);
}

LIB_HIDDEN freia_status freia_lib_call_sized(freia_data2d *out, const freia_data2d *in, int32_t connexity, uint32_t size,
    lib_sized_operation *operation, int which, bool is_residue);

#define LIB_SIZED(name, operation, which, is_residue) \
    LIB_BODY(freia_status, freia_cipo_##name)(freia_data2d *out, const freia_data2d *in, int32_t connexity, uint32_t size) \
    { \
        return freia_lib_call_sized(out, in, connexity, size, operation, which, is_residue); \
    }

#endif
