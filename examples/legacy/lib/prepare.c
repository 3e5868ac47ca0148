/* What every frame goes through before it is inspected. */
#include "surface.h"

freia_status remove_grain(freia_data2d *clean, freia_data2d *frame)
{
    freia_status status;

    TRY(freia_cipo_open(clean, frame, 8, GRAIN_SIZE));
#ifdef DARK_GRAIN
    TRY(freia_cipo_close(clean, clean, 8, GRAIN_SIZE));
#endif
    TRY(freia_aipo_subsat_const(clean, clean, 10)); /* the camera's black level */
done:
    return status;
}

freia_status measure_focus(freia_data2d *frame, verdict *found)
{
    freia_data2d *edges = IMAGE_LIKE(frame);
    freia_status status;

    TRY(freia_cipo_gradient(edges, frame, 8, 1));
    TRY(freia_aipo_global_max(edges, &found->sharpness));
done:
    freia_common_destruct_data(edges);
    return status;
}
