/* The vectors of `blocks.inc` on x86-64: SSE2, AVX2 and AVX-512. */

#include <immintrin.h>

/* `differing` has a bit for each of a vector's `bytes`. */
RT_INLINE rt_changes rt_changes_in(uint64_t differing, size_t bytes, size_t size)
{
    return (rt_changes){differing != 0, (differing & (2 * size - 1)) != 0, differing >> (bytes - size) != 0};
}

#if FREIA_RT_COMPILES(FREIA_RT_SSE2)
#define RT(name) rt_sse2_##name
#define RT_TARGET
typedef __m128i RT(vector);
#define rt_sse2_load(from) _mm_loadu_si128((const __m128i *)(const void *)(from))
#define rt_sse2_store(to, a) _mm_storeu_si128((__m128i *)(void *)(to), a)
#define rt_sse2_splat(value, size) (size == 1 ? _mm_set1_epi8((char)(value)) : _mm_set1_epi16((short)(value)))
#define rt_sse2_changes(a, b, size) rt_changes_in((uint16_t)~_mm_movemask_epi8(_mm_cmpeq_epi8(a, b)), 16, size)

RT_INLINE __m128i RT(extreme)(__m128i a, __m128i b, size_t size, bool greater)
{
    if (size == 1)
        return greater ? _mm_max_epu8(a, b) : _mm_min_epu8(a, b);
    return greater ? _mm_max_epi16(a, b) : _mm_min_epi16(a, b);
}

RT_INLINE __m128i RT(window)(__m128i low, __m128i high, size_t start)
{
#define RT_FROM(n) start == n ? _mm_or_si128(_mm_srli_si128(low, n), _mm_slli_si128(high, 16 - n))
    return RT_FROM(1) : RT_FROM(2) : RT_FROM(4) : RT_FROM(8) : RT_FROM(12) : RT_FROM(14) : RT_FROM(15) : low;
#undef RT_FROM
}

#include "blocks.inc"
#endif

#if FREIA_RT_COMPILES(FREIA_RT_AVX2)
#define RT(name) rt_avx2_##name
#define RT_TARGET __attribute__((__target__("avx2")))
typedef __m256i RT(vector);
#define rt_avx2_load(from) _mm256_loadu_si256((const __m256i *)(const void *)(from))
#define rt_avx2_store(to, a) _mm256_storeu_si256((__m256i *)(void *)(to), a)
#define rt_avx2_splat(value, size) (size == 1 ? _mm256_set1_epi8((char)(value)) : _mm256_set1_epi16((short)(value)))
#define rt_avx2_changes(a, b, size) rt_changes_in((uint32_t)~_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)), 32, size)

RT_INLINE RT_TARGET __m256i RT(extreme)(__m256i a, __m256i b, size_t size, bool greater)
{
    if (size == 1)
        return greater ? _mm256_max_epu8(a, b) : _mm256_min_epu8(a, b);
    return greater ? _mm256_max_epi16(a, b) : _mm256_min_epi16(a, b);
}

RT_INLINE RT_TARGET __m256i RT(window)(__m256i low, __m256i high, size_t start)
{
    /* `alignr` works on each 128-bit half alone, so it needs the halves in between. */
    const __m256i middle = _mm256_permute2x128_si256(low, high, 0x21);
#define RT_FROM(n) start == n ? _mm256_alignr_epi8(n < 16 ? middle : high, n < 16 ? low : middle, n % 16)
    return RT_FROM(1) : RT_FROM(2) : RT_FROM(30) : RT_FROM(31) : middle;
#undef RT_FROM
}

/* Crossing halves is slow. So each is scanned alone, and the last step hands one's end to all of the other. */
#define RT_SHIFT rt_avx2_shift
RT_INLINE RT_TARGET __m256i RT(shift)(__m256i v, __m256i filler, bool rightwards, size_t distance, size_t size)
{
    const int end = rightwards ? 16 - (int)size : 0;
    const __m256i ends = _mm256_shuffle_epi8(v, RT(splat)(end + (size == 1 ? 0 : (end + 1) << 8), size));
#define RT_BY(n) distance == n ? (rightwards ? _mm256_alignr_epi8(v, filler, 16 - n) : _mm256_alignr_epi8(filler, v, n))
    return RT_BY(1) : RT_BY(2) : RT_BY(4) : RT_BY(8)
        : rightwards ? _mm256_permute2x128_si256(filler, ends, 0x20) : _mm256_permute2x128_si256(ends, filler, 0x21);
#undef RT_BY
}

#include "blocks.inc"
#endif

#if FREIA_RT_COMPILES(FREIA_RT_AVX512)
#define RT(name) rt_avx512_##name
#define RT_TARGET __attribute__((__target__("avx512f,avx512bw,avx512vbmi")))
typedef __m512i RT(vector);
#define rt_avx512_load(from) _mm512_loadu_si512(from)
#define rt_avx512_store(to, a) _mm512_storeu_si512(to, a)
#define rt_avx512_splat(value, size) (size == 1 ? _mm512_set1_epi8((char)(value)) : _mm512_set1_epi16((short)(value)))
#define rt_avx512_changes(a, b, size) rt_changes_in(_mm512_cmpneq_epu8_mask(a, b), 64, size)

RT_INLINE RT_TARGET __m512i RT(extreme)(__m512i a, __m512i b, size_t size, bool greater)
{
    if (size == 1)
        return greater ? _mm512_max_epu8(a, b) : _mm512_min_epu8(a, b);
    return greater ? _mm512_max_epi16(a, b) : _mm512_min_epi16(a, b);
}

RT_INLINE RT_TARGET __m512i RT(window)(__m512i low, __m512i high, size_t start)
{
    /* Byte i of `places` is start + i. */
#define RT_EIGHT(n) (long long)(0x0706050403020100 + (start + n) * 0x0101010101010101)
    const __m512i places = _mm512_set_epi64(RT_EIGHT(56), RT_EIGHT(48), RT_EIGHT(40), RT_EIGHT(32),
        RT_EIGHT(24), RT_EIGHT(16), RT_EIGHT(8), RT_EIGHT(0));
#undef RT_EIGHT
    return _mm512_permutex2var_epi8(low, places, high);
}

#include "blocks.inc"
#endif
