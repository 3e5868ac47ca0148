/* Lane operations for x86-64, written once for all widths. The code that uses them defines
 * FR_ISA(name) as fr_sse2_##name, fr_avx2_##name or fr_avx512_##name. */

#include <immintrin.h>

/* The commonest operations use operators on these types: an intrinsic takes far longer to compile. */
#define V_TYPES(isa, bytes) \
    typedef uint##bytes##_t isa##_bits __attribute__((__aligned__(1), __may_alias__)); \
    typedef long long isa##_loose __attribute__((__vector_size__(bytes), __aligned__(1), __may_alias__)); \
    typedef uint8_t isa##_u8 __attribute__((__vector_size__(bytes))); \
    typedef uint16_t isa##_u16 __attribute__((__vector_size__(bytes))); \
    typedef uint32_t isa##_u32 __attribute__((__vector_size__(bytes))); \
    typedef int32_t isa##_i32 __attribute__((__vector_size__(bytes))); \
    typedef uint64_t isa##_u64 __attribute__((__vector_size__(bytes)));
V_TYPES(fr_sse2, 16)
V_TYPES(fr_avx2, 32)
V_TYPES(fr_avx512, 64)

#define fr_sse2_target
#define fr_sse2_vector __m128i
#define fr_sse2_op(name) _mm_##name
#define fr_sse2_whole(name) _mm_##name##_si128
#define fr_sse2_as_floats _mm_castsi128_ps
#define fr_sse2_compare(name, bits, a, b) _mm_##name##_epi##bits(a, b)
#define fr_sse2_ge_u8 V_GE_U8
#define fr_sse2_slide(low, high, bytes) v_or(_mm_srli_si128(low, bytes), _mm_slli_si128(high, 16 - (bytes)))
#define fr_sse2_local_slide fr_sse2_slide
#define fr_sse2_join_halves V_JOIN_HALVES
#define fr_sse2_odd_halves V_ODD_HALVES
#define fr_sse2_rounding_mulhi(a, b) \
    v_add_i16(_mm_slli_epi16(v_mulhi_i16(a, b), 1), _mm_avg_epu16(v_shr_u16(v_mul_i16(a, b), 14), v_splat_i16(0)))
#define fr_sse2_abs_i16(a) v_max_i16(a, v_sub_i16(v_splat_i16(0), a))
#define fr_sse2_rounding_shr(a, count) v_sub_i16(v_shr_i16(a, (count) - 1), v_shr_i16(a, count))
#define fr_sse2_in_order(a) (a)
#define fr_sse2_widen_u8_0(a) _mm_unpacklo_epi8(a, _mm_setzero_si128())
#define fr_sse2_widen_u8_1(a) _mm_unpackhi_epi8(a, _mm_setzero_si128())
#define fr_sse2_widen_mask_0(a) _mm_unpacklo_epi8(a, a)
#define fr_sse2_widen_mask_1(a) _mm_unpackhi_epi8(a, a)
#define fr_sse2_widen_i16_0(a) _mm_srai_epi32(_mm_unpacklo_epi16(a, a), 16)
#define fr_sse2_widen_i16_1(a) _mm_srai_epi32(_mm_unpackhi_epi16(a, a), 16)
#define fr_sse2_widen_u16_0(a) _mm_unpacklo_epi16(a, _mm_setzero_si128())
#define fr_sse2_widen_u16_1(a) _mm_unpackhi_epi16(a, _mm_setzero_si128())
#define fr_sse2_reorder(a, b, half) ((half) ? (b) : (a))
#define fr_sse2_dot_u8(a, b, first, second, half) \
    v_add_i16(v_mul_i16(v_widen_u8(a, half), v_splat_i16(first)), v_mul_i16(v_widen_u8(b, half), v_splat_i16(second)))
#define fr_sse2_dot_u8_by(a, b, weights, half) \
    v_add_i16(v_mul_i16(v_widen_u8(a, half), v_shr_i16(_mm_slli_epi16(weights, 8), 8)), \
        v_mul_i16(v_widen_u8(b, half), v_shr_i16(weights, 8)))
#define fr_sse2_low(a) (a)
#define fr_sse2_high(a) _mm_unpackhi_epi64(a, a)
#define fr_sse2_join _mm_unpacklo_epi64
#define fr_sse2_blend v_select
#define fr_sse2_to_bits _mm_movemask_epi8
#define fr_sse2_min_i32(a, b) v_select(v_gt_i32(a, b), b, a)
#define fr_sse2_max_i32(a, b) v_select(v_gt_i32(a, b), a, b)

