/* Lane operations on floats, which are held as their bits. No compiler may fuse a product with a sum, so
 * it goes through a barrier. Plain C and SSE2 need the maths library. */

#include <float.h>
#include <math.h>

#if defined(FR_PLAIN)
static inline FREIA_SPARE fr_plain_target float fr_float(int32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
#if defined(__clang__) && defined(__arm__) && !defined(FREIA_RT_NO_VECTORS)
    /* Clang would use the vectors of 32-bit ARM, which flush denormals to zero. */
    volatile float stored = value;
    value = stored;
#endif
    return value;
}

/* A volatile store drops any excess precision, and is the barrier where the compiler has no setting for that. */
static inline FREIA_SPARE fr_plain_target int32_t fr_bits(float value)
{
    int32_t bits;
#if FLT_EVAL_METHOD != 0 || !defined(__GNUC__)
    volatile float stored = value;
    value = stored;
#endif
    return memcpy(&bits, &value, sizeof bits), bits;
}

/* A sum with 2^23 has no fraction. Unlike lrintf, this is vectorised. */
static inline FREIA_SPARE fr_plain_target int32_t p_round_f32(int32_t bits)
{
    const int32_t shift = (bits & INT32_MAX) < 0x4b000000 ? (bits & INT32_MIN) | 0x4b000000 : 0;
    return (int32_t)(fr_float(fr_bits(fr_float(bits) + fr_float(shift))) - fr_float(shift));
}

#define p_to_f32(a) fr_bits((float)(a))
#define p_round_to_byte(a) p_round_f32(p_max_f32(a, 0))
#define p_truncate_f32(a) (int32_t)fr_float(a)
#define p_add_f32(a, b) fr_bits(fr_float(a) + fr_float(b))
#define p_sub_f32(a, b) fr_bits(fr_float(a) - fr_float(b))
#define p_mul_f32(a, b) fr_bits(fr_float(a) * fr_float(b))
#define p_div_f32(a, b) fr_bits(fr_float(a) / fr_float(b))
#define p_fma_f32(a, b, c) fr_bits(fmaf(fr_float(a), fr_float(b), fr_float(c)))
#define p_sqrt_f32(a) fr_bits(fr_float(a) < 0 ? NAN : sqrtf(fr_float(a))) /* leaves errno alone */
#define p_gt_f32(a, b) (0 - (fr_float(a) > fr_float(b)))
#define p_eq_f32(a, b) (0 - (fr_float(a) == fr_float(b)))
#define p_min_f32(a, b) (fr_float(a) < fr_float(b) ? (a) : (b))
#define p_max_f32(a, b) (fr_float(a) > fr_float(b) ? (a) : (b))
#endif

#if defined(FR_X86)
typedef float fr_sse2_f32 __attribute__((__vector_size__(16)));
typedef float fr_avx2_f32 __attribute__((__vector_size__(32)));
typedef float fr_avx512_f32 __attribute__((__vector_size__(64)));

static inline FREIA_SPARE __m128 fr_sse2_fma(__m128 a, __m128 b, __m128 c)
{
    for (int lane = 0; lane < 4; lane++)
        a[lane] = fmaf(a[lane], b[lane], c[lane]);
    return a;
}
#define fr_avx2_fma _mm256_fmadd_ps
#define fr_avx512_fma _mm512_fmadd_ps

#define V_F32 FR_ISA(as_floats)
#define v_to_f32(a) (v_vector)V_OP(cvtepi32_ps)(a)
#define v_round_f32(a) V_OP(cvtps_epi32)(V_F32(a))
#define v_round_to_byte v_round_f32
#define v_truncate_f32(a) V_OP(cvttps_epi32)(V_F32(a))
#define v_add_f32(a, b) V_IN(f32, a, +, b)
#define v_sub_f32(a, b) V_IN(f32, a, -, b)
#define v_mul_f32(a, b) v_barrier(V_IN(f32, a, *, b))
#define v_div_f32(a, b) V_IN(f32, a, /, b)
#define v_fma_f32(a, b, c) (v_vector)FR_ISA(fma)(V_F32(a), V_F32(b), V_F32(c))
#define v_sqrt_f32(a) (v_vector)V_OP(sqrt_ps)(V_F32(a))
#define v_gt_f32(a, b) V_IN(f32, a, >, b)
#define v_eq_f32(a, b) V_IN(f32, a, ==, b)
#define v_min_f32(a, b) (v_vector)V_OP(min_ps)(V_F32(a), V_F32(b))
#define v_max_f32(a, b) (v_vector)V_OP(max_ps)(V_F32(a), V_F32(b))

