#include "freia_mppa.h"

static mppa_cc_cmd_t list;
static uint32_t listed;

static mppa_cc_instr_t *command(int32_t kind)
{
    mppa_cc_instr_t *instr = &list.instrs[listed++];
    GARBLE(*instr);
    instr->kind = kind;
    return instr;
}

static void move_tile(int32_t kind, int32_t slot, const freia_data2d *image)
{
    command(kind)->com = (mppa_cc_com_t){((io_image_h *)image->mppa_ptr)->pos, slot};
}
#define GET(slot, image) move_tile(MPPA_CMD_GET_IO_TILE, slot, image)
#define PUT(image, slot) move_tile(MPPA_CMD_PUT_IO_TILE, slot, image)

static mppa_cc_opr_t *execute(int32_t kernel, int32_t out, int32_t in0, int32_t in1, int32_t scalar)
{
    mppa_cc_opr_t *opr = &command(MPPA_CMD_EXECUTE_KERNEL)->opr;
    opr->kernel = kernel, opr->scalars[0] = scalar;
    opr->pos[0] = out, opr->pos[1] = in0, opr->pos[2] = in1;
    return opr;
}

static void reduce_slot(int32_t kernel, int32_t slot, int32_t *result)
{
    mppa_cc_opr_t *opr = execute(kernel, -1, slot, -1, 0);
    opr->red_dst[0] = result, opr->red_dst[1] = result + 1;
}

static freia_status compute(void)
{
    uint32_t count = listed;
    listed = 0;
    return mppa_compute(count, &list);
}

/* In place, on `a` and `b`. */
static void kernel_gives_wanted(int32_t kernel, int32_t first, int32_t second)
{
    GET(2, a), GET(0, b), execute(kernel, 2, 2, 0, first)->scalars[1] = second, PUT(got, 2);
    OK(compute());
    CHECK(same(got, wanted));
}

static void mppa_kernels(void)
{
    new_images(37, 21);
#define COMMUTING(NAME, name) \
    freia_aipo_##name(wanted, a, b), kernel_gives_wanted(MPPA_KERNEL_##NAME, 0, 0); \
    freia_aipo_##name##_const(wanted, a, -77), kernel_gives_wanted(MPPA_KERNEL_##NAME##_CONST, -77, 0)
#define REVERSIBLE(NAME, name) \
    COMMUTING(NAME, name); \
    freia_aipo_const_##name(wanted, a, 90000), kernel_gives_wanted(MPPA_KERNEL_CONST_##NAME, 90000, 0)
    COMMUTING(ADD, add); COMMUTING(ADDSAT, addsat); COMMUTING(ABSDIFF, absdiff); COMMUTING(MUL, mul); COMMUTING(INF, inf);
    COMMUTING(SUP, sup); COMMUTING(AND, and); COMMUTING(OR, or); COMMUTING(XOR, xor);
    REVERSIBLE(SUB, sub); REVERSIBLE(SUBSAT, subsat); REVERSIBLE(DIV, div);
    freia_aipo_copy(wanted, a), kernel_gives_wanted(MPPA_KERNEL_COPY, 0, 0);
    freia_aipo_not(wanted, a), kernel_gives_wanted(MPPA_KERNEL_NOT, 0, 0);
    freia_aipo_log2(wanted, a), kernel_gives_wanted(MPPA_KERNEL_LOG2, 0, 0);
    freia_aipo_set_constant(wanted, -3), kernel_gives_wanted(MPPA_KERNEL_SET_CONSTANT, -3, 0);
    freia_aipo_replace_const(wanted, a, b, 3), kernel_gives_wanted(MPPA_KERNEL_REPLACE_CONST, 3, 0);
    freia_aipo_threshold(wanted, a, 2, 900, false), kernel_gives_wanted(MPPA_KERNEL_THRESHOLD, 2, 900);
    freia_aipo_threshold(wanted, a, 2, 900, true), kernel_gives_wanted(MPPA_KERNEL_THRESHOLD_BIN, 2, 900);

    /* Transfers convert, and a link is an image of its own. */
    freia_data2d *narrow = noise(8, 40, 30), *link = freia_common_create_data_link(narrow);
    OK(freia_common_set_wa(link, 2, 3, 37, 21));
    GET(0, a), GET(1, link), PUT(link, 0), PUT(got, 1);
    freia_aipo_cast(wanted, link);
    OK(compute());
    CHECK(same(got, wanted));
    CHECK(freia_common_get(narrow, 2, 3) == (freia_common_get(a, 0, 0) & 255));
}

