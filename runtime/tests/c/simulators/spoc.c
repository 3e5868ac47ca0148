#include "spoc.h"

static spoc_instr si;
static spoc_param sp;

static void new_pipe(void)
{
    GARBLE(si), GARBLE(sp);
    spoc_init_pipe(&si, &sp, 16);
}

static freia_status stream(freia_data2d *out0, freia_data2d *out1, const freia_data2d *in0,
    const freia_data2d *in1)
{
    freia_op_param unused;
    GARBLE(unused);
    OK(freia_cg_write_microcode(PAYLOAD(si)) | freia_cg_write_dynamic_param(PAYLOAD(sp)));
    return freia_cg_template_process_2i_2o(&unused, out0, out1, in0, in1);
}

/* The ALU's result goes to each side in turn, and the other side passes through. */
static void alu_gives_wanted(int32_t op, int32_t constant)
{
    for (int side = 0; side < 2; side++) {
        new_pipe();
        si.alu[3][0].op = op, sp.alu[3][0].constant = constant;
        si.mux[3][side ? 1 : 0].op = SPOC_MUX_IN1, si.mux[3][side ? 3 : 2].op = SPOC_MUX_IN0;
        OK(stream(side ? other : got, side ? got : other, a, b));
        CHECK(same(got, wanted) && same(other, side ? a : b));
    }
}

static void spoc_alu(void)
{
#define EITHER(NAME, name) \
    freia_aipo_##name(wanted, a, b), alu_gives_wanted(SPOC_ALU_##NAME##_IN0_IN1, 0); \
    freia_aipo_##name##_const(wanted, a, -77), alu_gives_wanted(SPOC_ALU_##NAME##_IN0_CONST, -77); \
    freia_aipo_##name##_const(wanted, b, 900), alu_gives_wanted(SPOC_ALU_##NAME##_IN1_CONST, 900)
#define ORDERED(NAME, name) \
    EITHER(NAME, name); \
    freia_aipo_##name(wanted, b, a), alu_gives_wanted(SPOC_ALU_##NAME##_IN1_IN0, 0); \
    freia_aipo_const_##name(wanted, a, 9000), alu_gives_wanted(SPOC_ALU_##NAME##_CONST_IN0, 9000); \
    freia_aipo_const_##name(wanted, b, -500), alu_gives_wanted(SPOC_ALU_##NAME##_CONST_IN1, -500)
    EITHER(ADD, add); EITHER(ADDSAT, addsat); EITHER(ABSSUB, absdiff); EITHER(MUL, mul);
    EITHER(INF, inf); EITHER(SUP, sup); EITHER(AND, and); EITHER(OR, or); EITHER(XOR, xor);
    ORDERED(SUB, sub); ORDERED(SUBSAT, subsat); ORDERED(DIV, div);
    freia_aipo_not(wanted, a), alu_gives_wanted(SPOC_ALU_NOT_IN0, 0);
    freia_aipo_not(wanted, b), alu_gives_wanted(SPOC_ALU_NOT_IN1, 0);
    freia_aipo_log2(wanted, a), alu_gives_wanted(SPOC_ALU_LOG2_IN0, 0);
    freia_aipo_log2(wanted, b), alu_gives_wanted(SPOC_ALU_LOG2_IN1, 0);
    freia_aipo_set_constant(wanted, -3), alu_gives_wanted(SPOC_ALU_COPY_CONST, -3);
    freia_aipo_replace_const(wanted, b, a, 3), alu_gives_wanted(SPOC_ALU_REPLACE_IN0_IN1_CONST, 3);
    freia_aipo_replace_const(wanted, a, b, 3), alu_gives_wanted(SPOC_ALU_REPLACE_IN1_IN0_CONST, 3);
}

static void set_poc(int stage, int side, int32_t op, int32_t grid, const int32_t *kernel)
{
    si.poc[stage][side].op = op, si.poc[stage][side].grid = grid;
    memcpy(sp.poc[stage][side].kernel, kernel, sizeof sp.poc[stage][side].kernel);
}

static void measured(const spoc_measure *measure, const freia_data2d *image)
{
    spoc_measure library;
    freia_aipo_global_min_coord(image, &library.minimum, &library.min_coord_x, &library.min_coord_y);
    freia_aipo_global_max_coord(image, &library.maximum, &library.max_coord_x, &library.max_coord_y);
    freia_aipo_global_vol(image, &library.volume);
    CHECK(!memcmp(measure, &library, sizeof library));
}