static inline FREIA_SPARE __m128i fr_sse2_mul_i32(__m128i a, __m128i b)
{
    __m128i even = _mm_mul_epu32(a, b);
    __m128i odd = _mm_mul_epu32(_mm_srli_epi64(a, 32), _mm_srli_epi64(b, 32));
    return _mm_unpacklo_epi32(_mm_shuffle_epi32(even, 8), _mm_shuffle_epi32(odd, 8));
}

/* Counts the powers of two that each byte reaches. */
static inline FREIA_SPARE __m128i fr_sse2_log2_u8(__m128i a)
{
    fr_sse2_u8 count = {0};
    for (int bit = 1; bit < 8; bit++)
        count -= (fr_sse2_u8)((fr_sse2_u8)a >= (uint8_t)(1 << bit));
    return (__m128i)count;
}

static inline FREIA_SPARE __m128i fr_sse2_from_bits(uint16_t bits)
{
    __m128i own = _mm_set1_epi64x((long long)0x8040201008040201), all = _mm_cvtsi32_si128(bits);
    all = _mm_unpacklo_epi8(all, all);
    all = _mm_shuffle_epi32(_mm_unpacklo_epi16(all, all), 0x50);
    return _mm_cmpeq_epi8(_mm_and_si128(all, own), own);
}

#define fr_avx2_target __attribute__((__target__("avx2,fma")))
#define fr_avx2_vector __m256i
#define fr_avx2_op(name) _mm256_##name
#define fr_avx2_whole(name) _mm256_##name##_si256
#define fr_avx2_as_floats _mm256_castsi256_ps
#define fr_avx2_compare(name, bits, a, b) _mm256_##name##_epi##bits(a, b)
#define fr_avx2_ge_u8 V_GE_U8
#define fr_avx2_middle(low, high) _mm256_permute2x128_si256(low, high, 0x21)
#define fr_avx2_slide(low, high, bytes) \
    ((bytes) == 16 ? fr_avx2_middle(low, high) \
            : _mm256_alignr_epi8((bytes) < 16 ? fr_avx2_middle(low, high) : (high), \
                (bytes) < 16 ? (low) : fr_avx2_middle(low, high), (bytes) % 16))
#define fr_avx2_local_slide(low, high, bytes) _mm256_alignr_epi8(high, low, bytes)
#define fr_avx2_join_halves(low, high) _mm256_blend_epi32(low, high, 0xaa)
#define fr_avx2_odd_halves(a, odd) _mm256_blend_epi16(a, odd, 0xaa)
#define fr_avx2_rounding_mulhi _mm256_mulhrs_epi16
#define fr_avx2_before_quarters(a) _mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7))
#define fr_avx2_after_quarters(a) _mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
#define fr_avx2_abs_i16 _mm256_abs_epi16
#define fr_avx2_rounding_shr V_ROUNDING_SHR
#define fr_avx2_in_order(a) _mm256_permute4x64_epi64(a, 0xd8)
#define fr_avx2_widen_u8_0(a) _mm256_cvtepu8_epi16(fr_avx2_low(a))
#define fr_avx2_widen_u8_1(a) _mm256_cvtepu8_epi16(fr_avx2_high(a))
#define fr_avx2_widen_mask_0(a) _mm256_cvtepi8_epi16(fr_avx2_low(a))
#define fr_avx2_widen_mask_1(a) _mm256_cvtepi8_epi16(fr_avx2_high(a))
#define fr_avx2_widen_i16_0(a) _mm256_cvtepi16_epi32(fr_avx2_low(a))
#define fr_avx2_widen_i16_1(a) _mm256_cvtepi16_epi32(fr_avx2_high(a))
#define fr_avx2_widen_u16_0(a) _mm256_cvtepu16_epi32(fr_avx2_low(a))
#define fr_avx2_widen_u16_1(a) _mm256_cvtepu16_epi32(fr_avx2_high(a))
#define fr_avx2_reorder(a, b, half) _mm256_permute2x128_si256(a, b, (half) ? 0x31 : 0x20)
#define fr_avx2_dot_u8 V_DOT_U8
#define fr_avx2_dot_u8_by V_DOT_U8_BY
#define fr_avx2_low _mm256_castsi256_si128
#define fr_avx2_high(a) _mm256_extracti128_si256(a, 1)
#define fr_avx2_join(low, high) _mm256_inserti128_si256(_mm256_castsi128_si256(low), high, 1)
#define fr_avx2_blend(mask, a, b) _mm256_blendv_epi8(b, a, mask)
#define fr_avx2_to_bits _mm256_movemask_epi8
#define fr_avx2_log2_u8 V_LOG2_U8
#define fr_avx2_table _mm256_broadcastsi128_si256
#define fr_avx2_mul_i32 _mm256_mullo_epi32
#define fr_avx2_min_i32 _mm256_min_epi32
#define fr_avx2_max_i32 _mm256_max_epi32

