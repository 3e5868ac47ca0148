/* Y4M: a line that describes the stream, then for each frame a line and its planes. Luma comes first. */

#define Y4M_SIGNATURE "YUV4MPEG2"
#define Y4M_FRAME "FRAME"

typedef struct {
    /* How many planes follow the luma, and how many pixels across and down share one of their samples. */
    uint32_t planes, across, down;
    uint32_t bits;
} y4m_colours;

/* Reads a name such as `420jpeg`, `mono16` or `422p10`. */
static bool parse_y4m_colours(const char *name, y4m_colours *colours)
{
    static const struct {
        char name[9];
        y4m_colours colours;
    } known[] = {
        {"mono", {0, 1, 1, 8}}, {"411", {2, 4, 1, 8}}, {"420", {2, 2, 2, 8}}, {"422", {2, 2, 1, 8}},
        {"444alpha", {3, 1, 1, 8}}, {"444", {2, 1, 1, 8}},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (!strncmp(name, known[i].name, strlen(known[i].name))) {
            const char *rest = name + strlen(known[i].name);
            *colours = known[i].colours;
            if (!*rest || !strcmp(rest, "jpeg") || !strcmp(rest, "mpeg2") || !strcmp(rest, "paldv"))
                return true;
            rest += *rest == 'p';
            return take_number(&rest, &colours->bits) && !*rest && colours->bits >= 8 && colours->bits <= 16;
        }
    return false;
}

/* Reads up to a space or the line's end. A word that is too long ends in `?`, as no good one does. */
static void read_y4m_word(open_file *file, char *word, size_t room)
{
    size_t used = 0;
    for (int byte; (byte = peek_byte(file)) != EOF && byte != ' ' && byte != '\n'; file->next++)
        if (used < room - 1)
            word[used++] = byte > ' ' && byte < 0x7f ? (char)byte : '?';
        else
            word[used - 1] = '?';
    word[used] = '\0';
}

static bool read_y4m_stream_header(freia_rt_channel *channel)
{
    open_file *file = &channel->file;
    y4m_colours colours = {2, 2, 2, 8};
    uint32_t width = 0, height = 0;
    uint64_t plane;
    if (!take_text(file, Y4M_SIGNATURE))
        return refuse_unknown_format(channel);
    while (take_text(file, " ")) {
        char word[32];
        const char *rest = word + 1;
        read_y4m_word(file, word, sizeof word);
        if ((*word == 'W' || *word == 'H') && (!take_number(&rest, *word == 'W' ? &width : &height) || *rest))
            return refuse(channel, "bad Y4M: `%s` is not a width or a height", word);
        if (*word == 'C' && !parse_y4m_colours(rest, &colours))
            return refuse(channel, "the Y4M has the colour space `%s`; use mono, 420, 422 or 444", rest);
    }
    if (!take_text(file, "\n"))
        return refuse(channel, "bad Y4M: its first line has no end");
    if (!claim_layout(channel, Y4M, width, height, colours.bits > 8 ? 2 : 1))
        return false;
    plane = (uint64_t)((width - 1) / colours.across + 1) * ((height - 1) / colours.down + 1);
    channel->layout.frame_bytes += colours.planes * plane * channel->layout.sample_bytes;
    channel->layout.maximum = (1u << colours.bits) - 1;
    return true;
}

/* False with no failure at the end of the frames. Streams may be joined, each with its first line. */
static bool read_y4m_header(freia_rt_channel *channel)
{
    open_file *file = &channel->file;
    while (peek_byte(file) == *Y4M_SIGNATURE) {
        if (!read_y4m_stream_header(channel))
            return false;
        channel->frame_span = 0;
        if (file->can_seek && channel->position == 0) {
            channel->first_offset = offset_in(file);
            channel->frame_span = strlen(Y4M_FRAME "\n") + channel->layout.frame_bytes;
        }
    }
    if (peek_byte(file) == EOF)
        return false;
    if (!take_text(file, Y4M_FRAME))
        return refuse(channel, "bad Y4M: frame %llu does not start with `" Y4M_FRAME "`",
            (unsigned long long)channel->position);
    for (int byte; (byte = next_byte(file)) != '\n'; channel->frame_span = 0)
        if (byte == EOF)
            return refuse(channel, "the file is cut short");
    return true;
}

/* A channel knows no frame rate, and the format needs one. */
static int write_y4m_header(char *text, size_t room, const frame_layout *layout, bool is_first)
{
    if (!is_first)
        return snprintf(text, room, Y4M_FRAME "\n");
    return snprintf(text, room, Y4M_SIGNATURE " W%u H%u F25:1 Ip A1:1 Cmono%s XCOLORRANGE=FULL\n" Y4M_FRAME "\n",
        layout->width, layout->height, layout->sample_bytes == 2 ? "16" : "");
}
