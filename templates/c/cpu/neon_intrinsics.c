/* The intrinsics that NEON's lane operations use. They are AArch64's, so 32-bit ARM gets stand-ins for some. */

#include <arm_neon.h>

#define fr_neon_target FREIA_RT_NEON_TARGET
#define V_FUNCTION static inline FREIA_SPARE fr_neon_target

#if defined(__aarch64__)
#define v_exact_add_f32 vaddq_f32
#define v_exact_sub_f32 vsubq_f32
#define v_exact_mul_f32 vmulq_f32

V_FUNCTION int32x2_t fr_neon_div_half(int32x2_t a, int32x2_t b)
{
    float64x2_t quotient = vdivq_f64(vcvtq_f64_s64(vmovl_s32(a)), vcvtq_f64_s64(vmovl_s32(b)));
    return vmovn_s64(vcvtq_s64_f64(quotient));
}
#else
#define vmovl_high_u8(a) vmovl_u8(vget_high_u8(a))
#define vmull_high_u8(a, b) vmull_u8(vget_high_u8(a), vget_high_u8(b))
#define vmull_high_s16(a, b) vmull_s16(vget_high_s16(a), vget_high_s16(b))
#define vmull_high_u16(a, b) vmull_u16(vget_high_u16(a), vget_high_u16(b))
#define vmlal_high_u8(sum, a, b) vmlal_u8(sum, vget_high_u8(a), vget_high_u8(b))
#define vmlsl_high_u8(sum, a, b) vmlsl_u8(sum, vget_high_u8(a), vget_high_u8(b))
#define vmlal_high_n_s16(sum, a, k) vmlal_n_s16(sum, vget_high_s16(a), k)
#define vqmovun_high_s16(low, a) vcombine_u8(low, vqmovun_s16(a))
#define vqmovn_high_s32(low, a) vcombine_s16(low, vqmovn_s32(a))
#define vrshrn_high_n_u16(low, a, count) vcombine_u8(low, vrshrn_n_u16(a, count))
#define vuzp1q_u8(a, b) vcombine_u8(vmovn_u16((uint16x8_t)(a)), vmovn_u16((uint16x8_t)(b)))
#define vuzp2q_u16(a, b) vcombine_u16(vshrn_n_u32((uint32x4_t)(a), 16), vshrn_n_u32((uint32x4_t)(b), 16))
#define vuzp2q_s16(a, b) (int16x8_t)vuzp2q_u16(a, b)
#define vzip1q_u8(a, b) vzipq_u8(a, b).val[0]
#define vzip1q_u16(a, b) vzipq_u16(a, b).val[0]
#define vzip1q_u32(a, b) vzipq_u32(a, b).val[0]
#define vtrn1q_u32(a, b) (uint32x4_t)vsliq_n_u64((uint64x2_t)(a), (uint64x2_t)(b), 32)

V_FUNCTION int vaddvq_s8(int8x16_t a)
{
    const int32x2_t sums = vpaddl_s16(vpaddl_s8(vadd_s8(vget_low_s8(a), vget_high_s8(a))));
    return vget_lane_s32(vpadd_s32(sums, sums), 0);
}

/* Here NEON flushes denormals to zero, and has no division or square root. So the scalar unit computes each lane
 * of a float. Its registers s0 to s7 are the lanes of q0 and q1, which no compiler makes use of. */
#define V_BY_VFP(name, code) \
    V_FUNCTION float32x4_t name(float32x4_t first, float32x4_t second) \
    { \
        register float32x4_t a __asm__("q0") = first, b __asm__("q1") = second; \
        __asm__(code : "+w"(a) : "w"(b)); \
        return a; \
    }
#define V_EACH_PAIR(opcode) \
    opcode " s0, s0, s4\n\t" opcode " s1, s1, s5\n\t" opcode " s2, s2, s6\n\t" opcode " s3, s3, s7"
V_BY_VFP(v_exact_add_f32, V_EACH_PAIR("vadd.f32"))
V_BY_VFP(v_exact_sub_f32, V_EACH_PAIR("vsub.f32"))
V_BY_VFP(v_exact_mul_f32, V_EACH_PAIR("vmul.f32"))
V_BY_VFP(vdivq_f32, V_EACH_PAIR("vdiv.f32"))
V_BY_VFP(v_sqrt_of_second, "vsqrt.f32 s0, s4\n\tvsqrt.f32 s1, s5\n\tvsqrt.f32 s2, s6\n\tvsqrt.f32 s3, s7")
#define vsqrtq_f32(a) v_sqrt_of_second(a, a)

/* No vector holds doubles. The conversion back saturates, so what lies beyond the end of a row does no harm. */
V_FUNCTION int32x2_t fr_neon_div_half(int32x2_t first, int32x2_t second)
{
    register int32x2_t a __asm__("d0") = first, b __asm__("d1") = second;
    __asm__("vcvt.f64.s32 d2, s0\n\tvcvt.f64.s32 d3, s2\n\tvdiv.f64 d2, d2, d3\n\tvcvt.s32.f64 s0, d2\n\t"
            "vcvt.f64.s32 d2, s1\n\tvcvt.f64.s32 d3, s3\n\tvdiv.f64 d2, d2, d3\n\tvcvt.s32.f64 s1, d2"
        : "+w"(a) : "w"(b) : "d2", "d3");
    return a;
}
#endif
