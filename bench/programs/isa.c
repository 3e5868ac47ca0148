/* Prints the instruction set that helpers choose on this machine. */
#include <stdio.h>

#include "freia_helper.h"

int main(void)
{
    static const char *const names[] = {
        [FREIA_RT_PLAIN] = "plain C", [FREIA_RT_SSE2] = "SSE2", [FREIA_RT_AVX2] = "AVX2",
        [FREIA_RT_AVX512] = "AVX-512", [FREIA_RT_NEON] = "NEON",
    };
    return puts(names[freia_rt_isa()]) < 0;
}
