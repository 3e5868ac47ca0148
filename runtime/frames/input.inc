/* Reading frames: one from each file, or one after the other from a stream. */

/* False with no failure if the file or stream has ended before the frame. */
static bool read_header(freia_rt_channel *channel)
{
    open_file *file = &channel->file;
    channel->has_more = false;
    if (is_raw(channel->format)) {
        channel->layout = layout_of(channel->format, channel->stated_width, channel->stated_height, 0);
        channel->frame_span = channel->layout.frame_bytes;
        return peek_byte(file) != EOF;
    }
    if (channel->report.is_stream && channel->layout.format == Y4M)
        return read_y4m_header(channel);
    if (peek_byte(file) == 0xef && !take_text(file, "\xef\xbb\xbf"))
        return refuse_unknown_format(channel);
    skip_blanks(file);
    if (peek_byte(file) == *Y4M_SIGNATURE)
        return read_y4m_header(channel);
    if (peek_byte(file) == (uint8_t)*PNG_SIGNATURE)
        return read_png_header(channel);
    /* A stream that ends here may have lost digits of the maximum. */
    return peek_byte(file) != EOF && read_pgm_header(channel)
        && (!channel->report.is_stream || !file->has_ended || refuse_as_cut_short(channel, 0));
}

/* Reads the header of the frame that comes next, which `must_exist` or else may be the end. */
static bool begin_frame(freia_rt_channel *channel, bool must_exist)
{
    const char *name = channel->report.name;
    if ((channel->has_header = read_header(channel)) || channel->report.status)
        return channel->has_header;
    if (channel->file.error)
        return fail_with_errno(channel, name, channel->file.error);
    if (!must_exist)
        return false;
    if (!channel->report.is_stream)
        return fail(channel, name, "the file is empty");
    return fail(channel, name, "the stream ends before frame %llu", (unsigned long long)channel->start);
}

/* Fills `channel->frame`. */
static bool read_pixels(freia_rt_channel *channel)
{
    channel->has_header = false;
    if (!reserve(&channel->frame, channel->layout.frame_bytes))
        return fail_with_errno(channel, channel->report.name, ENOMEM);
    switch (channel->layout.format) {
    case PGM:
        return read_binary_pgm(channel);
    case ASCII_PGM:
        return read_ascii_pgm(channel);
    case PNG:
        return read_png(channel);
    default:
        if (!read_stored_frame(channel))
            return false;
        channel->has_more = is_alone_in_file(channel) && peek_byte(&channel->file) != EOF;
        return true;
    }
}

static bool skip_pixels(freia_rt_channel *channel)
{
    open_file *file = &channel->file;
    if (!file->can_seek || bytes_left(file) < channel->layout.frame_bytes)
        return read_pixels(channel);
    seek_to(file, offset_in(file) + channel->layout.frame_bytes);
    channel->has_header = false;
    return true;
}

/* Goes back to a frame that lies behind, or to the start if the frames' lengths have varied. */
static void rewind_stream(freia_rt_channel *channel, uint64_t frame)
{
    channel->position = channel->frame_span ? frame : 0;
    channel->has_header = false;
    seek_to(&channel->file, channel->position ? channel->first_offset + frame * channel->frame_span : 0);
}

/* After a failure in mid-frame. */
static bool lose_place(freia_rt_channel *channel)
{
    if (!channel->report.is_stream)
        close_file(channel);
    else if (channel->file.can_seek)
        rewind_stream(channel, channel->position);
    else
        channel->is_broken = true;
    return false;
}

static bool open_stream_frame(freia_rt_channel *channel, uint32_t index)
{
    const uint64_t wanted = channel->start + index;
    const char *name = channel->report.name;
    if (channel->is_broken)
        return fail(channel, name, "nothing more can be read after the error in frame %llu",
            (unsigned long long)channel->position);
    if (wanted < channel->position) {
        if (!channel->file.can_seek)
            return fail(channel, name, "frame %llu has gone by, and only a regular file can go back",
                (unsigned long long)wanted);
        rewind_stream(channel, wanted);
    }
    /* A file may have grown. */
    channel->file.has_ended &= !channel->file.can_seek;
    for (;; channel->position++) {
        if (!channel->has_header && !begin_frame(channel, index == 0))
            return channel->report.status && lose_place(channel);
        if (channel->position == wanted)
            return true;
        if (!skip_pixels(channel))
            return lose_place(channel);
    }
}

