/* One library call, OPERATION, on frames of BPP bits. */
#include "workload.h"

const uint32_t workload_bpp = BPP;

enum { erode, add, threshold };

freia_status workload(freia_data2d *out, freia_data2d *in[3], int32_t *measure)
{
    static const int32_t square[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};

    (void)measure;
    if (OPERATION == erode)
        return freia_aipo_erode_8c(out, in[0], square);
    if (OPERATION == add) /* OpenCV's saturates, which shows only at 8 bits */
        return (BPP == 8 ? freia_aipo_addsat : freia_aipo_add)(out, in[0], in[1]);
    return freia_aipo_threshold(out, in[0], 100, 255, true);
}
