/* The vectors of `blocks.inc` as arrays, for any processor. */

#define RT(name) rt_plain_##name
#define RT_TARGET
typedef union {
    uint8_t u8[16];
    int16_t i16[8];
} rt_plain_vector;

RT_INLINE rt_plain_vector RT(load)(const char *from)
{
    rt_plain_vector a;
    memcpy(&a, from, sizeof a);
    return a;
}

RT_INLINE void RT(store)(char *to, rt_plain_vector a)
{
    memcpy(to, &a, sizeof a);
}

RT_INLINE rt_plain_vector RT(splat)(int value, size_t size)
{
    rt_plain_vector a;
    size_t i;
    for (i = 0; i < sizeof a / size; i++)
        if (size == 1)
            a.u8[i] = (uint8_t)value;
        else
            a.i16[i] = (int16_t)value;
    return a;
}

RT_INLINE rt_plain_vector RT(extreme)(rt_plain_vector a, rt_plain_vector b, size_t size, bool greater)
{
    size_t i;
    for (i = 0; i < sizeof a / size; i++)
        if (size == 1)
            a.u8[i] = (a.u8[i] > b.u8[i]) == greater ? a.u8[i] : b.u8[i];
        else
            a.i16[i] = (a.i16[i] > b.i16[i]) == greater ? a.i16[i] : b.i16[i];
    return a;
}

RT_INLINE rt_plain_vector RT(window)(rt_plain_vector low, rt_plain_vector high, size_t start)
{
    const rt_plain_vector both[2] = {low, high};
    return RT(load)((const char *)both + start);
}

RT_INLINE rt_changes RT(changes)(rt_plain_vector a, rt_plain_vector b, size_t size)
{
    const size_t last = sizeof a - size;
    return (rt_changes){memcmp(&a, &b, sizeof a) != 0, memcmp(&a, &b, size) != 0,
        memcmp(a.u8 + last, b.u8 + last, size) != 0};
}

#include "blocks.inc"

#define rt_choose_block_functions() (&rt_plain_functions)