/* Halos of two rows above and one below, a store over the input, and ties across tiles. */
static void mppa_tiles(void)
{
    static const int32_t below[9] = {0, 0, 0, 0, 0, 0, 0, 0, 1};
    CHECK(se2scal(lopsided) == 0620 && se2scal(below) == 1);
    for (uint32_t height = 1; height < 40; height += height < 6 ? 1 : 11)
        for (int32_t rows = 4; rows < 50; rows *= 3) {
            int32_t least[2], most[2], sum, value;
            uint32_t x, y;
            new_images(9, height);
            OK(freia_sim_set(FREIA_SIM_MPPA_CLUSTERS, rows == 4 ? 16 : 2));
            OK(freia_sim_set(FREIA_SIM_MPPA_MEMORY, 2 * rows * 9 * 2));
            mppa_smem_slots = 2;
            freia_aipo_erode_8c(wanted, a, lopsided), freia_aipo_dilate_8c(wanted, wanted, lopsided);
            freia_aipo_dilate_8c(other, wanted, below), freia_aipo_and_const(other, other, 3);
            GET(0, a);
            execute(MPPA_KERNEL_ERODE_8C, 1, 0, -1, se2scal(lopsided));
            execute(MPPA_KERNEL_DILATE_8C, 0, 1, -1, se2scal(lopsided));
            PUT(a, 0);
            execute(MPPA_KERNEL_DILATE_8C, 1, 0, -1, se2scal(below));
            execute(MPPA_KERNEL_AND_CONST, 1, 1, -1, 3);
            reduce_slot(MPPA_KERNEL_GLOBAL_MIN_COORD, 1, least);
            reduce_slot(MPPA_KERNEL_GLOBAL_MAX_COORD, 1, most);
            reduce_slot(MPPA_KERNEL_GLOBAL_VOL, 1, &sum);
            OK(compute());
            CHECK(same(a, wanted));
            freia_aipo_global_min_coord(other, &value, &x, &y);
            CHECK(least[0] == value && (uint32_t)least[1] == y * 9 + x);
            freia_aipo_global_max_coord(other, &value, &x, &y);
            CHECK(most[0] == value && (uint32_t)most[1] == y * 9 + x);
            freia_aipo_global_vol(other, &value);
            CHECK(sum == value);
        }
}

static void mppa_counts(void)
{
    int32_t sum;
    new_images(20, 64);
    for (int small = 0; small < 2; small++) {
        GET(0, a), execute(MPPA_KERNEL_ERODE_8C, 1, 0, -1, 0777);
        reduce_slot(MPPA_KERNEL_GLOBAL_VOL, 1, &sum), PUT(got, 1);
        OK(compute());
        OK(freia_sim_set(FREIA_SIM_MPPA_CLUSTERS, 2) | freia_sim_set(FREIA_SIM_MPPA_MEMORY, 4 * 6 * 20 * 2));
    }
}

static void mppa_refusals(void)
{
    new_images(5, 4);
    freia_aipo_copy(wanted, got);
    REFUSED(mppa_compute(1, NULL));
    REFUSED(mppa_compute(MPPA_MAX_COMMANDS + 1, &list));
    REFUSED(compute());
#define AFTER_A_STORE(more) GET(0, a), PUT(got, 0), more, REFUSED(compute())
    AFTER_A_STORE(command(3));
    AFTER_A_STORE(GET(4, b));
    AFTER_A_STORE(GET(1, noise(16, 4, 5)));
    AFTER_A_STORE(PUT(other, 1));
    AFTER_A_STORE(execute(MPPA_KERNEL_GLOBAL_MAX_COORD + 1, 1, 0, 0, 0));
    AFTER_A_STORE(execute(MPPA_KERNEL_ADD, 0, 0, -1, 0));
    AFTER_A_STORE(execute(MPPA_KERNEL_ERODE_8C, 0, 0, 0, 0777));
    AFTER_A_STORE(execute(MPPA_KERNEL_ERODE_8C, 1, 0, 0, 01000));
    AFTER_A_STORE(execute(MPPA_KERNEL_GLOBAL_VOL, 0, 0, 0, 0)->red_dst[0] = NULL);
    OK(freia_sim_set(FREIA_SIM_MPPA_MEMORY, 4 * 2 * 5 * 2));
    AFTER_A_STORE((execute(MPPA_KERNEL_ERODE_8C, 1, 0, 0, 0777), PUT(other, 1)));
    AFTER_A_STORE(mppa_smem_slots = MPPA_MAX_SLOTS + 1);
    CHECK(same(got, wanted));
}
