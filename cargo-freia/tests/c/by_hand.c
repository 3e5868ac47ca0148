/* Loads a program of 12 stages into SPoC, calls the library, and only then runs that program. */
#include "freia.h"
#include "freiaCoarseGrain.h"
#include "freiaMediumGrain.h"
#include "freia_simulator.h"
#include "spoc.h"

static void halve(freia_data2d *im)
{
    freia_aipo_div_const(im, im, 2);
}

static void (*volatile region)(freia_data2d *) = halve;

int main(void)
{
    freia_data2d *one = freia_common_create_data(16, 4, 4), *other = freia_common_create_data(16, 4, 4);
    static spoc_instr instr;
    static spoc_param param;
    freia_microcode microcode = {&instr, sizeof instr};
    freia_dynamic_param dynamic = {&param, sizeof param};
    freia_status status = freia_sim_set(FREIA_SIM_SPOC_DEPTH, 12);
    freia_common_set(one, 0, 0, 100);
    freia_common_set(other, 0, 0, 100);

    spoc_init_pipe(&instr, &param, 16);
    instr.alu[11][0].op = SPOC_ALU_ADD_IN0_CONST;
    param.alu[11][0].constant = 7;
    instr.mux[11][0].op = SPOC_MUX_IN1;
    instr.mux[11][2].op = SPOC_MUX_IN0;
    status |= freia_cg_write_microcode(&microcode);
    status |= freia_cg_write_dynamic_param(&dynamic);
    region(one);
    status |= freia_cg_template_process_2i_2o(NULL, other, NULL, other, NULL);
    printf("%d %d\n", freia_common_get(one, 0, 0), freia_common_get(other, 0, 0));
    return status != FREIA_OK;
}
