#include "freiaCommon.h"
#include "freiaMediumGrain.h"
#include "freiaCoarseGrain.h"
#include "spoc.h"

typedef struct {
    spoc_instr instr;
    spoc_param param;
    spoc_reduction found;
} pipeline;

/* Where a side's threshold takes its image from. */
enum { FROM_POC0, FROM_ALU, FROM_POC1 };

static inline void pipe_route(pipeline *p, int stage, int side0, int side1)
{
    p->instr.mux[stage][0].op = side0 == FROM_POC0 ? SPOC_MUX_IN0 : SPOC_MUX_IN1;
    p->instr.mux[stage][2].op = side0 == FROM_ALU ? SPOC_MUX_IN0 : SPOC_MUX_IN1;
    p->instr.mux[stage][1].op = side1 == FROM_ALU ? SPOC_MUX_IN1 : SPOC_MUX_IN0;
    p->instr.mux[stage][3].op = side1 == FROM_POC1 ? SPOC_MUX_IN1 : SPOC_MUX_IN0;
}

/* Every stage passes both sides through. */
static inline void pipe_clear(pipeline *p, int depth)
{
    spoc_init_pipe(&p->instr, &p->param, 16);
    while (depth--)
        pipe_route(p, depth, FROM_POC0, FROM_POC1);
}

static inline void pipe_poc(pipeline *p, int stage, int side, int op, int grid,
    const int32_t kernel[9])
{
    int i;
    p->instr.poc[stage][side].op = op;
    p->instr.poc[stage][side].grid = grid;
    for (i = 0; i < 9; i++)
        p->param.poc[stage][side].kernel[i] = kernel[i];
}

static inline void pipe_alu(pipeline *p, int stage, int op, int32_t constant)
{
    p->instr.alu[stage][0].op = op;
    p->param.alu[stage][0].constant = constant;
}

static inline void pipe_threshold(pipeline *p, int stage, int side, int32_t low, int32_t high,
    bool binarize)
{
    p->instr.th[stage][side].op = binarize ? SPOC_TH_BINARIZE : SPOC_TH_NO_BINARIZE;
    p->param.th[stage][side].boundmin = low;
    p->param.th[stage][side].boundmax = high;
}

static inline freia_status pipe_run(pipeline *p, freia_data2d *out0, freia_data2d *out1,
    const freia_data2d *in0, const freia_data2d *in1)
{
    freia_microcode microcode;
    freia_dynamic_param dynamic;
    freia_op_param unused;
    freia_status status;
    microcode.raw = &p->instr;
    microcode.size = sizeof p->instr;
    dynamic.raw = &p->param;
    dynamic.size = sizeof p->param;
    unused.raw = NULL;
    unused.size = 0;
    status = freia_cg_write_microcode(&microcode);
    status |= freia_cg_write_dynamic_param(&dynamic);
    return status ? status : freia_cg_template_process_2i_2o(&unused, out0, out1, in0, in1);
}

static inline freia_status pipe_measure(pipeline *p)
{
    freia_reduction_results results;
    results.raw = &p->found;
    results.size = sizeof p->found;
    return freia_cg_read_reduction_results(&results);
}

static inline uint64_t pipe_position(uint32_t x, uint32_t y)
{
    return (uint64_t)y << 32 | x;
}
