/* Lane operations in plain C: a vector is one pixel, or eight bits of a mask. */

typedef int32_t p_vector;
typedef int64_t p_wide;

#define fr_plain_target

static inline FREIA_SPARE int32_t p_scale(int32_t a, int32_t bits)
{
    float factor;
    memcpy(&factor, &bits, sizeof factor);
    return (int32_t)((float)a * factor);
}

#define p_load_u8(p) (*(const uint8_t *)(p))
#define p_load_i16(p) (*(const int16_t *)(const void *)(p))
#define p_load_i32(p) (*(const int32_t *)(const void *)(p))
#define p_store_u8(p, a) (*(uint8_t *)(p) = (uint8_t)(a))
#define p_store_i16(p, a) (*(int16_t *)(void *)(p) = (int16_t)(a))
#define p_store_i32(p, a) (*(int32_t *)(void *)(p) = (a))
#define p_slide_bits(low, high, shift) (uint8_t)((low) >> (shift) | (high) << (8 - (shift)))
#define p_funnel p_slide_bits
#define p_load_bits(p, shift) p_slide_bits(p_load_u8(p), p_load_u8((p) + 1), shift)
#define p_unpack(row, x) (uint8_t)(0 - (p_load_u8((row) + ((x) >> 3)) >> ((x) & 7) & 1))
#define p_pack(row, x, a) \
    p_store_u8((row) + ((x) >> 3), \
        ((x) & 7 ? p_load_u8((row) + ((x) >> 3)) : 0) | ((a) & 1 << ((x) & 7)))

#define p_splat_u8(k) (uint8_t)(k)
#define p_splat_i16(k) (int16_t)(k)
#define p_splat_i32(k) (k)
#define p_and(a, b) ((a) & (b))
#define p_or(a, b) ((a) | (b))
#define p_xor(a, b) ((a) ^ (b))
#define p_andnot(a, b) (~(a) & (b))
#define p_select(mask, a, b) (((mask) & (a)) | (~(mask) & (b)))
#define p_blend p_select
#define p_add_u8(a, b) (uint8_t)((a) + (b))
#define p_add_i16(a, b) (int16_t)((a) + (b))
#define p_add_i32(a, b) (int32_t)((uint32_t)(a) + (uint32_t)(b))
#define p_sub_u8(a, b) (uint8_t)((a) - (b))
#define p_sub_i16(a, b) (int16_t)((a) - (b))
#define p_sub_i32(a, b) (int32_t)((uint32_t)(a) - (uint32_t)(b))
#define p_mul_i16(a, b) (int16_t)((a) * (b))
#define p_mul_i32(a, b) (int32_t)((uint32_t)(a) * (uint32_t)(b))
#define p_addsat_u8(a, b) p_min_u8((a) + (b), UINT8_MAX)
#define p_addsat_i16(a, b) p_narrow_i32((a) + (b))
#define p_subsat_u8(a, b) p_max_u8((a) - (b), 0)
#define p_subsat_i16(a, b) p_narrow_i32((a) - (b))
#define p_min_u8(a, b) ((a) < (b) ? (a) : (b))
#define p_max_u8(a, b) ((a) > (b) ? (a) : (b))
#define p_min_i16 p_min_u8
#define p_max_i16 p_max_u8
#define p_min_i32 p_min_u8
#define p_max_i32 p_max_u8
#define p_eq_u8(a, b) (uint8_t)(0 - !((a) ^ (b)))
#define p_eq_i16(a, b) (0 - !((a) ^ (b)))
#define p_eq_i32 p_eq_i16
#define p_ge_u8(a, b) (uint8_t)(0 - ((a) - (b) >= 0))
#define p_gt_i16(a, b) (0 - ((a) - (b) > 0))
#define p_gt_i32(a, b) (0 - ((int64_t)(a) - (b) > 0))
#define p_log2_u8(a) (((a) > 15 ? 4 : 0) + (0xffffaa50 >> 2 * ((a) > 15 ? (a) >> 4 : (a)) & 3))
#define p_mulhi_i16(a, b) ((a) * (b) >> 16)
#define p_mulhi_u16(a, b) (int16_t)((uint32_t)(uint16_t)(a) * (uint16_t)(b) >> 16)
#define p_shr_i16(a, count) ((a) >> (count))
#define p_shr_i32 p_shr_i16
#define p_shr_u16(a, count) ((uint16_t)(a) >> (count))
#define p_shr_by(a, count) (int16_t)p_shr_u16(a, count)
#define p_div_small(a, b) ((b) == -1 ? p_sub_i32(0, a) : (a) / (b))
#define p_div_large p_div_small
#define p_widen_u8(a) (a)
#define p_widen_i16(a) (a)
#define p_widen_u16(a) (uint16_t)(a)
#define p_dot_u8(a, b, first, second) ((a) * (first) + (b) * (second))
#define p_dot_i16 p_dot_u8
#define p_widen_mask(a) (int8_t)(a)
#define p_narrow_i16(a) ((a) < 0 ? 0 : p_min_u8(a, UINT8_MAX))
#define p_narrow_i32(a) ((a) < INT16_MIN ? INT16_MIN : p_min_u8(a, INT16_MAX))
#define p_narrow_mask(a) (uint8_t)(a)
#define p_sum_u8 p_add_i32
#define p_sum_i16 p_add_i32
#define p_sum_i32 p_add_i32
#define p_load_wide(p) (*(const int64_t *)(const void *)(p))
#define p_store_wide(p, a) (*(int64_t *)(void *)(p) = (a))
#define p_wide_sum_u8(total, a) (int64_t)((uint64_t)(total) + (uint64_t)(int64_t)(a))
#define p_wide_sum_i16 p_wide_sum_u8
#define p_wide_sum_i32 p_wide_sum_u8
