/* Terapix's microcode, and its entries. */
#ifndef TERAPIX_UCODE_H
#define TERAPIX_UCODE_H

#include "freia.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Opaque, for freia_mg_write_microcode. */
#define TERAPIX_UCODE_SIZE_T 4
extern uint8_t terapix_ucode_array[TERAPIX_UCODE_SIZE_T];

/* For `addrStart` and `macroid`. Above each group stand its operands 1 to 3. */
enum {
    /* left, right, out */
    TERAPIX_UCODE_ADD3, TERAPIX_UCODE_SUB3, TERAPIX_UCODE_MUL3, TERAPIX_UCODE_DIV3,
    TERAPIX_UCODE_ABS_DIFF3, TERAPIX_UCODE_INF3, TERAPIX_UCODE_SUP3, TERAPIX_UCODE_AND3,
    TERAPIX_UCODE_OR3, TERAPIX_UCODE_XOR3, TERAPIX_UCODE_ADDSAT, TERAPIX_UCODE_SUBSAT,
    /* in, out, GRAM 1 x 1 */
    TERAPIX_UCODE_ADD_CONST, TERAPIX_UCODE_SUB_CONST, TERAPIX_UCODE_MUL_CONST,
    TERAPIX_UCODE_DIV_CONST, TERAPIX_UCODE_ABSDIFF_CONST, TERAPIX_UCODE_INF_CONST,
    TERAPIX_UCODE_SUP_CONST, TERAPIX_UCODE_AND_CONST, TERAPIX_UCODE_OR_CONST,
    TERAPIX_UCODE_XOR_CONST, TERAPIX_UCODE_ADDSAT_CONST, TERAPIX_UCODE_SUBSAT_CONST,
    TERAPIX_UCODE_CONST_SUB, TERAPIX_UCODE_CONST_SUBSAT, TERAPIX_UCODE_CONST_DIV,
    /* in, out */
    TERAPIX_UCODE_COPY, TERAPIX_UCODE_LOG2, TERAPIX_UCODE_NOT,
    /* out, unused, GRAM 1 x 1 */
    TERAPIX_UCODE_SET_CONST,
    /* in, out, GRAM 3 x 1: low, high, binarise */
    TERAPIX_UCODE_THRESHOLD,
    /* in, another out, GRAM 3 x 3; for CONV, GRAM iter3 x iter4 */
    TERAPIX_UCODE_ERODE_3_3, TERAPIX_UCODE_DILATE_3_3, TERAPIX_UCODE_CONV,
    /* unused, unused, GRAM 1 x 1: sets the register for the next entry */
    TERAPIX_UCODE_SET_CONST_RAMREG,
    /* data, mask, out: the data where the mask equals the register, else 0 */
    TERAPIX_UCODE_CONV_REPLACE_EQ_CONST,
    /* in, accumulator: 1 cell, 2 for VOL, 5 with coordinates */
    TERAPIX_UCODE_GLOBAL_MIN, TERAPIX_UCODE_GLOBAL_MAX, TERAPIX_UCODE_GLOBAL_VOL,
    TERAPIX_UCODE_GLOBAL_MIN_COORD, TERAPIX_UCODE_GLOBAL_MAX_COORD
};

#ifdef __cplusplus
}
#endif

#endif