static inline FREIA_SPARE fr_avx2_target __m256i fr_avx2_from_bits(uint32_t bits)
{
    const long long ones = 0x0101010101010101;
    __m256i own = _mm256_set1_epi64x((long long)0x8040201008040201);
    __m256i all = _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits),
        _mm256_set_epi64x(3 * ones, 2 * ones, ones, 0));
    return _mm256_cmpeq_epi8(_mm256_and_si256(all, own), own);
}

#define fr_avx512_target __attribute__((__target__("avx512f,avx512bw,avx512vbmi,avx512vbmi2")))
#define fr_avx512_vector __m512i
#define fr_avx512_op(name) _mm512_##name
#define fr_avx512_whole(name) _mm512_##name##_si512
#define fr_avx512_as_floats _mm512_castsi512_ps
#define fr_avx512_compare(name, bits, a, b) \
    _mm512_movm_epi##bits(_mm512_##name##_epi##bits##_mask(a, b))
#define fr_avx512_ge_u8(a, b) _mm512_movm_epi8(_mm512_cmpge_epu8_mask(a, b))
#define V_COUNT_4(n) n, n + 1, n + 2, n + 3
#define V_COUNT_16(n) V_COUNT_4(n), V_COUNT_4(n + 4), V_COUNT_4(n + 8), V_COUNT_4(n + 12)
#define V_COUNT_64(n) V_COUNT_16(n), V_COUNT_16(n + 16), V_COUNT_16(n + 32), V_COUNT_16(n + 48)
static FREIA_SPARE const uint8_t fr_count[128] = {V_COUNT_64(0), V_COUNT_64(64)};
#define fr_avx512_slide(low, high, bytes) \
    ((bytes) % 4 ? _mm512_permutex2var_epi8(low, v_load(fr_count + (bytes)), high) \
                 : _mm512_alignr_epi32(high, low, (bytes) / 4))
#define fr_avx512_local_slide(low, high, bytes) _mm512_alignr_epi8(high, low, bytes)
#define fr_avx512_join_halves V_JOIN_HALVES
#define fr_avx512_odd_halves V_ODD_HALVES
#define fr_avx512_rounding_mulhi _mm512_mulhrs_epi16
#define fr_avx512_before_quarters(a) \
    _mm512_permutexvar_epi32((__m512i)((fr_avx512_u32){0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}), a)
#define fr_avx512_after_quarters fr_avx512_before_quarters
#define fr_avx512_abs_i16 _mm512_abs_epi16
#define fr_avx512_rounding_shr V_ROUNDING_SHR
#define fr_avx512_in_order(a) _mm512_permutexvar_epi64(_mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0), a)
#define fr_avx512_widen_u8_0(a) _mm512_cvtepu8_epi16(fr_avx512_low(a))
#define fr_avx512_widen_u8_1(a) _mm512_cvtepu8_epi16(fr_avx512_high(a))
#define fr_avx512_widen_mask_0(a) _mm512_cvtepi8_epi16(fr_avx512_low(a))
#define fr_avx512_widen_mask_1(a) _mm512_cvtepi8_epi16(fr_avx512_high(a))
#define fr_avx512_widen_i16_0(a) _mm512_cvtepi16_epi32(fr_avx512_low(a))
#define fr_avx512_widen_i16_1(a) _mm512_cvtepi16_epi32(fr_avx512_high(a))
#define fr_avx512_widen_u16_0(a) _mm512_cvtepu16_epi32(fr_avx512_low(a))
#define fr_avx512_widen_u16_1(a) _mm512_cvtepu16_epi32(fr_avx512_high(a))
#define fr_avx512_reorder(a, b, half) \
    _mm512_permutex2var_epi64(a, (__m512i)((fr_avx512_u64){0, 1, 8, 9, 2, 3, 10, 11} + 4 * (half)), b)
