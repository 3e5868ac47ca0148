/* A weighted mean of three channels of bytes, whose weights add up to 1 << bits.
 *
 * `luma` takes the channels. It makes two sums of 16 bits, by the high bytes of the weights and by the low ones.
 * `luma_of_quads` is for wide vectors. It takes the four `quads` of the samples, which give four pixels to each
 * 16 bytes, and the factors of the weights that `Luma::factors` describes. */

#if defined(FR_X86)
#define V_TIMES(a, digit, half) v_mul_i16(v_local_widen_u8(a, half), v_splat_i16(digit))
#define V_DIGITS(a, b, c, first, second, third, half) \
    v_add_i16(v_add_i16(V_TIMES(a, first, half), V_TIMES(b, second, half)), V_TIMES(c, third, half))
#define V_LUMA(a, b, c, first, second, third, bits, half) \
    v_rounding_shr_i16(v_add_i16(V_DIGITS(a, b, c, first >> 8, second >> 8, third >> 8, half), \
        v_shr_u16(V_DIGITS(a, b, c, first & 255, second & 255, third & 255, half), 8)), bits - 8)
#define v_luma(...) v_local_narrow_i16(V_LUMA(__VA_ARGS__, 0), V_LUMA(__VA_ARGS__, 1))

/* The last quad of three channels is loaded early, so that it ends with the pixels. */
#define V_IS_EARLY(channels, n) (channels == 3 && n == 3)
#define V_PICKS(bytes, channels, picks, early) (v_vector)(bytes / 4 * channels + (FR_ISA(u8))v_splat_i32(picks) + (early))
#define V_AVX2_QUAD(p, channels, n, half) V_PIECE((p) + 4 * channels * n - 4 * V_IS_EARLY(channels, n), channels * half)
#define fr_avx2_quads(...) fr_avx2_join(V_AVX2_QUAD(__VA_ARGS__, 0), V_AVX2_QUAD(__VA_ARGS__, 1))
#define fr_avx2_pick(a, channels, picks, n) \
    _mm256_shuffle_epi8(a, V_PICKS(V_BYTES_16, channels, picks, 4 * V_IS_EARLY(channels, n)))
#define fr_avx2_quads_in_order(a) (a)
#define fr_avx512_quads(p, channels, n) v_load((p) + 16 * channels * n - 16 * V_IS_EARLY(channels, n))
#define fr_avx512_pick(a, channels, picks, n) \
    _mm512_permutexvar_epi8(V_PICKS(V_BYTES_64, channels, picks, 16 * V_IS_EARLY(channels, n)), a)
#define fr_avx512_quads_in_order fr_avx512_after_quarters

#define v_quads FR_ISA(quads)
/* One bit is left for the rounding, which is an average with 0. */
#define V_TWICE_LUMA(a, n, channels, picks, bytes, halves, bits) \
    v_shr_i32(v_dot_neighbours(V_OP(maddubs_epi16)(FR_ISA(pick)(a, channels, picks, n), v_splat_i32(bytes)), \
        v_splat_i32(halves)), bits - 1)
#define V_LUMA_OF_TWO(a, b, n, ...) \
    V_OP(avg_epu16)(v_local_narrow_i32(V_TWICE_LUMA(a, n, __VA_ARGS__), V_TWICE_LUMA(b, (n + 1), __VA_ARGS__)), v_splat_i16(0))
#define v_luma_of_quads(a, b, c, d, ...) \
    FR_ISA(quads_in_order)(v_local_narrow_i16(V_LUMA_OF_TWO(a, b, 0, __VA_ARGS__), V_LUMA_OF_TWO(c, d, 2, __VA_ARGS__)))

#elif defined(FR_NEON)
#define V_DIGITS_0(a, b, c, first, second, third) \
    vmlal_u8(vmlal_u8(vmull_u8(vget_low_u8(a), vdup_n_u8(first)), vget_low_u8(b), vdup_n_u8(second)), vget_low_u8(c), vdup_n_u8(third))
#define V_DIGITS_1(a, b, c, first, second, third) \
    vmlal_high_u8(vmlal_high_u8(vmull_high_u8(a, vdupq_n_u8(first)), b, vdupq_n_u8(second)), c, vdupq_n_u8(third))
#define V_LUMA(a, b, c, first, second, third, half) \
    vsraq_n_u16(V_DIGITS_##half(a, b, c, first >> 8, second >> 8, third >> 8), \
        V_DIGITS_##half(a, b, c, first & 255, second & 255, third & 255), 8)
#define v_luma(a, b, c, first, second, third, bits) \
    vrshrn_high_n_u16(vrshrn_n_u16(V_LUMA(a, b, c, first, second, third, 0), bits - 8), \
        V_LUMA(a, b, c, first, second, third, 1), bits - 8)
#endif

#if defined(FR_PLAIN)
#define P_DIGITS(a, b, c, first, second, third) (uint16_t)((a) * (first) + (b) * (second) + (c) * (third))
#define p_luma(a, b, c, first, second, third, bits) \
    ((uint16_t)(P_DIGITS(a, b, c, first >> 8, second >> 8, third >> 8) + (1 << (bits - 9)) \
        + (P_DIGITS(a, b, c, first & 255, second & 255, third & 255) >> 8)) >> (bits - 8))
#endif
