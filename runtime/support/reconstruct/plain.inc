/* The vectors of `blocks.inc` as those of GCC and Clang, which use whatever the processor has. */

/* No function here is called from another file, so how vectors are passed does not matter. */
#if !defined(__clang__)
#pragma GCC diagnostic ignored "-Wpsabi"
#endif

#define RT(name) rt_plain_##name
#define RT_TARGET
typedef uint8_t rt_plain_vector __attribute__((__vector_size__(16)));
typedef int16_t rt_plain_shorts __attribute__((__vector_size__(16)));
typedef uint64_t rt_plain_words __attribute__((__vector_size__(16)));

RT_INLINE RT(vector) RT(load)(const char *from)
{
    RT(vector) a;
    __builtin_memcpy(&a, from, sizeof a);
    return a;
}

RT_INLINE void RT(store)(char *to, RT(vector) a)
{
    __builtin_memcpy(to, &a, sizeof a);
}

RT_INLINE RT(vector) RT(splat)(int value, size_t size)
{
    return size == 1 ? (RT(vector)){0} + (uint8_t)value : (RT(vector))((RT(shorts)){0} + (int16_t)value);
}

RT_INLINE RT(vector) RT(extreme)(RT(vector) a, RT(vector) b, size_t size, bool greater)
{
#if __GNUC__ >= 12
    /* GCC finds the processor's minimum and maximum only in a loop, and Clang only in a selection. */
    union {
        RT(vector) whole;
        uint8_t u8[16];
        int16_t i16[8];
    } x = {a}, y = {b};
    size_t i;
    for (i = 0; i < sizeof a / size; i++)
        if (size == 1)
            x.u8[i] = (x.u8[i] > y.u8[i]) == greater ? x.u8[i] : y.u8[i];
        else
            x.i16[i] = (x.i16[i] > y.i16[i]) == greater ? x.i16[i] : y.i16[i];
    return x.whole;
#else
    const RT(vector) is_greater = size == 1 ? (RT(vector))(a > b) : (RT(vector))((RT(shorts))a > (RT(shorts))b);
    return greater ? (a & is_greater) | (b & ~is_greater) : (b & is_greater) | (a & ~is_greater);
#endif
}

/* These move the bytes of a word to lower addresses, and to higher ones. */
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define rt_earlier(word, bytes) ((word) << 8 * (bytes))
#define rt_later(word, bytes) ((word) >> 8 * (bytes))
#else
#define rt_earlier(word, bytes) ((word) >> 8 * (bytes))
#define rt_later(word, bytes) ((word) << 8 * (bytes))
#endif

/* By shifts of words, since not every processor can shuffle bytes. */
RT_INLINE RT(vector) RT(window)(RT(vector) low, RT(vector) high, size_t start)
{
    const RT(words) middle = {((RT(words))low)[1], ((RT(words))high)[0]};
    const RT(words) first = start < 8 ? (RT(words))low : middle, second = start < 8 ? middle : (RT(words))high;
    return (RT(vector))(start % 8 ? rt_earlier(first, start % 8) | rt_later(second, 8 - start % 8) : first);
}

RT_INLINE rt_changes RT(changes)(RT(vector) a, RT(vector) b, size_t size)
{
    const RT(words) differing = (RT(words))(a ^ b);
    return (rt_changes){(differing[0] | differing[1]) != 0, rt_later(differing[0], 8 - size) != 0,
        rt_earlier(differing[1], 8 - size) != 0};
}

#include "blocks.inc"
