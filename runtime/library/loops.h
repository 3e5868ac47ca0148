/* Loops over a row, which the compiler vectorises once for each instruction set that may be chosen at run time. */
#ifndef FREIA_LIBRARY_LOOPS_H
#define FREIA_LIBRARY_LOOPS_H

#include "../include/freia_isa.h"
#include "library.h"

#if FREIA_RT_BASELINE == FREIA_RT_SSE2 && !defined(__AVX2__) \
    && (FREIA_RT_COMPILES(FREIA_RT_AVX2) || FREIA_RT_COMPILES(FREIA_RT_AVX512))
#define LIB_WIDE __attribute__((__target__("avx2")))
#define lib_has_wide_vectors() FREIA_RT_ALLOWS(FREIA_RT_AVX2)
#elif FREIA_RT_BASELINE == FREIA_RT_PLAIN && FREIA_RT_COMPILES(FREIA_RT_NEON)
#define LIB_WIDE FREIA_RT_NEON_TARGET
#define lib_has_wide_vectors() FREIA_RT_ALLOWS(FREIA_RT_NEON)
#endif

/* A loop takes whole blocks of pixels, so that it has no scalar tail. A test sets the size itself. */
#if defined(LIB_BLOCK)
#elif defined(LIB_WIDE) || defined(__SSE2__) || defined(__ARM_NEON) || defined(__riscv_vector) || defined(__ALTIVEC__) \
    || defined(__ARM_FEATURE_MVE) || defined(__VX__) || defined(__loongarch_sx) || defined(__wasm_simd128__)
#define LIB_BLOCK 32
#else
#define LIB_BLOCK 1
#endif

/* `define(name, attributes, ...)` defines a function. The variants are those that `LIB_VARIANTS` lists. */
#if defined(LIB_WIDE)
#define LIB_DEFINE_VARIANTS(define, name, ...) define(name##_base, , __VA_ARGS__) define(name##_wide, LIB_WIDE, __VA_ARGS__)
#define LIB_VARIANTS(name) {name##_base, name##_wide}
enum { LIB_VARIANT_COUNT = 2 };
#else
#define LIB_DEFINE_VARIANTS(define, name, ...) define(name##_base, , __VA_ARGS__)
#define LIB_VARIANTS(name) {name##_base}
#define lib_has_wide_vectors() false
enum { LIB_VARIANT_COUNT = 1 };
#endif

/* An output is apart from each input, or else has exactly its pixels. */
#if LIB_BLOCK == 1
#define LIB_INDEPENDENT
#elif defined(__clang__)
#define LIB_INDEPENDENT _Pragma("clang loop vectorize(assume_safety) interleave_count(1)")
#else
#define LIB_INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { LIB_MOST_INPUTS = 9 };

typedef struct {
    const char *in[LIB_MOST_INPUTS];
    int32_t constants[4];
} lib_operands;

/* It reads from pixel `first` of each input, and writes from the start of `out`. */
typedef struct {
    void (*variants[LIB_VARIANT_COUNT])(char *out, const lib_operands *operands, size_t first, size_t count);
    uint8_t inputs, in_bytes, out_bytes;
} lib_loop;

/* `expression` gives a pixel of the output, from `OLD`, which is what it holds, `IN(0)` and so on, and `K(0)` and so on. */
#define OLD out[x]
#define IN(number) in_##number[x]
#define K(number) constant_##number
/* The compiler would otherwise fold the cast into the expression, and compute that in 32-bit lanes. */
#define LIB_CONSTANT(Constant, number) \
    Constant K(number) = (Constant)operands->constants[number]; \
    __asm__("" : "+r"(K(number)))
#define LIB_ROW(number) const Input *const in_##number __attribute__((__unused__)) = (const Input *)operands->in[number] + first
#define LIB_LOOP_FUNCTION(name, attributes, Out, In, Constant, expression) \
    attributes static void name(char *row, const lib_operands *operands, size_t first, size_t count) \
    { \
        typedef In Input __attribute__((__unused__)); \
        LIB_CONSTANT(Constant, 0); LIB_CONSTANT(Constant, 1); LIB_CONSTANT(Constant, 2); LIB_CONSTANT(Constant, 3); \
        LIB_ROW(0); LIB_ROW(1); LIB_ROW(2); LIB_ROW(3); LIB_ROW(4); LIB_ROW(5); LIB_ROW(6); LIB_ROW(7); LIB_ROW(8); \
        Out *const out = (Out *)row; \
        count &= -(size_t)LIB_BLOCK; \
        LIB_INDEPENDENT \
        for (size_t x = 0; x < count; x++) \
            out[x] = (Out)(expression); \
    }
