/* Written for the original headers. It builds with ours, and with OWN_HEADER. */
#ifdef OWN_HEADER
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
typedef struct {
    void *raw, **row;
    uint32_t bpp, width, height, xStartWa, yStartWa, widthWa, heightWa;
#ifndef SHORTER
    uint32_t originalWidth, clId;
#endif
} freia_data2d;
typedef void (*freia_shutdown_func_t)(void);
#define FREIA_PRINT_BACKTRACE
void freia_debug_print_backtrace(void);
int32_t freia_common_init_data(freia_data2d *, void *, void **, uint32_t, uint32_t, uint32_t);
int32_t freia_common_init_data_link(freia_data2d *, freia_data2d *);
int32_t freia_common_set_wa(freia_data2d *, uint32_t, uint32_t, uint32_t, uint32_t);
int32_t freia_cipo_erode(freia_data2d *, freia_data2d *, int32_t, uint32_t);
bool freia_common_check_image_window_compat(freia_data2d *, ...);
bool freia_common_check_image_size_compat(freia_data2d *, ...);
bool freia_common_check_image_bpp_compat(freia_data2d *, ...);
int32_t freia_common_protect_coord(int32_t, uint32_t);
int32_t freia_common_getu(freia_data2d *, int32_t, int32_t);
int32_t freia_common_getb(freia_data2d *, int32_t, int32_t, int32_t);
int16_t freia_common_getu_int16_t(freia_data2d *, int32_t, int32_t);
int16_t freia_common_getb_int16_t(freia_data2d *, int32_t, int32_t, int16_t);
void freia_common_setu(freia_data2d *, int32_t, int32_t, int32_t);
#else
#include <freiaDebugErrors.h>
#endif

/* With our headers, this declares it again. */
int32_t freia_cipo_dilate(freia_data2d *, freia_data2d *, int32_t, uint32_t);

static int32_t (*const steps[])(freia_data2d *, freia_data2d *, int32_t, uint32_t) = {
    freia_cipo_dilate, freia_cipo_erode};
freia_shutdown_func_t on_exit_ = freia_debug_print_backtrace;

static struct { freia_data2d image; uint64_t after; } owner, link_;

int main(void)
{
    static int16_t pixels[4 * 3];
    static void *rows[3];
    freia_data2d *a = &owner.image, *b = &link_.image;
    int x;

    FREIA_PRINT_BACKTRACE;
    owner.after = link_.after = 7;
    freia_common_init_data(a, pixels, rows, 16, 4, 3);
    freia_common_init_data_link(b, a);
    freia_common_set_wa(b, 1, 1, 3, 2);
    freia_common_setu(b, -1, 2, -300);
    steps[1](a, a, 4, 1);
    printf("%d %d;", (int)owner.after, (int)link_.after);
    printf(" %d%d%d%d;", freia_common_check_image_window_compat(a, a, a, a, a, a, a, a, NULL),
        freia_common_check_image_window_compat(a, a, a, a, a, a, a, b, NULL),
        freia_common_check_image_size_compat(a, b, NULL),
        freia_common_check_image_bpp_compat(b, a, NULL));
    for (x = -4; x < 7; x++)
        printf(" %d/%d/%d/%d/%d", freia_common_protect_coord(x, 3), freia_common_getu(b, x, 1),
            freia_common_getb(b, x, 0, 9), freia_common_getu_int16_t(b, x, -1),
            freia_common_getb_int16_t(b, 0, x, -9));
    return 0;
}
