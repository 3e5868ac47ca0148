/* WIDTH HEIGHT BITS N RADIUS SMOOTH: runs each of `functions` once, on images of its own. */
#include <stdlib.h>

#include "freia.h"

struct options { int radius, smooth; };
typedef void function(freia_data2d *, freia_data2d *, freia_data2d *, freia_data2d *, freia_data2d *,
    const struct options *, int);
extern function *const functions[];

int main(int argc, char **argv)
{
    const int width = atoi(argv[1]), height = atoi(argv[2]);
    const struct options options = {atoi(argv[5]), atoi(argv[6])};
    for (function *const *run = functions; *run; run++) {
        freia_data2d *im[5];
        for (int i = 0; i < 5; i++) {
            im[i] = freia_common_create_data(atoi(argv[3]), width, height);
            for (int at = 0; at < width * height; at++)
                freia_common_set(im[i], at % width, at / width, i < 3 ? at * i % 251 : i == 4 || !at ? 9 : 0);
        }
        (*run)(im[0], im[1], im[2], im[3], im[4], &options, atoi(argv[4]));
    }
    return argc != 7;
}
