/* The names of formats, such as `png` or `nv12:640x480`, and how each lays a frame out. */

static bool is_raw(frame_format format)
{
    return format >= GREY;
}

/* Whether the `length` bytes of `text` are `name` in any case. */
static bool is_named(const char *text, size_t length, const char *name)
{
    if (length != strlen(name))
        return false;
    for (size_t i = 0; i < length; i++)
        if ((text[i] >= 'A' && text[i] <= 'Z' ? text[i] - 'A' + 'a' : text[i]) != name[i])
            return false;
    return true;
}

static frame_format format_of_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (dot && is_named(dot, strlen(dot), ".png"))
        return PNG;
    return dot && is_named(dot, strlen(dot), ".y4m") ? Y4M : PGM;
}

static bool is_within_limits(uint32_t width, uint32_t height)
{
    return width && height && (uint64_t)width * height <= MOST_PIXELS;
}

/* `size` is what follows the format's name in `text`. */
static bool set_raw_size(freia_rt_channel *channel, const char *place, const char *text, const char *size)
{
    uint32_t width = 0, height = 0;
    const int name_length = (int)(size - text);
    if (*size && !is_raw(channel->format))
        return fail(channel, place, "`%.200s` has a size, which only raw formats take", text);
    if (is_raw(channel->format) && (*size || channel->is_input)) {
        if (*size++ != ':' || !take_number(&size, &width) || *size++ != 'x'
            || !take_number(&size, &height) || *size)
            return fail(channel, place, "`%.200s` needs the frames' size, as in `%.*s:640x480`", text,
                name_length, text);
        if (!is_within_limits(width, height))
            return fail(channel, place, "`%.200s`: a frame has from 1 to %u pixels", text, MOST_PIXELS);
    }
    channel->stated_width = width;
    channel->stated_height = height;
    return true;
}

static bool set_format(freia_rt_channel *channel, const char *place, const char *text)
{
    /* The second names are ffmpeg's. */
    static const struct {
        char name[9];
        frame_format format;
    } formats[] = {
        {"pgm", PGM}, {"png", PNG}, {"y4m", Y4M}, {"grey", GREY}, {"gray", GREY}, {"grey16", GREY16},
        {"gray16le", GREY16}, {"gray16", GREY16}, {"yuyv", YUYV}, {"yuyv422", YUYV}, {"nv12", NV12},
    };
    const size_t length = strcspn(text, ":");
    const bool is_camera = is_named(text, length, "v4l");
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (is_named(text, length, formats[i].name)) {
            channel->format = formats[i].format;
            return set_raw_size(channel, place, text, text + length);
        }
    if (is_camera || is_named(text, length, "sdl"))
        return fail(channel, place, "type `%.200s` (%s) is not supported; use files, or a pipe %s", text,
            is_camera ? "a camera" : "a window", is_camera ? "from ffmpeg" : "to ffplay");
    return fail(channel, place,
        "unknown type `%.200s`; use `pgm`, `png`, `y4m`, `grey`, `grey16`, `yuyv` or `nv12`", text);
}

/* A raw format has its own depth, whatever `sample_bytes` says. */
static frame_layout layout_of(frame_format format, uint32_t width, uint32_t height, uint32_t sample_bytes)
{
    /* Two pixels share their chroma, so an odd side is rounded up. */
    const uint64_t even_width = (uint64_t)width + width % 2, half_height = height / 2 + height % 2;
    frame_layout layout = {format, width, height, sample_bytes, 0, 0, 0};
    if (is_raw(format))
        layout.sample_bytes = format == GREY16 ? 2 : 1;
    layout.maximum = full_scale(layout.sample_bytes);
    layout.row_bytes = format == YUYV ? 2 * even_width : (uint64_t)width * layout.sample_bytes;
    layout.frame_bytes = layout.row_bytes * height + (format == NV12 ? even_width * half_height : 0);
    return layout;
}

/* Takes what a header claims, if that is within the limits. */
static bool claim_layout(freia_rt_channel *channel, frame_format format, uint32_t width, uint32_t height,
    uint32_t sample_bytes)
{
    if (!is_within_limits(width, height))
        return refuse(channel, "the header claims %ux%u pixels; a frame has from 1 to %u", width, height,
            MOST_PIXELS);
    channel->layout = layout_of(format, width, height, sample_bytes);
    return true;
}

static bool refuse_as_cut_short(freia_rt_channel *channel, size_t bytes)
{
    const frame_layout *layout = &channel->layout;
    if (layout->frame_bytes != (uint64_t)layout->width * layout->height * layout->sample_bytes)
        return refuse(channel, "the file is cut short after %zu of its frame's %llu bytes", bytes,
            (unsigned long long)layout->frame_bytes);
    return refuse(channel, "the file is cut short after %zu of its %ux%u pixels",
        bytes / layout->sample_bytes, layout->width, layout->height);
}

/* Reads a frame's bytes as they are stored. */
static bool read_stored_frame(freia_rt_channel *channel)
{
    const size_t wanted = (size_t)channel->layout.frame_bytes;
    const size_t got = read_bytes(&channel->file, channel->frame.bytes, wanted);
    return got == wanted || refuse_as_cut_short(channel, got);
}
