/* Lane operations on interleaved channels. Their numbers are literals, and `size` is the bytes of a
 * sample.
 *
 * v_channel(p, size, channels, channel, shift) loads one channel; with a shift of 1, each sample
 * twice. v_interleave(p, size, channels, a, b, c, d) stores the first `channels` of four vectors. */

#if defined(FR_X86)
#define v_channel FR_ISA(channel)
#define v_interleave FR_ISA(interleave)

/* For wide vectors and bytes, vector n of the samples of some pixels: those in memory, a plane's pixel in each
 * channel, and a splat for each channel. */
#define v_samples(p, channels, n) v_load((p) + sizeof(v_vector) * n)
#define v_repeat FR_ISA(repeat)
#define V_IN_CHANNEL(a, channel, channels, n) v_and(a, (v_vector)(FR_ISA(samples_channel)(channels, n) == channel))
#define v_pattern(a, b, c, d, ...) \
    (V_IN_CHANNEL(a, 0, __VA_ARGS__) | V_IN_CHANNEL(b, 1, __VA_ARGS__) | V_IN_CHANNEL(c, 2, __VA_ARGS__) \
        | V_IN_CHANNEL(d, 3, __VA_ARGS__))

#define V_INLINE static inline __attribute__((__unused__, __always_inline__))

/* For byte `at` of a channel, the byte of the interleaved row; and the way back. */
#define V_SAMPLE(at, size, channels, channel, shift) \
    ((((at) / size >> shift) * channels + channel) * size + (at) % size)
#define V_CHANNEL_OF(at, size, channels) ((at) / size % channels)
#define V_BYTE_OF(at, size, channels) ((at) / size / channels * size + (at) % size)

/* AVX-512 picks any bytes of four vectors. */
#define V_BYTES_64 ((fr_avx512_u8){V_COUNT_64(0)})
#define V_NTH(p, n, count) v_load((p) + 64 * ((n) < (count) ? (n) : 0))
#define V_PICK_64(count, a, b, c, d, index) \
    ((count) <= 2 ? _mm512_permutex2var_epi8(a, (__m512i)(index), b) \
                  : V_PERMUTE_256(a, b, c, d, (__m512i)(index)))
#define V_CHANNEL_64(p, count, index) \
    V_PICK_64(count, v_load(p), V_NTH(p, 1, count), V_NTH(p, 2, count), V_NTH(p, 3, count), index)
#define fr_avx512_channel(p, size, channels, channel, shift) \
    V_CHANNEL_64(p, channels >> shift, V_SAMPLE(V_BYTES_64, size, channels, channel, shift))
#define V_STORE_64(n, p, size, channels, a, b, c, d) \
    if (n < channels) \
        v_store((p) + 64 * n, V_PICK_64(channels, a, b, c, d, \
            V_CHANNEL_OF(V_BYTES_64 + 64 * n, size, channels) * 64 + V_BYTE_OF(V_BYTES_64 + 64 * n, size, channels)))
#define V_FOUR_TIMES(statement, ...) \
    do { \
        statement(0, __VA_ARGS__); \
        statement(1, __VA_ARGS__); \
        statement(2, __VA_ARGS__); \
        statement(3, __VA_ARGS__); \
    } while (0)
#define fr_avx512_interleave(...) V_FOUR_TIMES(V_STORE_64, __VA_ARGS__)

#define fr_avx512_samples_channel(channels, n) V_CHANNEL_OF(V_BYTES_64 + 64 * n, 1, channels)
#define fr_avx512_repeat(a, channels, n) _mm512_permutexvar_epi8((__m512i)((V_BYTES_64 + 64 * n) / channels), a)

/* AVX2 shuffles within halves, so each half takes its own run of 16-byte pieces. */
#define V_BYTES_16 ((fr_avx2_u8){V_COUNT_16(0), V_COUNT_16(0)})
#define V_PIECE(p, n) (*(fr_sse2_loose *)(void *)((p) + 16 * (n)))
#define V_PICK_16(a, index, unwanted) _mm256_shuffle_epi8(a, (__m256i)((index) | (fr_avx2_u8)(unwanted)))
#define V_FROM_PIECE(n, p, count, index) \
    (n < (count) ? V_PICK_16(fr_avx2_join(V_PIECE(p, n), V_PIECE(p, n + (count))), (index) % 16, (index) / 16 != n) \
                 : _mm256_setzero_si256())
#define V_CHANNEL_16(...) \
    (V_FROM_PIECE(0, __VA_ARGS__) | V_FROM_PIECE(1, __VA_ARGS__) | V_FROM_PIECE(2, __VA_ARGS__) \
        | V_FROM_PIECE(3, __VA_ARGS__))
