/* Errors, and warnings about what reading or writing leaves out or changes. */

#define PRINTF_LIKE(text) __attribute__((__format__(__printf__, text, text + 1)))
#define LINE_START "freia: "

static void compose(freia_rt_channel *channel, const char *place, const char *text, va_list values)
{
    /* One byte is kept for the line's end. */
    const size_t room = sizeof channel->line - 1;
    const size_t used = (size_t)snprintf(channel->line, room, LINE_START "%.4096s%s",
        place ? place : "", place ? ": " : "");
    vsnprintf(channel->line + used, room - used, text, values);
    channel->report.message = channel->line + strlen(LINE_START);
}

static void print_message(freia_rt_channel *channel)
{
    const size_t length = strlen(channel->line);
    strcpy(channel->line + length, "\n");
    freia_rt_print_error(channel->line);
    channel->line[length] = '\0';
}

/* `place` names a file or a setting, or is NULL. Like all that fail, it returns false. */
PRINTF_LIKE(3) static bool fail(freia_rt_channel *channel, const char *place, const char *text, ...)
{
    va_list values;
    va_start(values, text);
    compose(channel, place, text, values);
    va_end(values);
    channel->report.status = FREIA_TRANSMIT_ERROR;
    return false;
}

static bool fail_with_errno(freia_rt_channel *channel, const char *place, int error)
{
    return fail(channel, place, "%s", error == ENOMEM ? "out of memory" : strerror(error));
}

/* `other` says what has the second size. */
static bool check_size(freia_rt_channel *channel, const char *place, uint32_t width, uint32_t height,
    const char *other, uint32_t other_width, uint32_t other_height)
{
    if (width == other_width && height == other_height)
        return true;
    fail(channel, place, "the frame is %ux%u, but %s is %ux%u", width, height, other, other_width,
        other_height);
    channel->report.status = FREIA_SIZE_ERROR;
    return false;
}

/* Fails on an input's contents. If reading has stopped early, that is the real cause. */
PRINTF_LIKE(2) static bool refuse(freia_rt_channel *channel, const char *text, ...)
{
    const char *name = channel->report.name;
    va_list values;
    if (channel->file.error)
        return fail_with_errno(channel, name, channel->file.error);
    if (channel->report.is_stream && channel->file.has_ended)
        return fail(channel, name, "the stream is cut short in the middle of frame %llu",
            (unsigned long long)channel->position);
    va_start(values, text);
    compose(channel, name, text, values);
    va_end(values);
    channel->report.status = FREIA_TRANSMIT_ERROR;
    return false;
}

/* FNV-1a. */
static size_t hash_of(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325u;
    while (*text)
        hash = (hash ^ (uint8_t)*text++) * 0x100000001b3u;
    return (size_t)(hash ^ hash >> 32);
}

/* It takes no lock, which `fork` could leave held. */
typedef struct {
    size_t hashes[256];
} hash_set;

/* Whether `hash` is new. Once the set is full, all that it lacks stay new. */
static bool insert_hash(hash_set *set, size_t hash)
{
    hash += !hash;
    for (size_t i = 0; i < sizeof set->hashes / sizeof *set->hashes; i++) {
        if (rt_replace(&set->hashes[i], 0, hash))
            return true;
        if (rt_load(&set->hashes[i]) == hash)
            return false;
    }
    return true;
}

static int warnings_are_mute;

RT_PRIVATE void freia_rt_mute_frame_warnings(void)
{
    rt_store(&warnings_are_mute, 1);
}

/* Warns about the current file, once for each `text` and sequence of files. */
PRINTF_LIKE(2) static void warn_once(freia_rt_channel *channel, const char *text, ...)
{
    static hash_set given;
    va_list values;
    if (rt_load(&warnings_are_mute) || !insert_hash(&given, channel->sequence * 31 + hash_of(text)))
        return;
    va_start(values, text);
    compose(channel, channel->report.name, text, values);
    va_end(values);
    print_message(channel);
}

#define NUMBERED_NAME "a name with a number field such as %%04d"
#define LOW_BITS_WARNING "values outside 0-255 keep only their low 8 bits"

static uint32_t full_scale(uint32_t sample_bytes)
{
    return sample_bytes == 1 ? 255 : 65535;
}

/* For each depth, the last maximum that an input had other than its full scale, or 0. */
static uint32_t odd_maxima[2];
