/* The images of a routine: its parameters, and the frames that it keeps between passes. */

static uint64_t fr_frame_pitch(const freia_data2d *image)
{
    return (uint64_t)fr_round(image->widthWa) * (image->bpp / 8);
}

static uint64_t fr_frame_bytes(const freia_data2d *image)
{
    return (uint64_t)fr_round((int64_t)image->heightWa * (int64_t)sizeof(freia_ptr))
        + fr_frame_pitch(image) * image->heightWa;
}

/* Whether an input must be copied first, because a store could overtake its reader. */
FR_SETUP bool fr_needs_snapshot(fr_view *view, const fr_view_spec *input, const fr_view_spec *spec,
    int32_t views, freia_data2d *const image[])
{
    for (; input->pass != FR_NO_PASS && views--; spec++)
        if (spec->role == FR_OUTPUT) {
            int overlap = freia_overlap(image[input->image], image[spec->image]);
            view->overwritten |= overlap == FREIA_SAME;
            if (overlap == FREIA_PARTLY || (overlap == FREIA_SAME && input->pass != spec->pass)) {
                view->overwritten = false;
                return true;
            }
        }
    return false;
}

FR_SETUP bool fr_open(fr_view *view, const fr_view_spec *spec, int32_t views,
    freia_data2d *const image[])
{
    uint64_t bytes = 0;
    char *memory;
    int32_t i;
    uint32_t y;
    for (i = 0; i < views; i++) {
        view[i].image = *image[spec[i].image];
        view[i].image.bpp = (uint32_t)spec[i].bits;
        view[i].overwritten = false;
        view[i].padded = spec[i].role == FR_FRAME
            || (spec[i].role == FR_INPUT && fr_needs_snapshot(&view[i], &spec[i], spec, views, image));
        bytes += view[i].padded ? fr_frame_bytes(&view[i].image) : 0;
    }
    if (!bytes)
        return true;
    if (bytes >= SIZE_MAX / 2 || !(memory = freia_rt_scratch((size_t)bytes)))
        return false;
    for (i = 0; i < views; i++)
        if (view[i].padded) {
            freia_data2d *frame = &view[i].image;
            size_t pitch = (size_t)fr_frame_pitch(frame);
            frame->row = (freia_ptr *)(void *)memory;
            memory += fr_frame_bytes(frame);
            frame->raw = memory - pitch * frame->heightWa;
            frame->width = frame->widthWa, frame->height = frame->heightWa;
            frame->xStartWa = frame->yStartWa = 0;
            for (y = 0; y < frame->height; y++) {
                frame->row[y] = (char *)frame->raw + y * pitch;
                if (spec[i].role == FR_INPUT)
                    memcpy(frame->row[y], (const void *)freia_row_start(image[spec[i].image], y),
                        freia_row_bytes(frame));
            }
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
FR_SETUP bool fr_volume_tells(const freia_data2d *marker, const freia_data2d *mask)
{
    int32_t bits = (int32_t)marker->bpp;
    uint64_t distance = 0;
    uint32_t x, y;
    if ((uint64_t)marker->widthWa * marker->heightWa <= UINT32_MAX >> bits)
        return true;
    for (y = 0; y < marker->heightWa; y++) {
        const char *from = (const char *)freia_row_start(marker, y);
        const char *to = (const char *)freia_row_start(mask, y);
        for (x = 0; x < marker->widthWa; x++)
            distance += (uint64_t)fr_abs(fr_get(to, bits, x) - fr_get(from, bits, x));
    }
    return distance <= UINT32_MAX;
}