/* Of three channels, each has its samples in other places of the three pieces. So they are blended
 * first, and shuffled once. */
#define V_THIRD(n, p) fr_avx2_join(V_PIECE(p, n), V_PIECE(p, n + 3))
#define V_IS_CHANNEL(n, size, channel) (__m256i)(V_CHANNEL_OF(V_BYTES_16 + 16 * n, size, 3) == channel)
#define V_CHANNEL_OF_THREE(p, size, channel) \
    _mm256_shuffle_epi8( \
        _mm256_blendv_epi8(_mm256_blendv_epi8(V_THIRD(0, p), V_THIRD(1, p), V_IS_CHANNEL(1, size, channel)), \
            V_THIRD(2, p), V_IS_CHANNEL(2, size, channel)), \
        (__m256i)(V_SAMPLE(V_BYTES_16, size, 3, channel, 0) % 16))
#define V_CHANNEL_OF_EVEN(p, size, channels, channel, shift) \
    V_CHANNEL_16(p, channels >> shift, V_SAMPLE(V_BYTES_16, size, channels, channel, shift))
#define V_AVX2_CHANNEL_2 V_CHANNEL_OF_EVEN
#define V_AVX2_CHANNEL_3(p, size, channels, channel, shift) V_CHANNEL_OF_THREE(p, size, channel)
#define V_AVX2_CHANNEL_4 V_CHANNEL_OF_EVEN
#define fr_avx2_channel(p, size, channels, ...) V_AVX2_CHANNEL_##channels(p, size, channels, __VA_ARGS__)
#define V_TO_PIECE(n, size, channels, channel, a) \
    (channel < channels ? V_PICK_16(a, V_BYTE_OF(V_BYTES_16 + 16 * n, size, channels), \
                              V_CHANNEL_OF(V_BYTES_16 + 16 * n, size, channels) != channel) \
                        : _mm256_setzero_si256())
#define V_STORE_16(n, p, size, channels, a, b, c, d) \
    if (n < channels) { \
        __m256i pieces = V_TO_PIECE(n, size, channels, 0, a) | V_TO_PIECE(n, size, channels, 1, b) \
            | V_TO_PIECE(n, size, channels, 2, c) | V_TO_PIECE(n, size, channels, 3, d); \
        V_PIECE(p, n) = fr_avx2_low(pieces), V_PIECE(p, n + channels) = fr_avx2_high(pieces); \
    }
#define fr_avx2_interleave(...) V_FOUR_TIMES(V_STORE_16, __VA_ARGS__)

#define V_BYTES_32 ((fr_avx2_u8){V_COUNT_16(0), V_COUNT_16(16)})
#define fr_avx2_samples_channel(channels, n) V_CHANNEL_OF(V_BYTES_32 + 32 * n, 1, channels)
#define V_HALF_FOR(sample, channels) ((sample) / channels / 16)
#define fr_avx2_repeat(a, channels, n) \
    _mm256_shuffle_epi8(_mm256_permute2x128_si256(a, a, V_HALF_FOR(32 * n, channels) + 16 * V_HALF_FOR(32 * n + 16, channels)), \
        (__m256i)((V_BYTES_32 + 32 * n) / channels % 16))

/* SSE2 has no shuffle of bytes. It zips the low halves of two vectors, and takes the even or the
 * odd samples of two. */
V_INLINE __m128i fr_zip(__m128i a, __m128i b, int size)
{
    return size == 1 ? _mm_unpacklo_epi8(a, b) : size == 2 ? _mm_unpacklo_epi16(a, b) : _mm_unpacklo_epi32(a, b);
}

V_INLINE __m128i fr_zip_high(__m128i a, __m128i b, int size)
{
    return size == 1 ? _mm_unpackhi_epi8(a, b) : size == 2 ? _mm_unpackhi_epi16(a, b) : _mm_unpackhi_epi32(a, b);
}

V_INLINE __m128i fr_every_other(__m128i a, int odd, int size)
{
    if (size == 1)
        return odd ? _mm_srli_epi16(a, 8) : _mm_and_si128(a, _mm_set1_epi16(255));
    if (size == 2)
        return _mm_srai_epi32(odd ? a : _mm_slli_epi32(a, 16), 16);
    return odd ? _mm_shuffle_epi32(a, 0x0d) : _mm_shuffle_epi32(a, 0x08);
}

V_INLINE __m128i fr_unzip(__m128i a, int odd_a, __m128i b, int odd_b, int size)
{
    a = fr_every_other(a, odd_a, size), b = fr_every_other(b, odd_b, size);
    return size == 1 ? _mm_packus_epi16(a, b) : size == 2 ? _mm_packs_epi32(a, b) : _mm_unpacklo_epi64(a, b);
}

