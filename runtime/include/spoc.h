/* SPoC: a pipeline of stages through which two images stream. Arrays are by stage, then by side.
 * In a stage each side passes its `poc`, the muxes choose among both sides and the `alu`, and each
 * side passes its `th` and is measured. */
#ifndef SPOC_H
#define SPOC_H

#include "freia.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPOC_MAX_DEPTH 32

enum { SPOC_POC_NOP, SPOC_POC_ERODE, SPOC_POC_DILATE, SPOC_POC_CONV };
enum { SPOC_POC_8_CONNEX, SPOC_POC_6_CONNEX };
enum { SPOC_TH_NOP, SPOC_TH_BINARIZE, SPOC_TH_NO_BINARIZE };

/*          IN0      IN1
 * mux 0    poc 0    mux 2    gives side 0
 * mux 1    poc 0    alu
 * mux 2    alu      poc 1
 * mux 3    mux 1    poc 1    gives side 1 */
enum { SPOC_MUX_IN0, SPOC_MUX_IN1 };

/* Operands are named from left to right. ABSSUB is the absolute difference. */
enum {
    SPOC_ALU_NOP,
    SPOC_ALU_ADD_IN0_IN1, SPOC_ALU_ADD_IN0_CONST, SPOC_ALU_ADD_IN1_CONST,
    SPOC_ALU_ADDSAT_IN0_IN1, SPOC_ALU_ADDSAT_IN0_CONST, SPOC_ALU_ADDSAT_IN1_CONST,
    SPOC_ALU_ABSSUB_IN0_IN1, SPOC_ALU_ABSSUB_IN0_CONST, SPOC_ALU_ABSSUB_IN1_CONST,
    SPOC_ALU_MUL_IN0_IN1, SPOC_ALU_MUL_IN0_CONST, SPOC_ALU_MUL_IN1_CONST,
    SPOC_ALU_INF_IN0_IN1, SPOC_ALU_INF_IN0_CONST, SPOC_ALU_INF_IN1_CONST,
    SPOC_ALU_SUP_IN0_IN1, SPOC_ALU_SUP_IN0_CONST, SPOC_ALU_SUP_IN1_CONST,
    SPOC_ALU_AND_IN0_IN1, SPOC_ALU_AND_IN0_CONST, SPOC_ALU_AND_IN1_CONST,
    SPOC_ALU_OR_IN0_IN1, SPOC_ALU_OR_IN0_CONST, SPOC_ALU_OR_IN1_CONST,
    SPOC_ALU_XOR_IN0_IN1, SPOC_ALU_XOR_IN0_CONST, SPOC_ALU_XOR_IN1_CONST,
    SPOC_ALU_SUB_IN0_IN1, SPOC_ALU_SUB_IN0_CONST, SPOC_ALU_SUB_IN1_CONST, SPOC_ALU_SUB_IN1_IN0,
    SPOC_ALU_SUB_CONST_IN0, SPOC_ALU_SUB_CONST_IN1,
    SPOC_ALU_SUBSAT_IN0_IN1, SPOC_ALU_SUBSAT_IN0_CONST, SPOC_ALU_SUBSAT_IN1_CONST,
    SPOC_ALU_SUBSAT_IN1_IN0, SPOC_ALU_SUBSAT_CONST_IN0, SPOC_ALU_SUBSAT_CONST_IN1,
    SPOC_ALU_DIV_IN0_IN1, SPOC_ALU_DIV_IN0_CONST, SPOC_ALU_DIV_IN1_CONST, SPOC_ALU_DIV_IN1_IN0,
    SPOC_ALU_DIV_CONST_IN0, SPOC_ALU_DIV_CONST_IN1,
    SPOC_ALU_NOT_IN0, SPOC_ALU_NOT_IN1, SPOC_ALU_LOG2_IN0, SPOC_ALU_LOG2_IN1,
    /* The first input where the second equals the constant, else 0. */
    SPOC_ALU_REPLACE_IN0_IN1_CONST, SPOC_ALU_REPLACE_IN1_IN0_CONST,
    SPOC_ALU_COPY_CONST
};

typedef struct { int32_t op, grid; } spoc_poc_instr;
typedef struct { int32_t op; } spoc_unit_instr;

typedef struct {
    spoc_poc_instr poc[SPOC_MAX_DEPTH][2];
    spoc_unit_instr alu[SPOC_MAX_DEPTH][1];
    spoc_unit_instr mux[SPOC_MAX_DEPTH][4];
    spoc_unit_instr th[SPOC_MAX_DEPTH][2];
} spoc_instr;

typedef struct { int32_t kernel[9]; } spoc_poc_param;
typedef struct { int32_t constant; } spoc_alu_param;
typedef struct { int32_t boundmin, boundmax; } spoc_th_param; /* inclusive */

typedef struct {
    spoc_poc_param poc[SPOC_MAX_DEPTH][2];
    spoc_alu_param alu[SPOC_MAX_DEPTH][1];
    spoc_th_param th[SPOC_MAX_DEPTH][2];
} spoc_param;

/* All zeros where no image flows. */
typedef struct {
    int32_t minimum, maximum, volume;
    uint32_t min_coord_x, min_coord_y, max_coord_x, max_coord_y;
} spoc_measure;

typedef struct {
    spoc_measure measure[SPOC_MAX_DEPTH][2];
} spoc_reduction;

/* Makes every stage pass both sides through. Pixels have 16 bits, whatever `bpp` is. */
void spoc_init_pipe(spoc_instr *instr, spoc_param *param, int32_t bpp);

#ifdef __cplusplus
}
#endif

#endif
