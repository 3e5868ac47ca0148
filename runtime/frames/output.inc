/* Writing frames: each to a file, or one after the other to a stream. Nothing is held back. */

enum { LONGEST_HEADER = 128 };

RT_PRIVATE void freia_rt_channel_open_output(freia_rt_channel *channel)
{
    struct stat about;
    bool is_special;
    if (!may_be_stream(channel) || channel->file.descriptor >= 0)
        return;
    choose_file(channel, 0);
    if (open_standard_stream(channel))
        return;
    is_special = stat(channel->path, &about) == 0 && !S_ISREG(about.st_mode) && !S_ISDIR(about.st_mode);
    channel->report.is_stream = is_special || channel->format == Y4M || is_raw(channel->format);
    /* A reader that already waits then sees the end, even if no frame comes. To wait for one could
     * deadlock with a program that feeds our input first, so that is left to the first frame. */
    if (is_special && S_ISFIFO(about.st_mode))
        open_path(&channel->file, channel->path, O_WRONLY | O_NONBLOCK);
}

static void warn_of_replaced_frame(freia_rt_channel *channel)
{
    warn_once(channel, "this frame replaces one that was written before; to keep all, open the output "
        "once and use " NUMBERED_NAME);
}

/* Whether a stream's frames are being read from that regular file. */
static bool is_being_read(const char *path)
{
    struct stat about;
    const int descriptor = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    const bool is_locked = descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (descriptor >= 0)
        close(descriptor);
    return is_locked;
}

/* An output comes back to its first file if its name has no number, or if it is opened again. */
static bool create_file(freia_rt_channel *channel, bool is_first_file)
{
    static hash_set first_files;
    const bool was_there = !is_missing(channel->path);
    if (!open_path(&channel->file, channel->path, O_WRONLY | O_CREAT | O_TRUNC))
        return fail_with_errno(channel, channel->path, errno);
    if (is_first_file && !channel->is_literal && !insert_hash(&first_files, channel->sequence) && was_there
        && channel->file.is_regular)
        warn_of_replaced_frame(channel);
    return true;
}

static bool write_to_file(freia_rt_channel *channel, uint32_t index, const byte_buffer *encoded)
{
    open_file *file = &channel->file;
    if (!create_file(channel, index == 0 || !channel->pattern.is_numbered))
        return false;
    write_bytes(file, encoded->bytes, encoded->used);
    if (!close_file(channel) && !file->error)
        file->error = errno;
    return !file->error || fail_with_errno(channel, channel->path, file->error);
}

/* `number` is the frame's place in the stream. */
static bool write_to_stream(freia_rt_channel *channel, uint64_t number, const frame_layout *layout,
    const byte_buffer *encoded)
{
    open_file *file = &channel->file;
    if (file->descriptor < 0 && is_being_read(channel->path))
        return fail(channel, channel->path, "the file is still being read, and writing would destroy its frames");
    if (file->descriptor < 0 && !create_file(channel, true))
        return false;
    if (file->can_seek) {
        channel->frame_span = layout->frame_bytes + (layout->format == Y4M ? strlen(Y4M_FRAME "\n") : 0);
        if (number == 0)
            channel->first_offset = encoded->used - channel->frame_span;
        seek_to(file, number ? channel->first_offset + number * channel->frame_span : 0);
    }
    /* On a pipe the error stays, since nothing can follow half a frame. */
    if (channel->report.is_standard)
        write_to_stdout(file, encoded);
    else
        write_bytes(file, encoded->bytes, encoded->used);
    if (file->error == EPIPE)
        return fail(channel, channel->report.name, "the reader has closed the pipe");
    if (file->error)
        return fail_with_errno(channel, channel->report.name, file->error);
    if (number < channel->position)
        warn_of_replaced_frame(channel);
    else
        channel->position++;
    channel->layout = *layout;
    return true;
}

/* Only PGM and PNG say a size for each frame. */
static bool check_fits_output(freia_rt_channel *channel, uint64_t number, const frame_layout *layout)
{
    const frame_layout *first = &channel->layout;
    const char *name = channel->report.name;
    if (channel->stated_width && !check_size(channel, name, layout->width, layout->height,
            "the stated size", channel->stated_width, channel->stated_height))
        return false;
    if (number > channel->position)
        return fail(channel, name, "frame %llu cannot be written before frame %llu",
            (unsigned long long)number, (unsigned long long)channel->position);
    if (!channel->position || layout->format == PGM || layout->format == PNG)
        return true;
    if (layout->sample_bytes != first->sample_bytes)
        return fail(channel, name, "the frame has %u bits, but the first has %u", 8 * layout->sample_bytes,
            8 * first->sample_bytes);
    return check_size(channel, name, layout->width, layout->height, "the first", first->width, first->height);
}

/* The frame's place in its file. Only a regular file is written where `index` says. */
static uint64_t place_in_file(const freia_rt_channel *channel, uint32_t index)
{
    const open_file *file = &channel->file;
    struct stat about;
    if (!channel->report.is_stream)
        return 0;
    if (file->descriptor >= 0)
        return file->can_seek && channel->format != PGM && channel->format != PNG ? index : channel->position;
    return stat(channel->path, &about) == 0 && !S_ISREG(about.st_mode) ? 0 : index;
}

RT_PRIVATE bool freia_rt_channel_write(freia_rt_channel *channel, uint32_t index,
    const freia_rt_image *image, uint32_t sample_bytes)
{
    const frame_layout layout = layout_of(channel->format, image->width, image->height, sample_bytes);
    const uint32_t odd_maximum = rt_load(&odd_maxima[layout.sample_bytes - 1]);
    byte_buffer *frame = &channel->frame, *encoded = layout.format == PNG ? &channel->png : frame;
    uint64_t number;
    unsigned all;
    freia_rt_channel_open_output(channel);
    if (!channel->report.is_stream)
        choose_file(channel, index);
    number = place_in_file(channel, index);
    if (!check_fits_output(channel, number, &layout))
        return false;
    if ((uint64_t)image->width * image->height > PTRDIFF_MAX / 4
        || !reserve(frame, LONGEST_HEADER + layout.frame_bytes))
        return fail_with_errno(channel, channel->report.name, ENOMEM);

    frame->used = 0;
    if (layout.format == PGM)
        frame->used = (size_t)write_pgm_header((char *)frame->bytes, LONGEST_HEADER, &layout);
    else if (layout.format == Y4M)
        frame->used = (size_t)write_y4m_header((char *)frame->bytes, LONGEST_HEADER, &layout, number == 0);
    all = pack_frame(&layout, frame->bytes + frame->used, image);
    frame->used += (size_t)layout.frame_bytes;
    if (layout.format == PNG && !encode_png(channel, &layout))
        return false;
    if (channel->report.is_stream ? !write_to_stream(channel, number, &layout, encoded)
                                  : !write_to_file(channel, index, encoded))
        return false;

    if (layout.sample_bytes == 1 && all > UINT8_MAX)
        warn_once(channel, LOW_BITS_WARNING);
    else if (all > INT16_MAX)
        warn_once(channel, "negative pixels are written as samples from 32768 up, since files are unsigned");
    if (odd_maximum)
        warn_once(channel, "the maximum is written as %u, but an input's was %u; samples are not rescaled, "
            "so the frame looks darker", layout.maximum, odd_maximum);
    return true;
}