#define fr_avx512_dot_u8 V_DOT_U8
#define fr_avx512_dot_u8_by V_DOT_U8_BY
#define fr_avx512_low _mm512_castsi512_si256
#define fr_avx512_high(a) _mm512_extracti64x4_epi64(a, 1)
#define fr_avx512_join(low, high) _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1)
#define fr_avx512_blend v_select
#define fr_avx512_to_bits _mm512_movepi8_mask
#define fr_avx512_from_bits _mm512_movm_epi8
#define fr_avx512_log2_u8 V_LOG2_U8
#define fr_avx512_table _mm512_broadcast_i32x4
#define fr_avx512_mul_i32 _mm512_mullo_epi32
#define fr_avx512_min_i32 _mm512_min_epi32
#define fr_avx512_max_i32 _mm512_max_epi32
/* For each byte of `index`, that one of the 256 bytes of four vectors. */
#define V_PERMUTE_256(a, b, c, d, index) \
    _mm512_mask_blend_epi8(_mm512_movepi8_mask(index), _mm512_permutex2var_epi8(a, index, b), \
        _mm512_permutex2var_epi8(c, index, d))

/* The compiler must have the value in a register, and forgets where it came from. */
#define V_DEFINE_BARRIER(isa, registers) \
    static inline FREIA_SPARE isa##_target isa##_vector isa##_barrier(isa##_vector a) \
    { \
        __asm__("" : registers(a)); \
        return a; \
    }
V_DEFINE_BARRIER(fr_sse2, "+x")
V_DEFINE_BARRIER(fr_avx2, "+x")
V_DEFINE_BARRIER(fr_avx512, "+v")
#define v_barrier FR_ISA(barrier)

#define v_vector FR_ISA(vector)
#define V_OP FR_ISA(op)
#define V_WHOLE FR_ISA(whole)
#define V_IN(type, a, sign, b) (v_vector)((FR_ISA(type))(a) sign (FR_ISA(type))(b))

#define v_load(p) (*(const FR_ISA(loose) *)(const void *)(p))
#define v_store(p, a) (*(FR_ISA(loose) *)(void *)(p) = (a))
/* The vector that starts `bytes` into `low` and goes on into `high`; the same within each 16 bytes. */
#define v_slide FR_ISA(slide)
#define v_local_slide FR_ISA(local_slide)
/* Rows of bits are shifted in words of 64. `join` takes 32 bits of each word of each operand, from `start` on. */
#define v_shr_words V_OP(srli_epi64)
#define v_shl_words V_OP(slli_epi64)
#define v_join_words(low, high, start) FR_ISA(join_halves)(v_shr_words(low, start), v_shl_words(high, 32 - (start)))
#define V_JOIN_HALVES(low, high) v_select(V_SPLAT(u64, 0xffffffffu), low, high)
#define v_load_bits(p, shift) \
    v_or(V_OP(srli_epi64)(v_load(p), shift), V_OP(slli_epi64)(v_load((p) + 1), 8 - (shift)))
#define v_unpack(row, x) FR_ISA(from_bits)(*(const FR_ISA(bits) *)(const void *)((row) + ((x) >> 3)))
#define v_pack(row, x, a) \
    (*(FR_ISA(bits) *)(void *)((row) + ((x) >> 3)) = (FR_ISA(bits))FR_ISA(to_bits)(a))

