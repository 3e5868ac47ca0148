/* Lane operations that read a table. `lookup_u8` takes bytes to bytes. A `gather` takes 32-bit
 * indices to entries of its type, in 32-bit lanes. */

#define p_lookup_u8(table, a) (uint8_t)(table)[a]
#define p_gather_u8 p_lookup_u8
#define p_gather_i16(table, a) fr_get(table, 16, a)
#define p_gather_u16(table, a) (uint16_t)fr_get(table, 16, a)
#define p_gather_i32(table, a) fr_get(table, 32, a)

/* Where no instruction does it, lanes are read one by one. */
#define V_BY_LANE(isa, name, vector, lane_type) \
    static inline FREIA_SPARE isa##_target vector isa##_##name(const char *table, vector a) \
    { \
        lane_type lane[16 / sizeof(lane_type)]; \
        memcpy(lane, &a, 16); \
        for (size_t i = 0; i < 16 / sizeof(lane_type); i++) \
            lane[i] = p_##name(table, lane[i]); \
        return memcpy(&a, lane, 16), a; \
    }
#define V_GATHERS_BY_LANE(isa, vector) \
    V_BY_LANE(isa, gather_u8, vector, int32_t) \
    V_BY_LANE(isa, gather_i16, vector, int32_t) \
    V_BY_LANE(isa, gather_u16, vector, int32_t) \
    V_BY_LANE(isa, gather_i32, vector, int32_t)

#define v_lookup_u8 FR_ISA(lookup_u8)
#define v_gather_u8 FR_ISA(gather_u8)
#define v_gather_i16 FR_ISA(gather_i16)
#define v_gather_u16 FR_ISA(gather_u16)
#define v_gather_i32 FR_ISA(gather_i32)

#if defined(FR_X86)
V_BY_LANE(fr_sse2, lookup_u8, __m128i, uint8_t)
V_GATHERS_BY_LANE(fr_sse2, __m128i)

/* A shuffle looks up the low four bits, and gives 0 if the top one is set. The three between choose
 * among the rows of the table. */
#define V_FROM_ROW(row, index) _mm256_shuffle_epi8(fr_avx2_table(*(const fr_sse2_loose *)(const void *)(table + 16 * (row))), index)
#define V_OF_2_ROWS(row) (V_FROM_ROW(row, a) | V_FROM_ROW((row) + 8, upper))
#define V_OF_4_ROWS(row) _mm256_blendv_epi8(V_OF_2_ROWS(row), V_OF_2_ROWS((row) + 1), bit4)
#define V_OF_8_ROWS(row) _mm256_blendv_epi8(V_OF_4_ROWS(row), V_OF_4_ROWS((row) + 2), bit5)
static inline FREIA_SPARE fr_avx2_target __m256i fr_avx2_lookup_u8(const char *table, __m256i a)
{
    const __m256i upper = a ^ _mm256_set1_epi8(-128);
    const __m256i bit4 = _mm256_slli_epi16(a, 3), bit5 = _mm256_slli_epi16(a, 2), bit6 = _mm256_slli_epi16(a, 1);
    return _mm256_blendv_epi8(V_OF_8_ROWS(0), V_OF_8_ROWS(4), bit6);
}
#define fr_avx512_lookup_u8(table, a) \
    V_PERMUTE_256(v_load(table), v_load((table) + 64), v_load((table) + 128), v_load((table) + 192), a)

/* A narrow entry is shifted out of the word that holds it, so nothing past the table is read. */
#define V_GATHER_NARROW(type, bits, table, a) \
    v_shr_in(type, \
        V_IN(u32, v_gather_i32(table, v_shr_i32(a, 16 / (bits))), <<, \
            (~(FR_ISA(u32))(a) & (32 / (bits) - 1)) * (bits)), \
        32 - (bits))
#define v_shr_in(type, a, count) (v_vector)((FR_ISA(type))(a) >> (count))
#define fr_avx2_gather_i32(table, a) _mm256_i32gather_epi32((const int *)(const void *)(table), a, 4)
#define fr_avx2_gather_u8(table, a) V_GATHER_NARROW(u32, 8, table, a)
#define fr_avx2_gather_i16(table, a) V_GATHER_NARROW(i32, 16, table, a)
#define fr_avx2_gather_u16(table, a) V_GATHER_NARROW(u32, 16, table, a)
#define fr_avx512_gather_i32(table, a) _mm512_i32gather_epi32(a, table, 4)
#define fr_avx512_gather_u8 fr_avx2_gather_u8
#define fr_avx512_gather_i16 fr_avx2_gather_i16
#define fr_avx512_gather_u16 fr_avx2_gather_u16

#elif defined(FR_NEON)
V_GATHERS_BY_LANE(fr_neon, uint8x16_t)

/* An index outside the entries at hand leaves its lane as it is. */
V_FUNCTION uint8x16_t fr_neon_lookup_u8(const char *table, uint8x16_t a)
{
#if defined(__aarch64__)
    uint8x16_t found = a;
    for (int first = 0; first < 256; first += 64) {
        const char *from = table + first;
        uint8x16x4_t entries = {{v_load(from), v_load(from + 16), v_load(from + 32), v_load(from + 48)}};
        found = vqtbx4q_u8(found, entries, vsubq_u8(a, v_splat_u8(first)));
    }
    return found;
#else
    uint8x8_t low = vget_low_u8(a), high = vget_high_u8(a);
    _Pragma("GCC unroll 8") for (int first = 0; first < 256; first += 32, a = vsubq_u8(a, v_splat_u8(32))) {
        const uint8x16_t start = v_load(table + first), end = v_load(table + first + 16);
        const uint8x8x4_t entries = {{vget_low_u8(start), vget_high_u8(start), vget_low_u8(end), vget_high_u8(end)}};
        low = vtbx4_u8(low, entries, vget_low_u8(a)), high = vtbx4_u8(high, entries, vget_high_u8(a));
    }
    return vcombine_u8(low, high);
#endif
}
#endif
