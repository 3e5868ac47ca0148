/* Prints the instruction set that helpers choose on this machine, as FREIA_ISA names it. */
#include <stdio.h>

#include "freia_helper.h"

int main(void)
{
    static const char *const names[] = {
        [FREIA_RT_PLAIN] = "plain", [FREIA_RT_SSE2] = "sse2", [FREIA_RT_AVX2] = "avx2",
        [FREIA_RT_AVX512] = "avx512", [FREIA_RT_NEON] = "neon",
    };
    return puts(names[freia_rt_isa()]) < 0;
}
