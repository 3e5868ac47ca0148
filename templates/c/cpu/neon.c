/* Lane operations for NEON. Every vector is held as bytes. */

#define v_vector uint8x16_t

#define V_AS(type, a) vreinterpretq_##type##_u8(a)
#define V_FROM(type, a) vreinterpretq_u8_##type(a)
#define V_BINARY(name, type, a, b) V_FROM(type, name##_##type(V_AS(type, a), V_AS(type, b)))
#define V_BIT_OF_LANE V_FROM(u64, vdupq_n_u64(UINT64_C(0x8040201008040201)))

V_FUNCTION void v_pack(char *row, ptrdiff_t x, uint8x16_t a)
{
    uint8x16_t bits = vandq_u8(a, V_BIT_OF_LANE);
    uint16_t packed;
#if defined(__aarch64__)
    bits = vpaddq_u8(bits, bits);
    bits = vpaddq_u8(bits, bits);
    packed = vgetq_lane_u16(V_AS(u16, vpaddq_u8(bits, bits)), 0);
#else
    uint8x8_t half = vpadd_u8(vget_low_u8(bits), vget_high_u8(bits));
    half = vpadd_u8(half, half);
    packed = vget_lane_u16(vreinterpret_u16_u8(vpadd_u8(half, half)), 0);
#endif
    memcpy(row + (x >> 3), &packed, 2);
}

V_FUNCTION uint8x16_t v_unpack(const char *row, ptrdiff_t x)
{
    const uint8_t *bits = (const uint8_t *)row + (x >> 3);
    return vtstq_u8(vcombine_u8(vld1_dup_u8(bits), vld1_dup_u8(bits + 1)), V_BIT_OF_LANE);
}

V_FUNCTION uint8x16_t v_mulhi_i16(uint8x16_t a, uint8x16_t b)
{
    int32x4_t low = vmull_s16(vget_low_s16(V_AS(s16, a)), vget_low_s16(V_AS(s16, b)));
    int32x4_t high = vmull_high_s16(V_AS(s16, a), V_AS(s16, b));
    return V_FROM(s16, vuzp2q_s16(vreinterpretq_s16_s32(low), vreinterpretq_s16_s32(high)));
}

V_FUNCTION uint8x16_t v_mulhi_u16(uint8x16_t a, uint8x16_t b)
{
    uint32x4_t low = vmull_u16(vget_low_u16(V_AS(u16, a)), vget_low_u16(V_AS(u16, b)));
    uint32x4_t high = vmull_high_u16(V_AS(u16, a), V_AS(u16, b));
    return V_FROM(u16, vuzp2q_u16(vreinterpretq_u16_u32(low), vreinterpretq_u16_u32(high)));
}

V_FUNCTION uint8x16_t v_barrier(uint8x16_t a)
{
    __asm__("" : "+w"(a));
    return a;
}

#define v_load(p) vld1q_u8((const uint8_t *)(p))
#define v_store(p, a) vst1q_u8((uint8_t *)(p), a)
#define v_slide vextq_u8
#define v_local_slide vextq_u8
#if defined(__aarch64__) || defined(__clang__)
#define v_shr_words(a, count) V_FROM(u64, V_AS(u64, a) >> (count))
#define v_shl_words(a, count) V_FROM(u64, V_AS(u64, a) << (count))
#else
/* For 32-bit ARM, GCC would shift each word in two scalar registers. */
#define v_shr_words(a, count) \
    V_FROM(u64, __builtin_constant_p(count) && (count) ? vshrq_n_u64(V_AS(u64, a), count) \
                                                       : vshlq_u64(V_AS(u64, a), (int64x2_t)vdupq_n_s8((int8_t)-(count))))
#define v_shl_words(a, count) V_FROM(u64, vshlq_n_u64(V_AS(u64, a), count))
#endif
#define v_join_words(low, high, start) V_BINARY(vtrn1q, u32, v_shr_words(low, start), v_shr_words(high, start))
#define v_load_bits(p, shift) vsliq_n_u8(vshrq_n_u8(v_load(p), shift), v_load((p) + 1), 8 - (shift))