/* A perfect shuffle of three vectors doubles each sample's place, modulo the last. Once for each
 * halving of a vector, that separates three channels. `undo` goes the other way. */
V_INLINE void fr_shuffle_three(__m128i *v, int size, bool undo)
{
    const __m128i a = v[0], b = v[1], c = v[2];
    v[0] = undo ? fr_unzip(a, 0, b, 0, size) : fr_zip(a, fr_sse2_high(b), size);
    v[1] = undo ? fr_unzip(c, 0, a, 1, size) : fr_zip(fr_sse2_high(a), c, size);
    v[2] = undo ? fr_unzip(b, 1, c, 1, size) : fr_zip(b, fr_sse2_high(c), size);
}

V_INLINE void fr_transpose_three(__m128i *v, int size, bool undo)
{
    fr_shuffle_three(v, size, undo), fr_shuffle_three(v, size, undo);
    if (size < 4)
        fr_shuffle_three(v, size, undo);
    if (size < 2)
        fr_shuffle_three(v, size, undo);
}

V_INLINE __m128i fr_sse2_channel(char *p, int size, int channels, int channel, int shift)
{
    const int count = channels >> shift, odd = channel & 1;
    __m128i v[4] = {V_PIECE(p, 0), V_PIECE(p, 1 % count), V_PIECE(p, 2 % count), V_PIECE(p, 3 % count)};
    if (channels == 3)
        return fr_transpose_three(v, size, false), v[channel];
    v[0] = fr_unzip(v[0], odd, v[1], odd, size);
    if (channels == 4)
        v[0] = fr_unzip(v[0], channel / 2, fr_unzip(v[2], odd, v[3], odd, size), channel / 2, size);
    return shift ? fr_zip(v[0], v[0], size) : v[0];
}

V_INLINE void fr_sse2_interleave(char *p, int size, int channels, __m128i a, __m128i b, __m128i c, __m128i d)
{
    __m128i v[3] = {a, b, c};
    if (channels == 3) {
        fr_transpose_three(v, size, true);
        V_PIECE(p, 0) = v[0], V_PIECE(p, 1) = v[1], V_PIECE(p, 2) = v[2];
        return;
    }
    if (channels == 4) {
        v[0] = fr_zip_high(a, c, size), v[1] = fr_zip_high(b, d, size);
        V_PIECE(p, 2) = fr_zip(v[0], v[1], size), V_PIECE(p, 3) = fr_zip_high(v[0], v[1], size);
        a = fr_zip(a, c, size), b = fr_zip(b, d, size);
    }
    V_PIECE(p, 0) = fr_zip(a, b, size), V_PIECE(p, 1) = fr_zip_high(a, b, size);
}

#elif defined(FR_NEON)
#define V_SIZED_1(name, ...) name(8, 16, __VA_ARGS__)
#define V_SIZED_2(name, ...) name(16, 8, __VA_ARGS__)
#define V_SIZED_4(name, ...) name(32, 4, __VA_ARGS__)

#define V_CHANNEL_0(bits, lanes, p, channels, channel) \
    (uint8x16_t)vld##channels##q_u##bits((const uint##bits##_t *)(const void *)(p)).val[channel]
#define V_HALF_CHANNEL(bits, p, channels, channel) \
    vcombine_u##bits(vld##channels##_u##bits((const uint##bits##_t *)(const void *)(p)).val[channel], vdup_n_u##bits(0))
#define V_CHANNEL_1(bits, lanes, ...) \
    (uint8x16_t)vzip1q_u##bits(V_HALF_CHANNEL(bits, __VA_ARGS__), V_HALF_CHANNEL(bits, __VA_ARGS__))
#define v_channel(p, size, channels, channel, shift) V_SIZED_##size(V_CHANNEL_##shift, p, channels, channel)

#define V_FIRST_2(type, a, b, c, d) (type)(a), (type)(b)
#define V_FIRST_3(type, a, b, c, d) (type)(a), (type)(b), (type)(c)
#define V_FIRST_4(type, a, b, c, d) (type)(a), (type)(b), (type)(c), (type)(d)
#define V_INTERLEAVE(bits, lanes, p, channels, ...) \
    do { \
        uint##bits##x##lanes##x##channels##_t all = {{V_FIRST_##channels(uint##bits##x##lanes##_t, __VA_ARGS__)}}; \
        vst##channels##q_u##bits((uint##bits##_t *)(void *)(p), all); \
    } while (0)
#define v_interleave(p, size, channels, ...) V_SIZED_##size(V_INTERLEAVE, p, channels, __VA_ARGS__)
#endif
