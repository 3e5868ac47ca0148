#include "freia.h"

int main(void)
{
    freia_data2d *image = freia_common_create_data(8, 8, 8);
    int32_t volume = 0;

    if (freia_common_set(image, 0, 0, 255), 1) {
#ifdef FREIA_FRESH_1_698d7186de6e5d3c /* Generated, with helpers/converted-5b2988c782.inc: do not edit. */
        FREIA_FRESH_1_698d7186de6e5d3c; /* A helper replaces the statements below, unless a guard fails. */
        {
            int64_t freia_result[1];
            __auto_type freia_image_0 = image;
            if (!(freia_image_0 != 0)) goto freia_0_0_next;
            uint32_t freia_image_bpp_2 = freia_image_0->bpp;
            if (!(freia_image_bpp_2 == 8u)) goto freia_0_0_next;
            extern int freia_helper_d27a1475b8849335(const freia_data2d *image0, int64_t *result);
            if (!freia_helper_d27a1475b8849335(freia_image_0, freia_result)) { goto freia_0_0_next; }
            volume = ((int32_t)freia_result[0]);
            goto freia_0_0_done;
        } freia_0_0_next:;
        { extern void freia_rt_count_guard_failure(void); freia_rt_count_guard_failure(); }
        freia_0_as_written:;
#endif /* FREIA_FRESH_1_698d7186de6e5d3c */
#line 9 /* FREIA_FRESH_1_698d7186de6e5d3c */
        freia_aipo_copy(image, image);
        freia_cipo_dilate(image, image, 4, 1), freia_aipo_global_vol(image, &volume);
#ifdef FREIA_FRESH_1_698d7186de6e5d3c /* Generated: the region ends. */
        if (0) { freia_0_0_done:;
        }
#endif /* FREIA_FRESH_1_698d7186de6e5d3c, within a line */
#line 10 /* FREIA_FRESH_1_698d7186de6e5d3c */
 } freia_shutdown();
    fflush(stdout);
    printf("%d at line %d\n", (int)volume, __LINE__);
    return 0;
}
