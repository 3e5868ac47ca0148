/* The images of a routine: its parameters, and the frames that it keeps between passes. */

static uint64_t fr_frame_pitch(const freia_rt_image *image)
{
    return (uint64_t)fr_round_width(image->width) * image->pixel_bytes;
}

/* Whether an input must be copied first, because a store could overtake its reader. */
FR_SETUP bool fr_needs_snapshot(fr_view *view, const fr_view_spec *input, const fr_view_spec *spec,
    int32_t views, const freia_rt_image image[])
{
    for (; input->pass != FR_NO_PASS && views--; spec++)
        if (spec->role == FR_OUTPUT) {
            int overlap = freia_rt_overlap(&image[input->image], &image[spec->image]);
            view->overwritten |= overlap == FREIA_SAME;
            if (overlap == FREIA_PARTLY || (overlap == FREIA_SAME && input->pass != spec->pass)) {
                view->overwritten = false;
                return true;
            }
        }
    return false;
}

/* Gives each frame and each copy of an input its pixels. */
FR_SETUP bool fr_open(fr_view *view, const fr_view_spec *spec, int32_t views,
    const freia_rt_image image[])
{
    uint64_t bytes = 0;
    char *memory;
    int32_t i;
    uint32_t y;
    for (i = 0; i < views; i++) {
        freia_rt_image *own = &view[i].image;
        *own = image[spec[i].image];
        if (spec[i].role == FR_FRAME)
            own->pixel_bytes = (uint32_t)spec[i].bytes;
        view[i].overwritten = false;
        view[i].padded = spec[i].role == FR_FRAME
            || (spec[i].role == FR_INPUT && fr_needs_snapshot(&view[i], &spec[i], spec, views, image));
        bytes += view[i].padded ? fr_frame_pitch(own) * own->height : 0;
    }
    if (!bytes)
        return true;
    if (bytes >= SIZE_MAX / 2 || !(memory = freia_rt_scratch((size_t)bytes)))
        return false;
    for (i = 0; i < views; i++) {
        freia_rt_image *own = &view[i].image;
        if (!view[i].padded)
            continue;
        own->rows = NULL, own->pixels = memory, own->stride = (ptrdiff_t)fr_frame_pitch(own);
        memory += fr_frame_pitch(own) * own->height;
        for (y = 0; spec[i].role == FR_INPUT && y < own->height; y++)
            memcpy(freia_rt_row(own, y), freia_rt_row(&image[spec[i].image], y), freia_rt_row_bytes(own));
    }
    return true;
}

FR_SETUP void fr_swap(fr_view *a, fr_view *b)
{
    fr_view kept = *a;
    *a = *b;
    *b = kept;
}

/* Whether a volume, wrapped to 32 bits, changes whenever the marker moves towards the mask. */
FR_SETUP bool fr_volume_cannot_wrap(const freia_rt_image *marker, const freia_rt_image *mask)
{
    int32_t bits = 8 * (int32_t)marker->pixel_bytes;
    uint64_t distance = 0;
    uint32_t x, y;
    if ((uint64_t)marker->width * marker->height <= UINT32_MAX >> bits)
        return true;
    for (y = 0; y < marker->height; y++) {
        const char *from = freia_rt_row(marker, y);
        const char *to = freia_rt_row(mask, y);
        for (x = 0; x < marker->width; x++)
            distance += (uint64_t)fr_abs(fr_get(to, bits, x) - fr_get(from, bits, x));
    }
    return distance <= UINT32_MAX;
}
