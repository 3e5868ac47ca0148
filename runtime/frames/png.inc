/* Finds where a PNG ends, so that no byte after it is read. `freia_png.h` does the rest, in memory. */

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

/* Memory grows with the bytes that come, whatever a chunk claims. */
static bool gather(freia_rt_channel *channel, uint64_t count)
{
    byte_buffer *png = &channel->png;
    while (count && !channel->file.has_ended) {
        const size_t piece = count < 1 << 16 ? (size_t)count : 1 << 16;
        if (!reserve_more(png, piece)) {
            channel->file.error = ENOMEM;
            return false;
        }
        png->used += read_bytes(&channel->file, png->bytes + png->used, piece);
        count -= piece;
    }
    return !channel->file.has_ended;
}

static bool is_chunk_type(const uint8_t *type)
{
    for (size_t i = 0; i < 4; i++)
        if ((type[i] | 0x20) < 'a' || (type[i] | 0x20) > 'z')
            return false;
    return true;
}

/* A chunk is a length, a type, the data and a checksum. False unless the last is reached. */
static bool gather_chunks(freia_rt_channel *channel)
{
    for (bool is_last = false; !is_last;) {
        const uint8_t *head;
        uint64_t length = 0;
        if (!gather(channel, 8))
            return false;
        head = channel->png.bytes + channel->png.used - 8;
        for (size_t i = 0; i < 4; i++)
            length = length << 8 | head[i];
        is_last = !memcmp(head + 4, "IEND", 4);
        if (length > INT32_MAX || !is_chunk_type(head + 4) || !gather(channel, length + 4))
            return false;
    }
    return true;
}

static bool read_png_header(freia_rt_channel *channel)
{
    freia_png_header *header = &channel->png_header;
    byte_buffer *png = &channel->png;
    freia_png_cause cause;
    bool is_whole;
    png->used = 0;
    is_whole = gather(channel, 8) && !memcmp(png->bytes, PNG_SIGNATURE, 8) && gather_chunks(channel);
    if (png->used < 4 || memcmp(png->bytes, PNG_SIGNATURE, 4))
        return refuse_unknown_format(channel);
    /* In a file the decoder is the judge, since what is wrong may not concern the pixels. */
    if (!is_whole && is_alone_in_file(channel))
        gather(channel, 64 << 20);
    if (channel->file.error || (!is_whole && channel->report.is_stream))
        return refuse(channel, "bad PNG: frame %llu is damaged", (unsigned long long)channel->position);
    if (!freia_png_inspect(png->bytes, png->used, MOST_PIXELS, header, &cause))
        return refuse(channel, "%s", cause.text);
    channel->has_more = is_whole && is_alone_in_file(channel) && take_text(&channel->file, "\x89PNG");
    return claim_layout(channel, PNG, header->width, header->height, header->sample_bytes);
}

static bool read_png(freia_rt_channel *channel)
{
    freia_png_cause cause;
    if (!freia_png_decode(channel->png.bytes, channel->png.used, channel->frame.bytes,
            (size_t)channel->layout.frame_bytes, &cause))
        return refuse(channel, "%s", cause.text);
    if (channel->png_header.scaled_bits)
        warn_once(channel, "its %u-bit samples are scaled to 0-255", channel->png_header.scaled_bits);
    channel->has_more |= channel->png_header.is_animated;
    return true;
}

/* Makes `channel->png` of `channel->frame`. */
static bool encode_png(freia_rt_channel *channel, const frame_layout *layout)
{
    const freia_png_header header = {layout->width, layout->height, layout->sample_bytes, 0, false};
    freia_png_cause cause;
    channel->png.used = 0;
    return freia_png_encode(&header, channel->frame.bytes, append_bytes, &channel->png, &cause)
        || fail(channel, channel->report.name, "%s", cause.text);
}
