/* The vectors of `blocks.inc` on little-endian Arm with NEON. */

#include <arm_neon.h>

#define RT(name) rt_neon_##name
#define RT_TARGET FREIA_RT_NEON_TARGET
typedef uint8x16_t RT(vector);
#define rt_neon_load(from) vld1q_u8((const uint8_t *)(from))
#define rt_neon_store(to, a) vst1q_u8((uint8_t *)(to), a)
#define rt_neon_splat(value, size) \
    (size == 1 ? vdupq_n_u8((uint8_t)(value)) : vreinterpretq_u8_s16(vdupq_n_s16((int16_t)(value))))

RT_INLINE RT_TARGET uint8x16_t RT(extreme)(uint8x16_t a, uint8x16_t b, size_t size, bool greater)
{
    const int16x8_t wide_a = vreinterpretq_s16_u8(a), wide_b = vreinterpretq_s16_u8(b);
    if (size == 1)
        return greater ? vmaxq_u8(a, b) : vminq_u8(a, b);
    return vreinterpretq_u8_s16(greater ? vmaxq_s16(wide_a, wide_b) : vminq_s16(wide_a, wide_b));
}

RT_INLINE RT_TARGET uint8x16_t RT(window)(uint8x16_t low, uint8x16_t high, size_t start)
{
#define RT_FROM(n) start == n ? vextq_u8(low, high, n)
    return RT_FROM(1) : RT_FROM(2) : RT_FROM(4) : RT_FROM(8) : RT_FROM(12) : RT_FROM(14) : RT_FROM(15) : low;
#undef RT_FROM
}

RT_INLINE RT_TARGET rt_changes RT(changes)(uint8x16_t a, uint8x16_t b, size_t size)
{
    /* Narrowing leaves four bits for each byte. */
    const uint8x8_t equal = vshrn_n_u16(vreinterpretq_u16_u8(vceqq_u8(a, b)), 4);
    const uint64_t differing = ~vget_lane_u64(vreinterpret_u64_u8(equal), 0);
    return (rt_changes){differing != 0, differing << (64 - 4 * size) != 0, differing >> (64 - 4 * size) != 0};
}

#include "blocks.inc"