#define LIB_LOOP(name, inputs, Out, In, Constant, expression) \
    LIB_DEFINE_VARIANTS(LIB_LOOP_FUNCTION, name, Out, In, Constant, expression) \
    static const lib_loop name = {LIB_VARIANTS(name), inputs, sizeof(In), sizeof(Out)};

/* A loop for each type of pixel, as an array that `pixel_bytes - 1` indexes. */
#define LIB_PIXEL_LOOPS(name, inputs, for_bytes, for_words) \
    LIB_LOOP(name##_u8, inputs, uint8_t, uint8_t, uint8_t, for_bytes) \
    LIB_LOOP(name##_i16, inputs, int16_t, int16_t, int16_t, for_words) \
    static const lib_loop *const name[2] = {&name##_u8, &name##_i16};
#define LIB_ALIKE_LOOPS(name, inputs, expression) LIB_PIXEL_LOOPS(name, inputs, expression, expression)

/* Runs a loop on any number of pixels. One that reads `OLD` needs whole blocks. */
LIB_HIDDEN void freia_lib_run_loop(const lib_loop *loop, char *out, const lib_operands *operands, size_t count);

/* The saturated sum and differences of 16-bit pixels, in 16 bits. */
LIB_INLINE int16_t lib_add_words(int16_t a, int16_t b)
{
    const int16_t low = (int16_t)(INT16_MIN - LIB_MIN(a, 0)), high = (int16_t)(INT16_MAX - LIB_MAX(a, 0));
    return (int16_t)(a + LIB_MIN(LIB_MAX(b, low), high));
}

LIB_INLINE int16_t lib_subtract_words(int16_t a, int16_t b)
{
    return (int16_t)~lib_add_words((int16_t)~a, b);
}

LIB_INLINE int16_t lib_word_distance(int16_t a, int16_t b)
{
    const int16_t difference = (int16_t)(LIB_MAX(a, b) - LIB_MIN(a, b));
    return (int16_t)((difference | difference >> 15) & INT16_MAX);
}

LIB_INLINE uint8_t lib_byte_distance(uint8_t a, uint8_t b)
{
    return (uint8_t)(LIB_MAX(a, b) - LIB_MIN(a, b));
}

/* Vector units cannot divide integers, so this multiplies by the rounded-up reciprocal (Granlund and Montgomery). A
 * magnitude has one bit to spare, which lets the multiplier fit. Neither operand is INT16_MIN. */
LIB_HIDDEN void freia_lib_prepare_division(int32_t constants[4], int32_t divisor);

/* The quotient as a byte. A second multiplication does the shift, which compilers would do in 32 bits. */
LIB_INLINE uint8_t lib_divide_16(int16_t dividend, uint16_t multiplier, uint16_t scale, uint16_t sign, uint16_t bias)
{
    const uint16_t doubled = (uint16_t)(2 * LIB_MAX((int16_t)((dividend ^ sign) - sign), 0));
    const uint16_t high = (uint16_t)((uint16_t)((uint32_t)doubled * multiplier >> 16) + bias);
    return (uint8_t)LIB_MIN((int16_t)((uint32_t)high * scale >> 16), UINT8_MAX);
}
#define LIB_DIVIDE_16(dividend) lib_divide_16(dividend, K(0), K(1), K(2), K(3))

/* Divides by `K(0)`, and saturates. The reciprocal is a little too large: enough to cover its rounding, and too little
 * to carry a quotient of 32-bit numbers to the next integer. */
#if LIB_BLOCK > 1
#define LIB_QUOTIENT_32(dividend) ((int32_t)((double)(dividend) * ((1 + 0x1p-40) / K(0))))
#else
#define LIB_QUOTIENT_32(dividend) ((int32_t)(dividend) / K(0))
#endif
#define LIB_DIVIDE_32(dividend, low, high) LIB_MIN(LIB_MAX(LIB_QUOTIENT_32(dividend), low), high)

/* Vector loops divide as floats, and the program must not be able to tell. This holds until the end of the block. */
#if LIB_BLOCK > 1
#define LIB_DEFAULT_FLOATS() \
    freia_rt_float_state floats __attribute__((__cleanup__(freia_rt_end_default_floats))); \
    freia_rt_begin_default_floats(&floats)
#else
#define LIB_DEFAULT_FLOATS() (void)0
#endif

#endif
