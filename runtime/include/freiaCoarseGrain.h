/* Passes of an accelerator over whole images. An output may overlap an input. Images of 8 bits
 * are converted on the way, as freia_aipo_cast does. */
#ifndef FREIA_COARSE_GRAIN_H
#define FREIA_COARSE_GRAIN_H

#include "freiaMediumGrain.h"
#include "terapix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* SPoC: load a spoc_instr, and a spoc_param. */
freia_status freia_cg_write_microcode(const freia_microcode *instr);
freia_status freia_cg_write_dynamic_param(const freia_dynamic_param *param);

/* SPoC: one pass, with images by side. A side without an image has NULL. */
freia_status freia_cg_template_process_2i_2o(freia_op_param *unused, freia_data2d *out0,
    freia_data2d *out1, const freia_data2d *in0, const freia_data2d *in1);

/* Fills a spoc_reduction, or answers a terapix_reduction. The payload's size says which. */
freia_status freia_cg_read_reduction_results(const freia_reduction_results *results);

/* freia_cg_template_process with its images in an array. Only for this header. */
freia_status freia_rt_terapix_process(const freia_op_param *instr,
    const freia_data2d *const *images);

/* Terapix: one pass of a terapix_mcu_instr. Its `nbout` outputs follow, then its `nbin` inputs. */
#if defined(__GNUC__)
static __inline__ __attribute__((__unused__))
#else
static inline
#endif
freia_status freia_cg_template_process(const freia_op_param *instr, ...)
{
    const freia_data2d *images[2 * 9] = {NULL};
    const terapix_mcu_instr *pass = instr ? (const terapix_mcu_instr *)instr->raw : NULL;
    if (pass && (uint32_t)pass->nbout <= 9 && (uint32_t)pass->nbin <= 9) {
        va_list rest;
        int32_t i;
        va_start(rest, instr);
        for (i = 0; i < pass->nbout + pass->nbin; i++)
            images[i] = va_arg(rest, const freia_data2d *);
        va_end(rest);
    }
    return freia_rt_terapix_process(instr, images);
}

#ifdef __cplusplus
}
#endif

#endif
