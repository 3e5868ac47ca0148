/* Prints ten times `near()`, plus `far()`, plus the last of `offsets`: 16 if none is replaced. */
#include "freia.h"

int far(void);
extern const int offsets[2];

int near(void) { return 1; }

int measure(void)
{
    freia_data2d *image = freia_common_create_data(8, 4, 4);
    int32_t most = 0;

    freia_common_set(image, 0, 0, 0); /* The region starts after this. */
    freia_aipo_add_const(image, image, 10 * near());
    freia_aipo_add_const(image, image, far() + offsets[1]);
    freia_aipo_global_max(image, &most);
    freia_common_destruct_data(image);
    return most;
}