#define V_SPLAT(type, k) (v_vector)((FR_ISA(type)){0} + (k))
#define v_splat_u8(k) V_SPLAT(u8, (uint8_t)(k))
#define v_splat_i16(k) V_SPLAT(u16, (uint16_t)(k))
#define v_splat_i32(k) V_SPLAT(u32, (uint32_t)(k))
#define v_and(a, b) ((a) & (b))
#define v_or(a, b) ((a) | (b))
#define v_xor(a, b) ((a) ^ (b))
#define v_andnot V_WHOLE(andnot)
#define v_select(mask, a, b) ((((a) ^ (b)) & (mask)) ^ (b))
/* For a mask of whole bytes. */
#define v_blend FR_ISA(blend)
#define v_add_u8(a, b) V_IN(u8, a, +, b)
#define v_add_i16(a, b) V_IN(u16, a, +, b)
#define v_add_i32(a, b) V_IN(u32, a, +, b)
#define v_sub_u8(a, b) V_IN(u8, a, -, b)
#define v_sub_i16(a, b) V_IN(u16, a, -, b)
#define v_sub_i32(a, b) V_IN(u32, a, -, b)
#define v_mul_i16(a, b) V_IN(u16, a, *, b)
#define v_mul_i32 FR_ISA(mul_i32)
#define v_addsat_u8 V_OP(adds_epu8)
#define v_addsat_i16 V_OP(adds_epi16)
#define v_subsat_u8 V_OP(subs_epu8)
#define v_subsat_i16 V_OP(subs_epi16)
#define v_absdiff_u8(a, b) v_or(v_subsat_u8(a, b), v_subsat_u8(b, a))
#define v_abs_i16 FR_ISA(abs_i16)
#define v_average_u8 V_OP(avg_epu8)
#define v_min_u8 V_OP(min_epu8)
#define v_min_i16 V_OP(min_epi16)
#define v_min_i32 FR_ISA(min_i32)
#define v_max_u8 V_OP(max_epu8)
#define v_max_i16 V_OP(max_epi16)
#define v_max_i32 FR_ISA(max_i32)
#define v_eq_u8(a, b) FR_ISA(compare)(cmpeq, 8, a, b)
#define v_eq_i16(a, b) FR_ISA(compare)(cmpeq, 16, a, b)
#define v_eq_i32(a, b) V_IN(i32, a, ==, b)
#define v_ge_u8 FR_ISA(ge_u8)
#define V_GE_U8(a, b) v_eq_u8(v_max_u8(a, b), a)
#define v_gt_i16(a, b) FR_ISA(compare)(cmpgt, 16, a, b)
#define v_gt_i32(a, b) V_IN(i32, a, >, b)
#define v_log2_u8 FR_ISA(log2_u8)
#define V_TABLE(...) FR_ISA(table)((__m128i)(fr_sse2_u8){__VA_ARGS__})
#define V_LOOK_UP(a, ...) V_OP(shuffle_epi8)(V_TABLE(__VA_ARGS__), a)
#define V_LOOK_UP_IN(a, ...) V_OP(shuffle_epi8)(a, V_TABLE(__VA_ARGS__))
#define V_LOG2_U8(a) \
    v_max_u8(V_LOOK_UP(a, 0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3), \
        V_LOOK_UP(v_and(v_shr_u16(a, 4), v_splat_u8(15)), 0, 4, 5, 5, 6, 6, 6, 6, 7, 7, 7, 7, 7, 7, 7, 7))
#define v_mulhi_i16 V_OP(mulhi_epi16)
#define v_mulhi_u16 V_OP(mulhi_epu16)
#define v_rounding_mulhi_i16 FR_ISA(rounding_mulhi)
#define v_shr_i16 V_OP(srai_epi16)
#define v_shr_i32 V_OP(srai_epi32)
#define v_shr_u16 V_OP(srli_epi16)
#define v_rounding_shr_i16 FR_ISA(rounding_shr)
#define V_ROUNDING_SHR(a, count) v_rounding_mulhi_i16(a, v_splat_i16(1 << (15 - (count))))
#define v_shr_by(a, counts) (v_vector)((FR_ISA(u16))(a) >> (int)((counts)[0] & 15))
#define v_scale(a, bits) \
    V_OP(cvttps_epi32)(V_OP(mul_ps)(V_OP(cvtepi32_ps)(a), FR_ISA(as_floats)(bits)))
#define v_div_small(a, b) V_OP(cvttps_epi32)(V_OP(div_ps)(V_OP(cvtepi32_ps)(a), V_OP(cvtepi32_ps)(b)))
#define V_DIV_HALF(a, b) V_OP(cvttpd_epi32)(V_OP(div_pd)(V_OP(cvtepi32_pd)(a), V_OP(cvtepi32_pd)(b)))
#define v_div_large(a, b) \
    FR_ISA(join)(V_DIV_HALF(FR_ISA(low)(a), FR_ISA(low)(b)), \
        V_DIV_HALF(FR_ISA(high)(a), FR_ISA(high)(b)))
#define v_widen_u8(a, half) FR_ISA(widen_u8_##half)(a)
#define v_widen_i16(a, half) FR_ISA(widen_i16_##half)(a)
#define v_widen_u16(a, half) FR_ISA(widen_u16_##half)(a)
#define v_widen_mask(a, half) FR_ISA(widen_mask_##half)(a)
#define v_narrow_i16(a, b) FR_ISA(in_order)(v_local_narrow_i16(a, b))
#define v_narrow_i32(a, b) FR_ISA(in_order)(v_local_narrow_i32(a, b))
#define v_narrow_mask(a, b) FR_ISA(in_order)(v_local_narrow_mask(a, b))

