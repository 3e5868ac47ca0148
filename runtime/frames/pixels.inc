/* Between a frame's bytes and an image's pixels. Depths convert as in `freia_aipo_cast`.
 * Both directions return all values ORed together, as 16 bits, to show what does not fit. */

/* Which of a sample's two bytes is the high one. */
static size_t high_byte(const frame_layout *layout)
{
    return layout->format == Y4M || layout->format == GREY16;
}

/* Bytes from one sample to the next. */
static size_t sample_step(const frame_layout *layout)
{
    return layout->format == YUYV ? 2 : layout->sample_bytes;
}

static unsigned unpack_frame(const frame_layout *layout, const uint8_t *bytes, const freia_rt_image *image)
{
    const size_t width = image->width, step = sample_step(layout), high = high_byte(layout);
    const bool has_wide_samples = layout->sample_bytes == 2, has_wide_pixels = image->pixel_bytes == 2;
    unsigned all = 0;
    for (size_t y = 0; y < image->height; y++, bytes += layout->row_bytes) {
        void *row = freia_rt_row(image, y);
        if (step == 1 && !has_wide_pixels) {
            memcpy(row, bytes, width);
            continue;
        }
        for (size_t x = 0; x < width; x++) {
            const uint8_t *sample = bytes + x * step;
            const unsigned value = has_wide_samples ? (unsigned)sample[high] << 8 | sample[!high] : *sample;
            all |= value;
            if (has_wide_pixels)
                ((uint16_t *)row)[x] = (uint16_t)value;
            else
                ((uint8_t *)row)[x] = (uint8_t)value;
        }
    }
    return all;
}

static unsigned pack_frame(const frame_layout *layout, uint8_t *bytes, const freia_rt_image *image)
{
    enum { NEUTRAL_CHROMA = 128 };
    const size_t width = image->width, step = sample_step(layout), high = high_byte(layout);
    const bool has_wide_samples = layout->sample_bytes == 2, has_wide_pixels = image->pixel_bytes == 2;
    unsigned all = 0;
    if (layout->format == YUYV || layout->format == NV12)
        memset(bytes, NEUTRAL_CHROMA, (size_t)layout->frame_bytes);
    for (size_t y = 0; y < image->height; y++, bytes += layout->row_bytes) {
        const void *row = freia_rt_row(image, y);
        if (step == 1 && !has_wide_pixels) {
            memcpy(bytes, row, width);
            continue;
        }
        for (size_t x = 0; x < width; x++) {
            uint8_t *sample = bytes + x * step;
            const unsigned value = has_wide_pixels ? ((const uint16_t *)row)[x] : ((const uint8_t *)row)[x];
            all |= value;
            if (has_wide_samples)
                sample[high] = (uint8_t)(value >> 8), sample[!high] = (uint8_t)value;
            else
                *sample = (uint8_t)value;
        }
    }
    return all;
}
