/* Making a channel, and finding where it leads: `FREIA_INn` or `FREIA_OUTn`, else a block of `fdescio`. */

#define MOST_FDESCIO_BYTES (1u << 20)

RT_PRIVATE freia_rt_channel *freia_rt_channel_new(bool is_input)
{
    freia_rt_channel *channel = calloc(1, sizeof *channel);
    if (channel) {
        channel->is_input = is_input;
        channel->file.descriptor = -1;
        channel->report.message = channel->report.name = "";
    }
    return channel;
}

RT_PRIVATE void freia_rt_channel_free(freia_rt_channel *channel)
{
    if (!channel)
        return;
    /* A reader that waits for a named pipe to be opened is told that no frame will come. */
    if (!channel->is_input && channel->report.is_stream)
        freia_rt_channel_open_output(channel);
    close_file(channel);
    free(channel->pattern.text);
    free(channel->frame.bytes);
    free(channel->png.bytes);
    free(channel);
}

RT_PRIVATE const freia_rt_channel_report *freia_rt_channel_last_report(const freia_rt_channel *channel)
{
    return &channel->report;
}

RT_PRIVATE bool freia_rt_channel_set_pattern(freia_rt_channel *channel, const char *pattern,
    const char *format)
{
    channel->format = format_of_name(pattern);
    return (!format || set_format(channel, pattern, format)) && set_pattern(channel, NULL, "", pattern);
}

RT_PRIVATE bool freia_rt_channel_set_file(freia_rt_channel *channel, const char *path)
{
    channel->is_literal = true;
    return freia_rt_channel_set_pattern(channel, path, NULL);
}

RT_PRIVATE void freia_rt_channel_set_start(freia_rt_channel *channel, uint32_t start)
{
    channel->start = start;
    if (!channel->report.is_stream)
        close_file(channel);
}

static bool check_keys(fdescio_parser *parser, const char *block)
{
    const fdescio_entry *first = NULL;
    for (size_t i = 0; i < entry_count(parser); i++) {
        const fdescio_entry *it = entry_at(parser, i);
        if (it->block == block && (!first || it->name < first->name) && strcmp(it->name, "type")
            && strcmp(it->name, "dir") && strcmp(it->name, "file") && strcmp(it->name, "start"))
            first = it;
    }
    return !first
        || fail_at(parser, first->line, "unknown key `%s`; the keys are type, dir, file, start", first->name);
}

static bool set_start(fdescio_parser *parser, const fdescio_entry *start)
{
    const char *rest = start->value + (*start->value == '+');
    uint32_t number;
    if (!take_number(&rest, &number) || *rest)
        return fail_at(parser, start->line, "`start` is `%.200s`, not a number from 0 to %u", start->value,
            UINT32_MAX);
    parser->channel->start = number;
    return true;
}

/* Only the block in use is checked, so that others may describe devices that we lack. */
static bool use_block(fdescio_parser *parser, const fdescio_entry *block)
{
    freia_rt_channel *channel = parser->channel;
    const fdescio_entry *type = find_entry(parser, block->name, "type"),
                        *folder = find_entry(parser, block->name, "dir"),
                        *file = find_entry(parser, block->name, "file"),
                        *start = find_entry(parser, block->name, "start");
    channel->format = format_of_name(file ? file->value : "");
    if ((type && !set_format(channel, place_of_line(parser, type->line), type->value))
        || !check_keys(parser, block->name))
        return false;
    if (!file)
        return fail_at(parser, block->line, "`%s` has no `file`", block->name);
    return set_pattern(channel, place_of_line(parser, file->line), folder ? folder->value : "", file->value)
        && (!start || set_start(parser, start));
}

/* Puts a NUL after the text. A missing file is empty. */
static bool read_fdescio(freia_rt_channel *channel, byte_buffer *text)
{
    open_file *file = &channel->file;
    if (!reserve(text, 1))
        return fail_with_errno(channel, FDESCIO, ENOMEM);
    if (!open_path(file, FDESCIO, O_RDONLY)) {
        *text->bytes = '\0';
        return errno == ENOENT || fail_with_errno(channel, FDESCIO, errno);
    }
    while (!file->has_ended && text->used <= MOST_FDESCIO_BYTES && reserve_more(text, 1024))
        text->used += read_some(file, text->bytes + text->used, text->room - text->used);
    close_file(channel);
    if (text->used > MOST_FDESCIO_BYTES)
        return fail(channel, FDESCIO, "longer than the limit of %u bytes", MOST_FDESCIO_BYTES);
    if (!file->has_ended || file->error)
        return fail_with_errno(channel, FDESCIO, file->has_ended ? file->error : ENOMEM);
    text->bytes[text->used] = '\0';
    return true;
}

static bool use_fdescio(freia_rt_channel *channel, const char *name)
{
    fdescio_parser parser = {.channel = channel};
    byte_buffer text = {0};
    bool is_good = read_fdescio(channel, &text) && parse_fdescio(&parser, (char *)text.bytes, text.used);
    const fdescio_entry *block = is_good ? find_entry(&parser, NULL, name) : NULL;
    if (block)
        is_good = use_block(&parser, block);
    free(parser.entries.bytes);
    free(text.bytes);
    return is_good;
}

/* Unless it `must_lead_somewhere`, a channel that nothing describes is left without a pattern. */
static bool describe_channel(freia_rt_channel *channel, uint32_t number, bool must_lead_somewhere)
{
    char variable[32], format_variable[40], block[32];
    const char *name, *format;
    snprintf(variable, sizeof variable, "FREIA_%s%u", channel->is_input ? "IN" : "OUT", number);
    snprintf(format_variable, sizeof format_variable, "%s_FORMAT", variable);
    snprintf(block, sizeof block, "fd%s%u", channel->is_input ? "in" : "out", number);
    name = getenv(variable);
    if (name && *name) {
        channel->format = format_of_name(name);
        if (!set_pattern(channel, variable, "", name))
            return false;
    } else if (!use_fdescio(channel, block)) {
        return false;
    }
    if (!channel->pattern.text && must_lead_somewhere)
        return fail(channel, NULL, "channel %u leads nowhere: set %s to a file, or put a block `%s` in ./"
            FDESCIO, number, variable, block);
    format = getenv(format_variable);
    return !format || !*format || set_format(channel, format_variable, format);
}

RT_PRIVATE bool freia_rt_channel_set_number(freia_rt_channel *channel, uint32_t number)
{
    return describe_channel(channel, number, true);
}