static void spoc_units(void)
{
    spoc_reduction results;
    new_images(37, 11);
    spoc_alu();

    /* One image on both sides, each unit in its order, and a result over the input. */
    new_pipe();
    set_poc(0, 0, SPOC_POC_ERODE, SPOC_POC_8_CONNEX, lopsided);
    set_poc(7, 0, SPOC_POC_DILATE, SPOC_POC_6_CONNEX, freia_morpho_kernel_6c);
    set_poc(1, 1, SPOC_POC_CONV, SPOC_POC_8_CONNEX, weights);
    si.th[0][0].op = SPOC_TH_NO_BINARIZE, sp.th[0][0] = (spoc_th_param){-9000, 5};
    si.th[1][1].op = SPOC_TH_BINARIZE, sp.th[1][1] = (spoc_th_param){0, 3000};
    freia_aipo_copy(got, a);
    OK(stream(got, other, got, got) | freia_cg_read_reduction_results(PAYLOAD(results)));
    freia_aipo_erode_8c(wanted, a, lopsided), freia_aipo_threshold(wanted, wanted, -9000, 5, false);
    measured(&results.measure[0][0], wanted), measured(&results.measure[0][1], a);
    freia_aipo_dilate_6c(wanted, wanted, freia_morpho_kernel_6c);
    CHECK(same(got, wanted));
    freia_aipo_convolution(wanted, a, weights, 3, 3), freia_aipo_threshold(wanted, wanted, 0, 3000, true);
    CHECK(same(other, wanted));
    measured(&results.measure[7][1], wanted);

    /* Without outputs; without inputs; with 8 bits, which transfers convert. */
    new_pipe();
    OK(stream(NULL, NULL, NULL, b) | freia_cg_read_reduction_results(PAYLOAD(results)));
    measured(&results.measure[0][1], b);
    freia_data2d *narrow = noise(8, 37, 11);
    OK(stream(got, NULL, narrow, NULL));
    CHECK(same(got, narrow));
    si.alu[0][0].op = SPOC_ALU_COPY_CONST, sp.alu[0][0].constant = 0x1234;
    si.mux[0][0].op = SPOC_MUX_IN1, si.mux[0][2].op = SPOC_MUX_IN0;
    OK(stream(narrow, NULL, NULL, NULL));
    CHECK(freia_common_get(narrow, 36, 10) == 0x34);
}

static void spoc_counts(void)
{
    new_images(20, 10), new_pipe();
    OK(stream(got, NULL, a, b));
    OK(freia_sim_set(FREIA_SIM_SPOC_DEPTH, 32));
    set_poc(31, 0, SPOC_POC_ERODE, SPOC_POC_8_CONNEX, lopsided);
    OK(stream(got, NULL, a, NULL));
}

static void spoc_refusals(void)
{
    spoc_reduction results;
    new_images(5, 4);
    freia_aipo_copy(wanted, got);
    REFUSED(freia_cg_template_process_2i_2o(NULL, got, NULL, a, NULL));
    REFUSED(freia_cg_write_microcode(NULL));
    REFUSED(freia_sim_set(FREIA_SIM_SPOC_DEPTH, 33));
    REFUSED(freia_sim_set(-1, 1));
#define WITH(change) new_pipe(), change, REFUSED(stream(got, NULL, a, b))
    WITH(si.alu[8][0].op = SPOC_ALU_NOT_IN0);
    WITH(si.poc[1][0].op = 9);
    WITH(set_poc(1, 1, SPOC_POC_ERODE, 7, lopsided));
    WITH(si.alu[2][0].op = -1);
    WITH(si.mux[3][2].op = 2);
    WITH(si.th[4][1].op = 3);
    WITH((si.mux[0][0].op = SPOC_MUX_IN1, si.mux[0][2].op = SPOC_MUX_IN0));
#undef WITH
    new_pipe();
    REFUSED(stream(NULL, NULL, NULL, NULL));
    REFUSED(stream(got, NULL, noise(16, 4, 5), NULL));
    REFUSED(freia_cg_read_reduction_results(PAYLOAD(results)));
    REFUSED(freia_cg_read_reduction_results(PAYLOAD(si)));
    CHECK(same(got, wanted));
}
