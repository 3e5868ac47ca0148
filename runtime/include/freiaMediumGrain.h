/* What the calls to an accelerator carry, and Terapix's calls outside tiling. */
#ifndef FREIA_MEDIUM_GRAIN_H
#define FREIA_MEDIUM_GRAIN_H

#include "freia.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A payload and its byte count. */
typedef struct {
    freia_ptr raw;
    int32_t size;
} freia_microcode;
typedef freia_microcode freia_dynamic_param;
typedef freia_microcode freia_op_param;
typedef freia_microcode freia_reduction_results;

/* Loads terapix_ucode_array. */
freia_status freia_mg_write_microcode(const freia_microcode *microcode);

/* Copies the block that a terapix_gram describes. */
freia_status freia_mg_write_dynamic_param(const freia_dynamic_param *block);

/* Runs one terapix_mcu_macrocode, and waits for it.
 * GRAM cell (0, 0) stands here for the block last written. */
freia_status freia_mg_work(const freia_op_param *macrocode);
freia_status freia_mg_end_work(void);

#ifdef __cplusplus
}
#endif

#endif