#elif defined(FR_NEON)
#if defined(__aarch64__)
#define v_round_f32(a) V_FROM(s32, vcvtnq_s32_f32(V_AS(f32, a)))
#define v_fma_f32(a, b, c) V_FROM(f32, vfmaq_f32(V_AS(f32, c), V_AS(f32, a), V_AS(f32, b)))
#define v_gt_f32(a, b) V_FROM(u32, vcgtq_f32(V_AS(f32, a), V_AS(f32, b)))
#define v_eq_f32(a, b) V_FROM(u32, vceqq_f32(V_AS(f32, a), V_AS(f32, b)))
#else
/* A sum with 2^23 has no fraction. A denormal rounds to 0, whether or not it is flushed. */
V_FUNCTION uint8x16_t v_round_f32(uint8x16_t a)
{
    const uint8x16_t large = v_splat_i32(0x4b000000), is_small = V_FROM(u32, vcaltq_f32(V_AS(f32, a), V_AS(f32, large)));
    const uint8x16_t shift = v_and(v_select(v_splat_i32(INT32_MIN), a, large), is_small);
    return V_FROM(s32, vcvtq_s32_f32(vsubq_f32(V_AS(f32, v_barrier(V_BINARY(vaddq, f32, a, shift))), V_AS(f32, shift))));
}

/* The barrier keeps Clang from making a vector of these again. */
V_FUNCTION uint8x16_t v_fma_f32(uint8x16_t a, uint8x16_t b, uint8x16_t c)
{
    float32x4_t sum = V_AS(f32, c);
    for (int lane = 0; lane < 4; lane++) {
        float own = fmaf(V_AS(f32, a)[lane], V_AS(f32, b)[lane], sum[lane]);
        __asm__("" : "+t"(own));
        sum[lane] = own;
    }
    return V_FROM(f32, sum);
}

/* Denormals compare as 0, so integers of the same order decide between those that seem equal. */
V_FUNCTION uint8x16_t v_key_f32(uint8x16_t a)
{
    return v_select(v_shr_i32(a, 31), v_sub_i32(v_splat_i32(INT32_MIN), a), a);
}
#define v_gt_f32(a, b) v_and(V_FROM(u32, vcgeq_f32(V_AS(f32, a), V_AS(f32, b))), v_gt_i32(v_key_f32(a), v_key_f32(b)))
#define v_eq_f32(a, b) v_and(V_FROM(u32, vceqq_f32(V_AS(f32, a), V_AS(f32, b))), v_eq_i32(v_key_f32(a), v_key_f32(b)))
#endif

#define v_to_f32(a) V_FROM(f32, V_FLOATS(a))
#define v_round_to_byte v_round_f32
#define v_truncate_f32(a) V_FROM(s32, vcvtq_s32_f32(V_AS(f32, a)))
#define v_add_f32(a, b) V_BINARY(v_exact_add, f32, a, b)
#define v_sub_f32(a, b) V_BINARY(v_exact_sub, f32, a, b)
#define v_mul_f32(a, b) v_barrier(V_BINARY(v_exact_mul, f32, a, b))
#define v_div_f32(a, b) V_BINARY(vdivq, f32, a, b)
#define v_sqrt_f32(a) V_FROM(f32, vsqrtq_f32(V_AS(f32, a)))
#define v_min_f32(a, b) v_select(v_gt_f32(b, a), a, b)
#define v_max_f32(a, b) v_select(v_gt_f32(a, b), a, b)
#endif
