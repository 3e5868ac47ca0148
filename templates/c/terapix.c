#include "freiaCommon.h"
#include "freiaMediumGrain.h"
#include "freiaCoarseGrain.h"
#include "terapix.h"
#include "terapix_ucode.h"

/* An operand. DMA is double-buffered: each of the two sets has its own IO imagelets, and they
 * share the temporaries. */
typedef struct {
    enum { TPX_UNUSED, TPX_IN_SET, TPX_SHARED, TPX_FIXED } kind;
    int32_t x, y, width, height;
} tpx_operand;
#define TPX_NONE {TPX_UNUSED, 0, 0, 0, 0}
#define TPX_IO(number) {TPX_IN_SET, number, 0, 0, 0}
#define TPX_TMP(number) {TPX_SHARED, number, 0, 0, 0}
#define TPX_ACC(address) {TPX_FIXED, address, 0, 0, 0}
#define TPX_GRAM(x, y, width, height) {TPX_FIXED, x, y, width, height}

typedef struct {
    int32_t entry;
    tpx_operand operand[3];
} tpx_step;

typedef struct {
    int32_t top, bottom, left, right; /* margins */
    int32_t pes, rows;                /* of an imagelet */
    int32_t buffers, nbin, nbout, nbsteps;
    int32_t in[9], out[9]; /* the buffer of each image */
} tpx_pass;

static inline freia_status tpx_start(void)
{
    freia_microcode microcode = {.raw = (freia_ptr)terapix_ucode_array, .size = TERAPIX_UCODE_SIZE_T};
    return freia_mg_write_microcode(&microcode);
}

static inline freia_status tpx_gram(int32_t x, int32_t y, int32_t width, int32_t height, int16_t *values)
{
    terapix_gram block = {.xoffset = x, .yoffset = y, .width = width, .height = height, .params = values};
    freia_dynamic_param param = {.raw = &block, .size = sizeof block};
    return freia_mg_write_dynamic_param(&param);
}

/* Fills cells of every PE. It goes through GRAM, so it comes before the parameters of a pass. */
static inline freia_status tpx_preset(int32_t pes, int32_t address, int32_t cells, int16_t value)
{
    terapix_mcu_macrocode fill = {
        .xmin1 = address, .iter1 = pes, .iter2 = cells, .addrStart = TERAPIX_UCODE_SET_CONST};
    freia_op_param param = {.raw = &fill, .size = sizeof fill};
    freia_status status = tpx_gram(0, 0, 1, 1, &value);
    status |= freia_mg_work(&param);
    return status | freia_mg_end_work();
}

/* How many tiles of `size` cover `length`. A side on the image's edge loses nothing. */
static inline int64_t tpx_tiles(int64_t length, int32_t size, int32_t margins)
{
    return length <= size ? 1 : (length - margins - 1) / (size - margins) + 1;
}

/* The rows of all the tiles of an image, margins included. */
static inline int64_t tpx_tile_rows(const freia_data2d *image, int32_t pes, int32_t margin_pes,
    int32_t rows, int32_t margin_rows)
{
    int64_t repeated = (tpx_tiles(image->heightWa, rows, margin_rows) - 1) * margin_rows;
    return tpx_tiles(image->widthWa, pes, margin_pes) * (image->heightWa + repeated);
}

/* The height that covers the image with as few tiles as the imagelets allow, all about as tall. */
static inline int32_t tpx_tile_height(const tpx_pass *pass, const freia_data2d *image)
{
    int32_t margins = pass->top + pass->bottom;
    int64_t tiles = tpx_tiles(image->heightWa, pass->rows, margins);
    return (int32_t)((image->heightWa + (tiles - 1) * margins - 1) / tiles + 1);
}

static inline int32_t tpx_address(const tpx_pass *pass, int set, tpx_operand operand)
{
    return operand.kind == TPX_IN_SET ? (set * pass->buffers + operand.x) * pass->rows
        : operand.kind == TPX_SHARED  ? (2 * pass->buffers + operand.x) * pass->rows
                                      : operand.x;
}

/* `image` has the outputs, then the inputs. */
static inline freia_status tpx_process(const tpx_pass *pass, const tpx_step *steps,
    const freia_data2d *const image[18])
{
    int32_t height = tpx_tile_height(pass, image[0]);
    terapix_mcu_macrocode code[2][pass->nbsteps];
    terapix_tile_info in[2][9], out[2][9];
    for (int set = 0; set < 2; set++) {
        for (int i = 0; i < 9; i++) {
            in[set][i] = (terapix_tile_info){.x = (set * pass->buffers + pass->in[i]) * pass->rows};
            out[set][i] = (terapix_tile_info){.x = (set * pass->buffers + pass->out[i]) * pass->rows};
        }
        for (int i = 0; i < pass->nbsteps; i++) {
            const tpx_operand *operand = steps[i].operand;
            int is_convolution = steps[i].entry == TERAPIX_UCODE_CONV;
            code[set][i] = (terapix_mcu_macrocode){
                .xmin1 = tpx_address(pass, set, operand[0]),
                .xmin2 = tpx_address(pass, set, operand[1]),
                .xmin3 = tpx_address(pass, set, operand[2]), .ymin3 = operand[2].y,
                .iter1 = pass->pes,
                .iter2 = steps[i].entry == TERAPIX_UCODE_SET_CONST_RAMREG ? 0 : height,
                .iter3 = is_convolution ? operand[2].width : 0,
                .iter4 = is_convolution ? operand[2].height : 0,
                .addrStart = steps[i].entry};
        }
    }
    terapix_mcu_instr instr = {
        .borderTop = pass->top, .borderBottom = pass->bottom,
        .borderLeft = pass->left, .borderRight = pass->right,
        .imagelet_width = pass->pes, .imagelet_height = height,
        .nbin = pass->nbin, .in0 = pass->nbin ? in[0] : NULL, .in1 = pass->nbin ? in[1] : NULL,
        .nbout = pass->nbout, .out0 = pass->nbout ? out[0] : NULL, .out1 = pass->nbout ? out[1] : NULL,
        .nbinstr = pass->nbsteps, .instr0 = code[0], .instr1 = code[1]};
    freia_op_param param = {.raw = &instr, .size = -1};
    return freia_cg_template_process(&param, image[0], image[1], image[2], image[3], image[4],
        image[5], image[6], image[7], image[8], image[9], image[10], image[11], image[12],
        image[13], image[14], image[15], image[16], image[17]);
}

/* Combines the accumulators of all PEs into a value and its position, as y << 32 | x.
 * Either pointer may be NULL. */
static inline freia_status tpx_result(const tpx_pass *pass, const freia_data2d *image, int32_t entry,
    int32_t address, int32_t *value, uint64_t *place)
{
    int32_t found[3] = {0, 0, 0};
    terapix_reduction request = {
        .xres = address, .width = place ? 5 : 1, .height = pass->pes, .macroid = entry,
        .imgwidth = image->widthWa, .imgheight = image->heightWa,
        .subimgwidth = pass->pes, .subimgheight = tpx_tile_height(pass, image), .result = found};
    freia_reduction_results results = {.raw = &request, .size = sizeof request};
    freia_status status = freia_cg_read_reduction_results(&results);
    if (value)
        *value = found[0];
    if (place)
        *place = (uint64_t)(uint32_t)found[2] << 32 | (uint32_t)found[1];
    return status;
}
