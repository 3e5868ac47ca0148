/* Prints each exported array's address modulo 16, and a copy of each kernel. */
#include <string.h>

#include "freia.h"

extern char terapix_ucode_array[];

/* Otherwise the compiler would answer from what it expects. */
static const void *volatile address;
int32_t copy[9];

#define SHOW(kernel) (memcpy(copy, kernel, sizeof copy), address = kernel, show())

static __attribute__((__noinline__)) void show(void)
{
    printf("%d ", (int)((uintptr_t)address % 16));
    for (int at = 0; at < 9; at++)
        printf("%d", (int)copy[at]);
    printf("\n");
}

int main(void)
{
    SHOW(freia_morpho_kernel_4c);
    SHOW(freia_morpho_kernel_6c);
    SHOW(freia_morpho_kernel_8c);
    address = terapix_ucode_array;
    printf("%d\n", (int)((uintptr_t)address % 16));
    return 0;
}
