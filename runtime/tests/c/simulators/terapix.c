/* As in PIPS's helpers, whatever an entry does not use is left unset. */
#include "terapix.h"
#include "terapix_ucode.h"

/* Imagelets. The first two have a twin in set 1. */
enum { UNUSED = -1, ROWS = 16, IO0 = 0, IO1 = ROWS, TWIN = 2 * ROWS, TEMPORARY = 4 * ROWS };

static terapix_mcu_macrocode code[2][8];
static terapix_tile_info inputs[2][2], outputs[2][1];
static terapix_mcu_instr pass;
static int32_t next_cell;

static void load_microcode(void)
{
    OK(freia_mg_write_microcode(&(freia_microcode){terapix_ucode_array, TERAPIX_UCODE_SIZE_T}));
}

/* Inputs arrive in IO0 and IO1, and the output leaves from IO0. */
static void new_pass(int32_t in, int32_t out)
{
    GARBLE(code);
    next_cell = 0;
    for (int set = 0; set < 2; set++) {
        outputs[set][0] = inputs[set][0] = (terapix_tile_info){IO0 + set * TWIN, 0};
        inputs[set][1] = (terapix_tile_info){IO1 + set * TWIN, 0};
    }
    pass = (terapix_mcu_instr){.imagelet_width = TERAPIX_PE_NUMBER, .imagelet_height = ROWS,
        .nbin = in, .in0 = in ? inputs[0] : NULL, .in1 = in ? inputs[1] : NULL,
        .nbout = out, .out0 = out ? outputs[0] : NULL, .out1 = out ? outputs[1] : NULL,
        .instr0 = code[0], .instr1 = code[1]};
}

static void entry(int32_t address, int32_t first, int32_t second, int32_t third)
{
    for (int set = 0; set < 2; set++) {
        terapix_mcu_macrocode *it = &code[set][pass.nbinstr];
#define OPERAND(number, at) \
    if (at != UNUSED) \
        it->xmin##number = at + (at < TWIN ? set * TWIN : 0), it->ymin##number = 0
        OPERAND(1, first);
        OPERAND(2, second);
        OPERAND(3, third);
        it->iter1 = TERAPIX_PE_NUMBER, it->addrStart = address;
        it->iter2 = address == TERAPIX_UCODE_SET_CONST_RAMREG ? 0 : ROWS;
    }
    pass.nbinstr++;
}

/* Writes a block to fresh cells of GRAM, and returns its column. */
static int32_t to_gram(const int32_t *values, int32_t width, int32_t height)
{
    int16_t narrow[15];
    for (int i = 0; i < width * height; i++)
        narrow[i] = (int16_t)values[i];
    terapix_gram block = {next_cell, 0, width, height, narrow};
    OK(freia_mg_write_dynamic_param(PAYLOAD(block)));
    GARBLE(narrow);
    return (next_cell += width) - width;
}

static void with_block(int32_t address, int32_t first, int32_t second, const int32_t *values,
    int32_t width, int32_t height)
{
    int32_t column = to_gram(values, width, height);
    entry(address, first, second, UNUSED);
    for (int set = 0; set < 2; set++) {
        terapix_mcu_macrocode *it = &code[set][pass.nbinstr - 1];
        it->xmin3 = column, it->ymin3 = 0;
        if (address == TERAPIX_UCODE_CONV)
            it->iter3 = width, it->iter4 = height;
    }
}

static void margins(int32_t top, int32_t bottom, int32_t left, int32_t right)
{
    pass.borderTop = top, pass.borderBottom = bottom, pass.borderLeft = left, pass.borderRight = right;
}

#define PROCESS(...) freia_cg_template_process(&(freia_op_param){&pass, -1}, __VA_ARGS__)

static void gives_wanted(void)
{
    OK(PROCESS(got, a, b));
    CHECK(same(got, wanted));
    new_pass(2, 1);
}

