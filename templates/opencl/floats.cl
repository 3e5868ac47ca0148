/* Floats travel as their bits, so that only arithmetic can change them. Each function rounds once. */

#pragma OPENCL FP_CONTRACT OFF

#define SORT_KEY(bits) ((bits) ^ ((bits) >> 31 & INT_MAX))

/* An integer that is ordered as the float is. The key of a key is the float again. */
static int16 sort_key(int16 bits) { return SORT_KEY(bits); }

static int16 add_float(int16 a, int16 b) { return as_int16(as_float16(a) + as_float16(b)); }
static int16 sub_float(int16 a, int16 b) { return as_int16(as_float16(a) - as_float16(b)); }
static int16 mul_float(int16 a, int16 b) { return as_int16(as_float16(a) * as_float16(b)); }
static int16 div_float(int16 a, int16 b) { return as_int16(as_float16(a) / as_float16(b)); }
static int16 abs_float(int16 a) { return a & INT_MAX; }
static int16 sqrt_float(int16 a) { return as_int16(sqrt(as_float16(a))); }
static int16 fma_float(int16 a, int16 b, int16 c) { return as_int16(fma(as_float16(a), as_float16(b), as_float16(c))); }
static uchar16 gt_float(int16 a, int16 b) { return as_uchar16(CONVERT(char, as_float16(a) > as_float16(b))); }
static uchar16 eq_float(int16 a, int16 b) { return as_uchar16(CONVERT(char, as_float16(a) == as_float16(b))); }

/* A weight of 0 is no tap, even on an infinite pixel. */
static int16 weigh_float(int16 sum, int16 tap, int weight)
{
    return weight ? add_float(sum, mul_float(tap, (int16)weight)) : sum;
}

/* NaN gives `low`. */
static float16 clamp_float(int16 bits, float low, float high)
{
    const float16 v = as_float16(bits), raised = CHOOSE(v > low, v, (float16)low);
    return CHOOSE(raised < high, raised, (float16)high);
}

static int16 truncate_float(int16 bits, float low, float high)
{
    return CONVERT(int, clamp_float(bits, low, high));
}

/* Floats near 1.5 * 2^23 are the integers, so the sum is rounded to one, with ties to even. */
static int16 round_float(int16 bits, float low, float high)
{
    return as_int16(clamp_float(bits, low, high) + 0x1.8p23f) - as_int(0x1.8p23f);
}