/* These move no pixel out of its 16 bytes, which is faster. So the two halves that they make are out of
 * order until they are narrowed in the same way, or reordered. */
#define V_ZIP_0(bits, a, b) V_OP(unpacklo_epi##bits)(a, b)
#define V_ZIP_1(bits, a, b) V_OP(unpackhi_epi##bits)(a, b)
#define v_local_widen_u8(a, half) V_ZIP_##half(8, a, v_splat_u8(0))
#define v_local_widen_u16(a, half) V_ZIP_##half(16, a, v_splat_u8(0))
#define v_local_widen_i16(a, half) V_ZIP_##half(16, a, v_shr_i16(a, 15))
#define V_ALONE(at) at, 128, 128, 128
#define v_local_quarter(a, n) V_LOOK_UP_IN(a, V_ALONE(4 * n), V_ALONE(4 * n + 1), V_ALONE(4 * n + 2), V_ALONE(4 * n + 3))
/* Bytes that are first shuffled so have their quarters in order. The second takes such quarters back. */
#define v_before_quarters FR_ISA(before_quarters)
#define v_narrow_quarters(a, b, c, d) \
    FR_ISA(after_quarters)(v_local_narrow_i16(v_local_narrow_i32(a, b), v_local_narrow_i32(c, d)))
#define v_local_widen_mask(a, half) V_ZIP_##half(8, a, a)
#define v_local_narrow_i16 V_OP(packus_epi16)
#define v_local_narrow_i32 V_OP(packs_epi32)
#define v_local_narrow_mask V_OP(packs_epi16)
#define v_zip_i32(a, b, half) V_ZIP_##half(32, a, b)
#define v_reorder FR_ISA(reorder)
/* a * first + b * second. `by` takes the two weights in each pair of bytes. */
#define v_dot_u8 FR_ISA(dot_u8)
#define v_dot_u8_by FR_ISA(dot_u8_by)
#define V_DOT_U8(a, b, first, second, half) V_DOT_U8_BY(a, b, v_splat_i16((uint8_t)(first) + 256 * (second)), half)
#define V_DOT_U8_BY(a, b, weights, half) V_OP(maddubs_epi16)(V_ZIP_##half(8, a, b), weights)
#define v_dot_i16(a, b, first, second, half) \
    v_dot_neighbours(V_ZIP_##half(16, a, b), v_splat_i32((uint16_t)(first) + 65536 * (second)))

/* These make one vector of the even pixels and one of the odd, and take them back. They are not for SSE2. */
#define v_parity_widen_u8(a, odd) ((odd) ? (v_vector)v_shr_u16(a, 8) : (v_vector)v_and(a, v_splat_i16(255)))
#define v_parity_widen_mask(a, odd) v_shr_i16(V_OP(slli_epi16)(a, 8 - 8 * (odd)), 8)
#define v_parity_narrow_i16(even, odd) V_LOOK_UP_IN(v_local_narrow_i16(even, odd), 0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15)
#define v_parity_narrow_mask(even, odd) v_blend(v_splat_i16(255), even, odd)
#define v_dot_pairs(a, first, second) V_OP(maddubs_epi16)(a, v_splat_i16((uint8_t)(first) + 256 * (second)))

#define v_dot_neighbours V_OP(madd_epi16)
#define v_high_halves(even, odd) FR_ISA(odd_halves)(V_OP(srli_epi32)(even, 16), odd)
#define V_ODD_HALVES(a, odd) v_or(a, v_and(odd, v_splat_i32(-65536)))
#define v_sum_u8(total, a) v_add_i32(total, V_OP(sad_epu8)(a, V_WHOLE(setzero)()))
#define v_sum_i16(total, a) v_add_i32(total, V_OP(madd_epi16)(a, v_splat_i16(1)))
#define v_sum_i32 v_add_i32
#define v_wide v_vector
#define v_load_wide v_load
#define v_store_wide v_store
#define v_wide_sum_u8(total, a) V_IN(u64, total, +, V_OP(sad_epu8)(a, V_WHOLE(setzero)()))
#define v_wide_sum_i16(total, a) v_wide_sum_i32(total, V_OP(madd_epi16)(a, v_splat_i16(1)))
#define v_wide_sum_i32(total, a) \
    V_IN(u64, total, +, \
        V_IN(u64, V_OP(unpacklo_epi32)(a, v_shr_i32(a, 31)), +, V_OP(unpackhi_epi32)(a, v_shr_i32(a, 31))))
