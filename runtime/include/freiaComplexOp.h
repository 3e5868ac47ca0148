/* Composite operations: sequences of atomic ones. `connexity` is 4, 6 or 8. */
#include "freia.h"

#ifndef FREIA_COMPLEX_OP_H
#define FREIA_COMPLEX_OP_H

/* `size` counts the steps of each erosion or dilation. */
freia_status freia_cipo_erode(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_dilate(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_open(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_close(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_gradient(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_inner_gradient(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_outer_gradient(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_open_tophat(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_close_tophat(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);

/* `size` steps on the marker, then one bound by the mask. */
freia_status freia_cipo_geodesic_dilate(freia_data2d *out, freia_input_ marker,
    freia_input_ mask, int32_t connexity, uint32_t size);
freia_status freia_cipo_geodesic_erode(freia_data2d *out, freia_input_ marker,
    freia_input_ mask, int32_t connexity, uint32_t size);

/* Geodesic steps of size 1, in place, until nothing changes. */
freia_status freia_cipo_geodesic_reconstruct_dilate(freia_data2d *marker,
    freia_input_ mask, int32_t connexity);
freia_status freia_cipo_geodesic_reconstruct_erode(freia_data2d *marker,
    freia_input_ mask, int32_t connexity);
freia_status freia_cipo_geodesic_reconstruct_dual(freia_data2d *marker,
    freia_input_ mask, int32_t connexity);

freia_status freia_cipo_geodesic_reconstruct_open(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_geodesic_reconstruct_close(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_geodesic_reconstruct_open_tophat(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);
freia_status freia_cipo_geodesic_reconstruct_close_tophat(freia_data2d *out, freia_input_ in,
    int32_t connexity, uint32_t size);

freia_status freia_cipo_regional_hminima(freia_data2d *out, freia_input_ in,
    int32_t level, int32_t connexity);
freia_status freia_cipo_regional_hmaxima(freia_data2d *out, freia_input_ in,
    int32_t level, int32_t connexity);

/* The same as their freia_aipo_ namesakes. */
freia_status freia_cipo_global_sad(freia_input_ a, freia_input_ b, uint32_t *sad);
freia_status freia_cipo_fast_correlation(freia_data2d *out, freia_input_ in,
    freia_input_ reference, uint32_t horizon);

#endif
