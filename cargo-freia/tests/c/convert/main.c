/* Runs `run_all` on a small image, and prints the images that it shows. */
#include "freia.h"

void run_all(freia_data2d *out, freia_data2d *in);

void show(const char *name, freia_data2d *image)
{
    uint32_t sum = 0, at;

    for (at = 0; at < 64; at++)
        sum = sum * 31 + ((uint8_t *)image->row[at / 16])[at % 16];
    printf("%s %u\n", name, (unsigned)sum);
}

int main(void)
{
    freia_data2d *in = freia_common_create_data(8, 16, 4), *out = freia_common_create_data(8, 16, 4);
    int at;

    for (at = 0; at < 64; at++)
        ((uint8_t *)in->row[at / 16])[at % 16] = (uint8_t)(at * at * 7);
    run_all(out, in);
    return 0;
}
