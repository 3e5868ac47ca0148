/* Kalray MPPA: every compute cluster runs one list of commands on its tiles of the images.
 * A cluster's memory is divided into slots, each of which holds a tile of 16-bit pixels. */
#ifndef FREIA_MPPA_H
#define FREIA_MPPA_H

#include "freia.h"

#ifdef __cplusplus
extern "C" {
#endif

#define MPPA_MAX_COMMANDS 64
#define MPPA_MAX_SLOTS 254

enum { MPPA_CMD_GET_IO_TILE, MPPA_CMD_PUT_IO_TILE, MPPA_CMD_EXECUTE_KERNEL };

/* Each does what the freia_aipo_ call of its name does to 16-bit images. */
enum {
    /* Two inputs. */
    MPPA_KERNEL_ADD, MPPA_KERNEL_SUB, MPPA_KERNEL_MUL, MPPA_KERNEL_DIV, MPPA_KERNEL_ADDSAT,
    MPPA_KERNEL_SUBSAT, MPPA_KERNEL_ABSDIFF, MPPA_KERNEL_INF, MPPA_KERNEL_SUP, MPPA_KERNEL_AND,
    MPPA_KERNEL_OR, MPPA_KERNEL_XOR,
    /* One input and a constant. */
    MPPA_KERNEL_ADD_CONST, MPPA_KERNEL_SUB_CONST, MPPA_KERNEL_MUL_CONST, MPPA_KERNEL_DIV_CONST,
    MPPA_KERNEL_ADDSAT_CONST, MPPA_KERNEL_SUBSAT_CONST, MPPA_KERNEL_ABSDIFF_CONST,
    MPPA_KERNEL_INF_CONST, MPPA_KERNEL_SUP_CONST, MPPA_KERNEL_AND_CONST, MPPA_KERNEL_OR_CONST,
    MPPA_KERNEL_XOR_CONST, MPPA_KERNEL_CONST_SUB, MPPA_KERNEL_CONST_SUBSAT, MPPA_KERNEL_CONST_DIV,
    /* One input. */
    MPPA_KERNEL_COPY, MPPA_KERNEL_NOT, MPPA_KERNEL_LOG2,
    /* A constant. */
    MPPA_KERNEL_SET_CONSTANT,
    /* The mask, the image and a constant. */
    MPPA_KERNEL_REPLACE_CONST,
    /* One input, the low bound and the high bound. */
    MPPA_KERNEL_THRESHOLD, MPPA_KERNEL_THRESHOLD_BIN,
    /* One input and a mask from se2scal. Never in place. */
    MPPA_KERNEL_ERODE_8C, MPPA_KERNEL_DILATE_8C,
    /* One input and no output. */
    MPPA_KERNEL_GLOBAL_MIN, MPPA_KERNEL_GLOBAL_MAX, MPPA_KERNEL_GLOBAL_VOL,
    MPPA_KERNEL_GLOBAL_MIN_COORD, MPPA_KERNEL_GLOBAL_MAX_COORD
};

/* What an image's `mppa_ptr` points to. Its `pos` goes in `io_pos`. The simulator knows an image
 * by the address of its freia_data2d, so that address serves too, also for a copy of the struct or one
 * that the program has allocated. */
typedef struct {
    char pos[1];
} io_image_h;
#define MPPA_IO_POS(image) (image)

typedef struct {
    const void *io_pos; /* the image */
    int32_t cc_pos;     /* the slot */
} mppa_cc_com_t;

typedef struct {
    int32_t kernel;
    int32_t pos[3]; /* slots: the output, then the inputs */
    int32_t scalars[2];
    void *red_dst[2]; /* the int32_t result; for _COORD, also the uint32_t y * widthWa + x */
} mppa_cc_opr_t;

/* What a command does not use is never read. */
typedef struct {
    int32_t kind;
    mppa_cc_com_t com;
    mppa_cc_opr_t opr;
} mppa_cc_instr_t;

typedef struct {
    mppa_cc_instr_t instrs[MPPA_MAX_COMMANDS];
} mppa_cc_cmd_t;

/* A 3x3 kernel as a mask of 9 bits, with entry 0 in bit 8. */
int32_t se2scal(const int32_t *kernel);

/* The number of slots, 4 at first. Like errno, it is the calling thread's own. */
#define mppa_smem_slots (*freia_rt_mppa_slots())
int32_t *freia_rt_mppa_slots(void);

/* Runs the first `count` commands. Every load sees its image as it was before the call, and images
 * of 8 bits are converted on the way, as freia_aipo_cast does. */
freia_status mppa_compute(uint32_t count, const mppa_cc_cmd_t *list);

#ifdef __cplusplus
}
#endif

#endif