#define v_splat_u8(k) vdupq_n_u8((uint8_t)(k))
#define v_splat_i16(k) V_FROM(s16, vdupq_n_s16((int16_t)(k)))
#define v_splat_i32(k) V_FROM(s32, vdupq_n_s32(k))
#define v_and vandq_u8
#define v_or vorrq_u8
#define v_xor veorq_u8
#define v_andnot(a, b) vbicq_u8(b, a)
#define v_select vbslq_u8
#define v_blend vbslq_u8
#define v_add_u8 vaddq_u8
#define v_add_i16(a, b) V_BINARY(vaddq, u16, a, b)
#define v_add_i32(a, b) V_BINARY(vaddq, u32, a, b)
#define v_sub_u8 vsubq_u8
#define v_sub_i16(a, b) V_BINARY(vsubq, u16, a, b)
#define v_sub_i32(a, b) V_BINARY(vsubq, u32, a, b)
#define v_mul_i16(a, b) V_BINARY(vmulq, u16, a, b)
#define v_mul_i32(a, b) V_BINARY(vmulq, u32, a, b)
#define v_addsat_u8 vqaddq_u8
#define v_addsat_i16(a, b) V_BINARY(vqaddq, s16, a, b)
#define v_subsat_u8 vqsubq_u8
#define v_subsat_i16(a, b) V_BINARY(vqsubq, s16, a, b)
#define v_absdiff_u8 vabdq_u8
#define v_abs_i16(a) V_FROM(s16, vabsq_s16(V_AS(s16, a)))
#define v_average_u8 vrhaddq_u8
#define v_min_u8 vminq_u8
#define v_min_i16(a, b) V_BINARY(vminq, s16, a, b)
#define v_min_i32(a, b) V_BINARY(vminq, s32, a, b)
#define v_max_u8 vmaxq_u8
#define v_max_i16(a, b) V_BINARY(vmaxq, s16, a, b)
#define v_max_i32(a, b) V_BINARY(vmaxq, s32, a, b)
#define v_eq_u8 vceqq_u8
#define v_eq_i16(a, b) V_BINARY(vceqq, u16, a, b)
#define v_eq_i32(a, b) V_BINARY(vceqq, u32, a, b)
#define v_ge_u8 vcgeq_u8
#define v_gt_i16(a, b) V_FROM(u16, vcgtq_s16(V_AS(s16, a), V_AS(s16, b)))
#define v_gt_i32(a, b) V_FROM(u32, vcgtq_s32(V_AS(s32, a), V_AS(s32, b)))
#define v_log2_u8(a) vqsubq_u8(vdupq_n_u8(7), vclzq_u8(a))
#define v_shr_i16(a, count) V_FROM(s16, vshrq_n_s16(V_AS(s16, a), count))
#define v_shr_i32(a, count) V_FROM(s32, vshrq_n_s32(V_AS(s32, a), count))
#define v_shr_u16(a, count) V_FROM(u16, vshrq_n_u16(V_AS(u16, a), count))
#define v_rounding_shr_i16(a, count) V_FROM(s16, vrshrq_n_s16(V_AS(s16, a), count))
#define v_rounding_mulhi_i16(a, b) V_BINARY(vqrdmulhq, s16, a, b)
#define v_shr_by(a, counts) V_FROM(u16, vshlq_u16(V_AS(u16, a), vnegq_s16(V_AS(s16, counts))))
#define V_FLOATS(a) vcvtq_f32_s32(V_AS(s32, a))
#define v_scale(a, bits) V_FROM(s32, vcvtq_s32_f32(vmulq_f32(V_FLOATS(a), V_AS(f32, bits))))
#define v_div_small(a, b) V_FROM(s32, vcvtq_s32_f32(vdivq_f32(V_FLOATS(a), V_FLOATS(b))))
#define V_HALF_0(type, a) vget_low_##type(V_AS(type, a))
#define V_HALF_1(type, a) vget_high_##type(V_AS(type, a))
#define v_div_large(a, b) \
    V_FROM(s32, vcombine_s32(fr_neon_div_half(V_HALF_0(s32, a), V_HALF_0(s32, b)), \
        fr_neon_div_half(V_HALF_1(s32, a), V_HALF_1(s32, b))))
#define V_WIDEN_U8_0(a) vmovl_u8(vget_low_u8(a))
#define V_WIDEN_U8_1 vmovl_high_u8
#define v_widen_u8(a, half) V_FROM(u16, V_WIDEN_U8_##half(a))
#define v_widen_i16(a, half) V_FROM(s32, vmovl_s16(V_HALF_##half(s16, a)))
#define v_widen_u16(a, half) V_FROM(u32, vmovl_u16(V_HALF_##half(u16, a)))
#define v_widen_mask(a, half) V_FROM(s16, vmovl_s8(V_HALF_##half(s8, a)))
#define v_narrow_i16(a, b) vqmovun_high_s16(vqmovun_s16(V_AS(s16, a)), V_AS(s16, b))
#define v_narrow_i32(a, b) V_FROM(s16, vqmovn_high_s32(vqmovn_s32(V_AS(s32, a)), V_AS(s32, b)))
#define v_narrow_mask vuzp1q_u8
#define v_reorder(a, b, half) ((half) ? (b) : (a))
#define V_BYTES_0 vget_low_u8
#define V_BYTES_1 vget_high_u8
#define V_TIMES_BYTE(a, weight, half) vmull_u8(V_BYTES_##half(a), vdup_n_u8((weight) < 0 ? -(weight) : (weight)))
#define V_ADD_TIMES_BYTE(sum, a, weight, half) \
    ((weight) < 0 ? vsubq_u16(sum, V_TIMES_BYTE(a, weight, half)) : vaddq_u16(sum, V_TIMES_BYTE(a, weight, half)))
#define v_dot_u8(a, b, first, second, half) \
    V_FROM(u16, V_ADD_TIMES_BYTE(V_ADD_TIMES_BYTE(vdupq_n_u16(0), a, first, half), b, second, half))
#define v_dot_i16(a, b, first, second, half) \
    V_FROM(s32, vmlal_n_s16(vmull_n_s16(V_HALF_##half(s16, a), first), V_HALF_##half(s16, b), second))
#define v_sum_u8(total, a) V_FROM(u32, vpadalq_u16(V_AS(u32, total), vpaddlq_u8(a)))
#define v_sum_i16(total, a) V_FROM(s32, vpadalq_s16(V_AS(s32, total), V_AS(s16, a)))
#define v_sum_i32 v_add_i32
#define v_wide v_vector
#define v_load_wide v_load
#define v_store_wide v_store
#define v_wide_sum_u8(total, a) V_FROM(u64, vpadalq_u32(V_AS(u64, total), vpaddlq_u16(vpaddlq_u8(a))))
#define v_wide_sum_i16(total, a) V_FROM(s64, vpadalq_s32(V_AS(s64, total), vpaddlq_s16(V_AS(s16, a))))
#define v_wide_sum_i32(total, a) V_FROM(s64, vpadalq_s32(V_AS(s64, total), V_AS(s32, a)))