/* A link that leads nowhere is a bad frame, not the end. */
static bool is_missing(const char *path)
{
    struct stat about;
    return lstat(path, &about) != 0 && errno == ENOENT;
}

/* Ends the frames at a file that is missing, though a first must exist. */
static bool end_files(freia_rt_channel *channel, uint32_t index)
{
    const uint64_t later = next_number_with_file(channel, channel->start + index);
    /* Another program may be writing the frames, and have got further meanwhile. */
    const bool is_gap = later && is_missing(channel->path);
    if (index == 0 && is_gap)
        return fail(channel, channel->path, "No such file, but a later one exists: to start at %llu, use "
            "`start` in fdescio, or `Frames::starting_at` in Rust", (unsigned long long)later);
    if (index == 0)
        return fail_with_errno(channel, channel->path, ENOENT);
    if (is_gap) {
        channel->sequence = hash_of(channel->path);
        warn_once(channel, "the frames end here, since there is no such file; %s and any after it are not read",
            write_name(&channel->pattern, later, channel->other_path));
    }
    return false;
}

static bool open_frame(freia_rt_channel *channel, uint32_t index)
{
    open_file *file = &channel->file;
    if (channel->report.is_stream)
        return open_stream_frame(channel, index);
    if (channel->has_header && channel->position == index)
        return true;
    close_file(channel);
    choose_file(channel, index);
    if (!open_standard_stream(channel)) {
        if (is_missing(channel->path))
            return end_files(channel, index);
        if (!open_path(file, channel->path, O_RDONLY))
            return fail_with_errno(channel, channel->path, errno);
        channel->report.is_stream = may_be_stream(channel)
            && (!file->is_regular || is_raw(channel->format) || peek_byte(file) == *Y4M_SIGNATURE);
    }
    if (channel->report.is_stream) {
        /* This tells an output not to empty the file. */
        if (file->is_regular)
            flock(file->descriptor, LOCK_SH | LOCK_NB);
        channel->position = 0;
        channel->layout.format = PGM;
        return open_stream_frame(channel, index);
    }
    channel->position = index;
    return ((index == 0 || channel->pattern.is_numbered) && begin_frame(channel, true)) || lose_place(channel);
}

RT_PRIVATE bool freia_rt_channel_open_frame(freia_rt_channel *channel, uint32_t index)
{
    channel->report.status = FREIA_OK;
    if (!open_frame(channel, index))
        return false;
    channel->report.width = channel->layout.width;
    channel->report.height = channel->layout.height;
    channel->report.pixel_bytes = channel->layout.sample_bytes;
    return true;
}

RT_PRIVATE bool freia_rt_channel_read(freia_rt_channel *channel, const freia_rt_image *image)
{
    const frame_layout *layout = &channel->layout;
    unsigned all;
    if (!channel->has_header)
        return fail(channel, channel->report.name, "no frame is open");
    if (!check_size(channel, channel->report.name, layout->width, layout->height,
            "the image's working area", image->width, image->height))
        return false;
    if (!read_pixels(channel) || (channel->file.error && !refuse_as_cut_short(channel, 0)))
        return lose_place(channel);
    if (channel->report.is_stream)
        channel->position++;
    else
        close_file(channel);

    all = unpack_frame(layout, channel->frame.bytes, image);
    if (channel->has_more)
        warn_once(channel, "only the first image is read, and the file holds more; give each frame a file, "
            "and use " NUMBERED_NAME ", or send the file through a pipe");
    if (image->pixel_bytes == 1 && all > UINT8_MAX)
        warn_once(channel, LOW_BITS_WARNING);
    else if (all > INT16_MAX)
        warn_once(channel, "samples from 32768 up become negative pixels, since 16-bit images are signed");
    if (layout->maximum != full_scale(layout->sample_bytes))
        rt_store(&odd_maxima[layout->sample_bytes - 1], layout->maximum);
    return true;
}
