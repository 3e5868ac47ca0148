/* Runs the loops of `loops.h` on rows of any length. */

#include "loops.h"

/* Fewer pixels than a block go through copies that are a block long. */
static void run_short(const lib_loop *loop, int variant, char *out, lib_operands operands, size_t count)
{
    int32_t in[LIB_MOST_INPUTS][LIB_BLOCK], result[LIB_BLOCK];
    for (int at = 0; at < loop->inputs; at++) {
        __builtin_memset(in[at], 0, sizeof *in);
        operands.in[at] = __builtin_memcpy(in[at], operands.in[at], count * loop->in_bytes);
    }
    loop->variants[variant]((char *)result, &operands, 0, LIB_BLOCK);
    __builtin_memcpy(out, result, count * loop->out_bytes);
}

void freia_lib_run_loop(const lib_loop *loop, char *out, const lib_operands *operands, size_t count)
{
    /* Asking takes as long as a short row. */
    static int chosen = -1;
    int variant = rt_load(&chosen);
    if (variant < 0)
        rt_store(&chosen, variant = lib_has_wide_vectors());
    const size_t start = count - LIB_BLOCK;
    if (count % LIB_BLOCK == 0) {
        loop->variants[variant](out, operands, 0, count);
    } else if (count < LIB_BLOCK) {
        run_short(loop, variant, out, *operands, count);
    } else if (out != operands->in[0] && out != operands->in[1]) {
        /* Computing some pixels twice is cheaper than a scalar tail. */
        loop->variants[variant](out, operands, 0, count);
        loop->variants[variant](out + start * loop->out_bytes, operands, start, LIB_BLOCK);
    } else {
        /* In place, the last block is computed first and stored last. */
        int16_t last[LIB_BLOCK];
        loop->variants[variant]((char *)last, operands, start, LIB_BLOCK);
        loop->variants[variant](out, operands, 0, count);
        __builtin_memcpy(out + start * loop->out_bytes, last, LIB_BLOCK * loop->out_bytes);
    }
}

void freia_lib_prepare_division(int32_t constants[4], int32_t divisor)
{
    const uint32_t magnitude = (uint32_t)(divisor < 0 ? -divisor : divisor);
    int shift = 0;
    while ((uint32_t)1 << shift < magnitude)
        shift++;
    constants[0] = (int32_t)((((uint32_t)1 << (15 + shift)) + magnitude - 1) / magnitude);
    constants[1] = 0x10000 >> shift;
    constants[2] = -(divisor < 0);
    constants[3] = 0;
    /* A scale of 2^16 does not fit. But 2n(2^16 - 1) has the high half 2n - 1, which is then raised and halved. */
    if (magnitude == 1)
        constants[0] = 0xffff, constants[1] = 0x8000, constants[3] = 1;
}