static void terapix_entries(void)
{
    load_microcode(), new_images(140, 35), new_pass(2, 1);
#define CONSTANT(NAME, name, value) \
    freia_aipo_##name(wanted, b, value); \
    with_block(TERAPIX_UCODE_##NAME, IO1, IO0, (int32_t[]){value}, 1, 1), gives_wanted()
#define BOTH(IMAGES, NAME, name) \
    freia_aipo_##name(wanted, a, b), entry(TERAPIX_UCODE_##IMAGES, IO0, IO1, IO0), gives_wanted(); \
    CONSTANT(NAME##_CONST, name##_const, -77)
    BOTH(ADD3, ADD, add); BOTH(SUB3, SUB, sub); BOTH(MUL3, MUL, mul); BOTH(DIV3, DIV, div);
    BOTH(ABS_DIFF3, ABSDIFF, absdiff); BOTH(INF3, INF, inf); BOTH(SUP3, SUP, sup);
    BOTH(AND3, AND, and); BOTH(OR3, OR, or); BOTH(XOR3, XOR, xor);
    BOTH(ADDSAT, ADDSAT, addsat); BOTH(SUBSAT, SUBSAT, subsat);
    CONSTANT(CONST_SUB, const_sub, 9000); CONSTANT(CONST_SUBSAT, const_subsat, 9000);
    CONSTANT(CONST_DIV, const_div, 9000);
    freia_aipo_copy(wanted, b), entry(TERAPIX_UCODE_COPY, IO1, IO0, UNUSED), gives_wanted();
    freia_aipo_not(wanted, a), entry(TERAPIX_UCODE_NOT, IO0, IO0, UNUSED), gives_wanted();
    freia_aipo_log2(wanted, a), entry(TERAPIX_UCODE_LOG2, IO0, IO0, UNUSED), gives_wanted();
    for (int32_t binarise = 0; binarise < 2; binarise++) {
        freia_aipo_threshold(wanted, a, 2, 9000, binarise);
        with_block(TERAPIX_UCODE_THRESHOLD, IO0, IO0, (int32_t[]){2, 9000, binarise}, 3, 1);
        gives_wanted();
    }
    freia_aipo_replace_const(wanted, b, a, 3);
    with_block(TERAPIX_UCODE_SET_CONST_RAMREG, UNUSED, UNUSED, (int32_t[]){3}, 1, 1);
    entry(TERAPIX_UCODE_CONV_REPLACE_EQ_CONST, IO0, IO1, IO0), gives_wanted();
    freia_aipo_convolution(wanted, b, weights, 5, 3), margins(1, 1, 2, 2);
    with_block(TERAPIX_UCODE_CONV, IO1, IO0, weights, 5, 3), gives_wanted();
    freia_aipo_set_constant(wanted, -3), new_pass(0, 1);
    with_block(TERAPIX_UCODE_SET_CONST, IO0, UNUSED, (int32_t[]){-3}, 1, 1), gives_wanted();
}

/* With PIPS's defect: the value goes to a fresh cell, and the macrocode names cell (0, 0). */
static void preset(int32_t address, int32_t cells, int32_t value)
{
    terapix_mcu_macrocode it;
    GARBLE(it);
    to_gram(&value, 1, 1);
    it.xmin1 = address, it.ymin1 = it.xmin3 = it.ymin3 = 0;
    it.iter1 = TERAPIX_PE_NUMBER, it.iter2 = cells, it.addrStart = TERAPIX_UCODE_SET_CONST;
    OK(freia_mg_work(PAYLOAD(it)) | freia_mg_end_work());
}

static freia_status read_back(int32_t macroid, int32_t address, int32_t *result)
{
    terapix_reduction it;
    GARBLE(it);
    it.xres = address, it.yres = 0, it.height = TERAPIX_PE_NUMBER, it.macroid = macroid, it.result = result;
    return freia_cg_read_reduction_results(PAYLOAD(it));
}

/* Two steps that spoil the top and the left. */
static void lopsided_opening(void)
{
    new_pass(1, 1), margins(2, 0, 2, 0);
    with_block(TERAPIX_UCODE_ERODE_3_3, IO0, TEMPORARY, lopsided, 3, 3);
    with_block(TERAPIX_UCODE_DILATE_3_3, TEMPORARY, IO0, lopsided, 3, 3);
}

static void terapix_tiles(void)
{
    static const uint32_t sizes[][2] = {{1, 1}, {128, 16}, {129, 17}, {254, 30}, {300, 45}};
    static const struct { int32_t entry, first, cells; } reductions[] = {
        {TERAPIX_UCODE_GLOBAL_MIN, INT16_MAX, 1}, {TERAPIX_UCODE_GLOBAL_MAX, INT16_MIN, 1},
        {TERAPIX_UCODE_GLOBAL_VOL, 0, 2}, {TERAPIX_UCODE_GLOBAL_MIN_COORD, INT16_MAX, 5},
        {TERAPIX_UCODE_GLOBAL_MAX_COORD, INT16_MIN, 5}};
    load_microcode();
    for (int size = 0; size < COUNT(sizes); size++) {
        int32_t found[5][3] = {{0}}, library[5][3] = {{0}};
        new_images(sizes[size][0], sizes[size][1]), lopsided_opening();
        for (int i = 0; i < 5; i++) {
            preset(999 + 5 * i, 1, reductions[i].first);
            if (reductions[i].cells > 1)
                preset(1000 + 5 * i, reductions[i].cells - 1, 0);
            entry(reductions[i].entry, IO0, 999 + 5 * i, UNUSED);
        }
        freia_aipo_copy(got, a);
        OK(PROCESS(got, got));
        freia_aipo_erode_8c(wanted, a, lopsided), freia_aipo_dilate_8c(wanted, wanted, lopsided);
        CHECK(same(got, wanted));
        for (int i = 0; i < 5; i++)
            OK(read_back(reductions[i].entry, 999 + 5 * i, found[i]));
        freia_aipo_global_min(wanted, library[0]), freia_aipo_global_max(wanted, library[1]);
        freia_aipo_global_vol(wanted, library[2]);
        freia_aipo_global_min_coord(wanted, library[3], (uint32_t *)library[3] + 1, (uint32_t *)library[3] + 2);
        freia_aipo_global_max_coord(wanted, library[4], (uint32_t *)library[4] + 1, (uint32_t *)library[4] + 2);
        CHECK(!memcmp(found, library, sizeof found));
    }

    /* Margins that are too narrow, as PIPS gives for deep reductions, show at the seams. */
    lopsided_opening(), margins(1, 0, 2, 0);
    OK(PROCESS(got, a));
    CHECK(!same(got, wanted));
    lopsided_opening(), margins(2, 0, 1, 0);
    OK(PROCESS(got, a));
    CHECK(!same(got, wanted));
}

static void terapix_counts(void)
{
    load_microcode(), new_images(200, 20), lopsided_opening();
    OK(PROCESS(got, a));
    OK(freia_sim_set(FREIA_SIM_TERAPIX_FULL_DUPLEX, 1));
    outputs[0][0].x = IO1, outputs[1][0].x = IO1 + TWIN;
    entry(TERAPIX_UCODE_COPY, IO0, IO1, UNUSED);
    OK(PROCESS(got, a));
    preset(1000, 4, 0);
}

static void terapix_refusals(void)
{
    int32_t result[3];
    new_images(130, 20), new_pass(2, 1);
    freia_aipo_copy(wanted, got);
    REFUSED(PROCESS(got, a, b));
    REFUSED(freia_mg_write_microcode(PAYLOAD(result)));
    load_microcode();
#define WITH(...) lopsided_opening(), __VA_ARGS__, REFUSED(PROCESS(got, a, b))
    WITH(code[0][0].xmin2 = IO0 + ROWS - 1);
    WITH(code[1][1].xmin1 = 1009);
    WITH(code[0][1].ymin1 = 1);
    WITH(code[0][0].iter1 = 129);
    WITH(code[0][0].xmin3 = 62);
    WITH(code[0][0].addrStart = 99);
    WITH(with_block(TERAPIX_UCODE_CONV, IO0, TEMPORARY, weights, 2, 3));
    WITH(entry(TERAPIX_UCODE_CONV_REPLACE_EQ_CONST, IO0, IO0, IO0));
    WITH(margins(8, 8, 0, 0));
    WITH(margins(0, 0, -1, 0));
    WITH(pass.nbin = 10);
    WITH(pass.nbinstr = -1);
    WITH(pass.instr1 = NULL);
    WITH(pass.nbin = 2, inputs[0][1].x = 1);
    WITH(code[1][1].xmin2 = IO0);
    /* PIPS's final copy in set 1 that reads set 0's buffer. */
    WITH(entry(TERAPIX_UCODE_COPY, IO0, IO0, UNUSED), code[1][2].xmin1 = IO0);
    WITH(freia_sim_set(FREIA_SIM_TERAPIX_FULL_DUPLEX, 1));
    WITH(freia_sim_set(FREIA_SIM_TERAPIX_MEMORY, 70));
#undef WITH
    REFUSED(PROCESS(got, noise(16, 20, 130)));
    REFUSED(read_back(TERAPIX_UCODE_COPY, 0, result));
    REFUSED(read_back(TERAPIX_UCODE_GLOBAL_MIN_COORD, 66, result));
    terapix_gram block = {0, 32, 1, 1, (int16_t[]){0}};
    REFUSED(freia_mg_write_dynamic_param(PAYLOAD(block)));
    CHECK(same(got, wanted));
}
