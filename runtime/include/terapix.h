/* Terapix: a row of processing elements (PEs), each with its own 16-bit cells, and a shared
 * parameter memory, GRAM. In PE memory x is the address, which holds a row of an image, and y is
 * the PE. An imagelet is a tile at consecutive addresses, with y = 0. */
#ifndef TERAPIX_H
#define TERAPIX_H

#include "freia.h"

#define TERAPIX_PE_NUMBER 128

/* One call of an entry of terapix_ucode.h. What the entry does not use is never read. */
typedef struct {
    int32_t xmin1, ymin1, xmin2, ymin2, xmin3, ymin3; /* operands 1 to 3 */
    int32_t iter1, iter2;                             /* PEs, rows */
    int32_t iter3, iter4;                             /* width and height of CONV's kernel */
    int32_t addrStart;                                /* the entry */
} terapix_mcu_macrocode;

/* A block of GRAM, with its values row by row. */
typedef struct {
    int32_t xoffset, yoffset, width, height;
    int16_t *params;
} terapix_gram;

/* Where an image's tile sits. */
typedef struct {
    int32_t x, y;
} terapix_tile_info;

/* A pass. Tiles alternate between buffer sets 0 and 1, which the suffixes name. */
typedef struct {
    int32_t borderTop, borderBottom, borderLeft, borderRight; /* the margins that get spoilt */
    int32_t imagelet_width, imagelet_height;                  /* margins included */
    int32_t nbin;
    terapix_tile_info *in0, *in1;
    int32_t nbout;
    terapix_tile_info *out0, *out1;
    int32_t nbinstr;
    terapix_mcu_macrocode *instr0, *instr1;
} terapix_mcu_instr;

/* Asks for the accumulators of `height` PEs to be combined. */
typedef struct {
    int32_t xres, yres, width, height;
    int32_t macroid;                                         /* the entry that filled them */
    uint32_t imgwidth, imgheight, subimgwidth, subimgheight; /* never read */
    void *result; /* int32_t: the value, then x and y if the entry has coordinates */
} terapix_reduction;

#endif
