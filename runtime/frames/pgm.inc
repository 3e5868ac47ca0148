/* PGM, binary (`P5`) and ASCII (`P2`). Samples keep their stored values whatever the maximum. */

#define UNCLEAR_START \
    "it is unclear where the pixels start; exactly one white-space character must follow the maximum"

/* Stops before the end of the comment's line. */
static void skip_comment(open_file *file)
{
    int byte = peek_byte(file);
    if (byte == '#')
        while ((byte = peek_byte(file)) != EOF && byte != '\n' && byte != '\r')
            file->next++;
}

static void skip_blanks(open_file *file)
{
    for (skip_comment(file); is_blank(peek_byte(file)); skip_comment(file))
        file->next++;
}

/* Reads the digits that come next, after which a blank, a comment or the end must follow. */
static bool read_pgm_number(freia_rt_channel *channel, const char *what, uint32_t *number)
{
    open_file *file = &channel->file;
    uint64_t value = 0;
    int byte;
    for (; is_digit(byte = peek_byte(file)); file->next++)
        if ((value = value * 10 + (uint64_t)(byte - '0')) > UINT32_MAX)
            return refuse(channel, "%s is absurdly large", what);
    *number = (uint32_t)value;
    if (byte == EOF || byte == '#' || is_blank(byte))
        return true;
    if (byte > ' ' && byte < 0x7f)
        return refuse(channel, "%s is not a whole number: it has `%c`", what, byte);
    return refuse(channel, "%s is not a whole number: it has `\\x%02x`", what, (unsigned)byte);
}

static bool refuse_unknown_format(freia_rt_channel *channel)
{
    return refuse(channel, "not a PGM or PNG file: it starts with neither P2, P5 nor the signature of PNG "
        "or Y4M; raw frames need a stated format, such as nv12:640x480");
}

static bool read_pgm_header(freia_rt_channel *channel)
{
    static const char *const names[] = {"the width", "the height", "the maximum"};
    open_file *file = &channel->file;
    uint32_t fields[3] = {0};
    const int kind = take_text(file, "P") ? next_byte(file) : 0;
    if (kind > 0 && strchr("13467", kind))
        return refuse(channel, "this is a PBM, PPM or PAM file; save it as PGM or PNG");
    if (kind != '5' && kind != '2')
        return refuse_unknown_format(channel);
    for (size_t i = 0; i < 3; i++) {
        skip_blanks(file);
        if (peek_byte(file) == EOF)
            return refuse(channel, "the file ends before %s", names[i]);
        if (!read_pgm_number(channel, names[i], &fields[i]))
            return false;
    }
    if (fields[2] < 1 || fields[2] > 65535)
        return refuse(channel, "the maximum is %u, not from 1 to 65535", fields[2]);
    if (!claim_layout(channel, kind == '5' ? PGM : ASCII_PGM, fields[0], fields[1], fields[2] > 255 ? 2 : 1))
        return false;
    channel->layout.maximum = fields[2];
    return true;
}

/* Whether all of the file belongs to this frame, and we may look at the rest without waiting. */
static bool is_alone_in_file(const freia_rt_channel *channel)
{
    return !channel->report.is_stream && channel->file.is_regular;
}

static bool read_ascii_pgm(freia_rt_channel *channel)
{
    const frame_layout *layout = &channel->layout;
    const size_t wanted = (size_t)layout->frame_bytes;
    open_file *file = &channel->file;
    uint8_t *bytes = channel->frame.bytes;
    for (size_t done = 0; done < wanted;) {
        uint32_t sample = 0;
        /* Each sample takes at least two characters, so it is safe to read one for each ahead. */
        const size_t later = (wanted - done) / layout->sample_bytes - 1, held = file->end - file->next;
        file->promised = later > held ? later - held : 0;
        skip_blanks(file);
        if (peek_byte(file) == EOF)
            return refuse_as_cut_short(channel, done);
        if (!read_pgm_number(channel, "a sample", &sample))
            return false;
        if (sample > layout->maximum)
            return refuse(channel, "a sample is %u, above the maximum of %u", sample, layout->maximum);
        if (layout->sample_bytes == 2)
            bytes[done++] = (uint8_t)(sample >> 8);
        bytes[done++] = (uint8_t)sample;
    }
    if (!is_alone_in_file(channel))
        return true;
    skip_blanks(file);
    if (is_digit(peek_byte(file)))
        return refuse(channel, "there are more samples than the header's width and height allow");
    channel->has_more = peek_byte(file) != EOF;
    return true;
}

/* Bytes left over in a file may show that the first "pixels" were more of the header after all. */
static bool check_what_follows_pgm(freia_rt_channel *channel)
{
    open_file *file = &channel->file;
    const int pixel = *channel->frame.bytes, first = next_byte(file), second = next_byte(file);
    const bool is_usual = first == EOF || (first == 'P' && second == '5')
        || (first == '\n' && (second == EOF || second == 'P')) || (first == '\r' && second == '\n');
    if (!is_usual && (is_blank(pixel) || pixel == '#'))
        return refuse(channel, "the file is longer than its header says, so " UNCLEAR_START);
    while (is_blank(peek_byte(file)))
        file->next++;
    channel->has_more = (first != EOF && !is_blank(first)) || (second != EOF && !is_blank(second))
        || peek_byte(file) != EOF;
    return true;
}

static bool read_binary_pgm(freia_rt_channel *channel)
{
    open_file *file = &channel->file;
    /* Exactly one blank ends the header: what follows is pixels, whatever it looks like. Only a file's
     * length can show that it was CRLF. */
    skip_comment(file);
    if (next_byte(file) == '\r' && peek_byte(file) == '\n') {
        if (file->is_regular && bytes_left(file) == channel->layout.frame_bytes + 1)
            file->next++;
        else if (!is_alone_in_file(channel))
            return refuse(channel, "the header ends with CRLF, so in a stream " UNCLEAR_START);
    }
    return read_stored_frame(channel) && (!is_alone_in_file(channel) || check_what_follows_pgm(channel));
}

static int write_pgm_header(char *text, size_t room, const frame_layout *layout)
{
    return snprintf(text, room, "P5\n%u %u\n%u\n", layout->width, layout->height, layout->maximum);
}
