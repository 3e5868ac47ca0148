/* The syntax of `fdescio`: `name { key = value; ... }`, with `#` comments. */

#define FDESCIO "fdescio"

/* A block's name, or a setting. */
typedef struct {
    /* The name of a setting's block. It is NULL for a block. */
    const char *block;
    char *name, *value;
    int name_length, value_length;
    unsigned line;
} fdescio_entry;

typedef struct {
    freia_rt_channel *channel;
    char *rest;
    unsigned line;
    byte_buffer entries;
    char place[sizeof FDESCIO + 12];
} fdescio_parser;

static const char *place_of_line(fdescio_parser *parser, unsigned line)
{
    snprintf(parser->place, sizeof parser->place, FDESCIO ":%u", line);
    return parser->place;
}

#define fail_at(parser, line, ...) fail((parser)->channel, place_of_line(parser, line), __VA_ARGS__)

/* The bytes of the white space at `text`, or 0. Text copied from a web page has Unicode's too. */
static size_t blank_length(const char *text)
{
    static const char others[][4] = {"\xc2\x85", "\xc2\xa0", "\xe1\x9a\x80", "\xe2\x80\xa8",
        "\xe2\x80\xa9", "\xe2\x80\xaf", "\xe2\x81\x9f", "\xe3\x80\x80"};
    if ((uint8_t)*text < 0x80)
        return is_blank(*text);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        if (!strncmp(text, others[i], strlen(others[i])))
            return strlen(others[i]);
    return !strncmp(text, "\xe2\x80", 2) && (uint8_t)text[2] >= 0x80 && (uint8_t)text[2] <= 0x8a ? 3 : 0;
}

/* Skips white space, semicolons and comments, and shows what follows. */
static char skip_to_next(fdescio_parser *parser)
{
    for (;;) {
        const char *at = parser->rest;
        const size_t length = *at == '#' ? strcspn(at, "\r\n") : *at == ';' ? 1 : blank_length(at);
        if (!length)
            return *at;
        parser->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        parser->rest += length;
    }
}

/* `after` may be NULL. */
static bool fail_to_find(fdescio_parser *parser, const char *wanted, const fdescio_entry *after)
{
    const char *at = parser->rest;
    char found[24] = "the end of the file";
    int length = 1;
    while (*at && length < 4 && (at[length] & 0xc0) == 0x80)
        length++;
    if (*at && ((uint8_t)*at < ' ' || *at == 0x7f))
        snprintf(found, sizeof found, "'\\u{%x}'", (unsigned)*at);
    else if (*at)
        snprintf(found, sizeof found, "'%.*s'", length, at);
    if (!after)
        return fail_at(parser, parser->line, "expected %s, found %s", wanted, found);
    return fail_at(parser, parser->line, "expected `%s` after `%.*s`, found %s", wanted,
        after->name_length, after->name, found);
}

/* Reads a word and the `mark` after it. */
static bool take_name(fdescio_parser *parser, fdescio_entry *entry, const char *wanted, const char *mark)
{
    entry->line = parser->line;
    entry->name = parser->rest;
    entry->name_length = (int)strspn(entry->name,
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (!entry->name_length)
        return fail_to_find(parser, wanted, NULL);
    parser->rest += entry->name_length;
    if (skip_to_next(parser) != *mark)
        return fail_to_find(parser, mark, entry);
    parser->rest++;
    return true;
}

static bool take_value(fdescio_parser *parser, fdescio_entry *setting)
{
    char *at = parser->rest;
    while (blank_length(at) && *at != '\r' && *at != '\n')
        at += blank_length(at);
    if (*at == '"') {
        setting->value = ++at;
        setting->value_length = (int)strcspn(at, "\"\r\n");
        if (at[setting->value_length] != '"')
            return fail_at(parser, parser->line, "the value of `%.*s` has no closing quote",
                setting->name_length, setting->name);
        parser->rest = at + setting->value_length + 1;
        return true;
    }
    setting->value = at;
    parser->rest = at + strcspn(at, ";#}\r\n");
    while (at < parser->rest)
        if (blank_length(at))
            at += blank_length(at);
        else
            setting->value_length = (int)(++at - setting->value);
    return true;
}

static bool add_entry(fdescio_parser *parser, const fdescio_entry *entry)
{
    return append_bytes(&parser->entries, (const uint8_t *)entry, sizeof *entry)
        || fail_with_errno(parser->channel, FDESCIO, ENOMEM);
}

static bool take_block(fdescio_parser *parser)
{
    fdescio_entry block = {0};
    if (!take_name(parser, &block, "a block name such as `fdin0`", "{") || !add_entry(parser, &block))
        return false;
    while (skip_to_next(parser) != '}') {
        fdescio_entry setting = {.block = block.name};
        if (!*parser->rest)
            return fail_at(parser, block.line, "`%.*s` has no closing `}`", block.name_length, block.name);
        if (!take_name(parser, &setting, "a key or `}`", "=") || !take_value(parser, &setting)
            || !add_entry(parser, &setting))
            return false;
    }
    parser->rest++;
    return true;
}

/* By block, then by name, then as in the file. */
static int compare_entries(const void *left, const void *right)
{
    const fdescio_entry *a = left, *b = right;
    const int names = strcmp(a->name, b->name);
    if (a->block != b->block)
        return (uintptr_t)a->block < (uintptr_t)b->block ? -1 : 1;
    return names ? names : (a->name > b->name) - (a->name < b->name);
}

static size_t entry_count(const fdescio_parser *parser)
{
    return parser->entries.used / sizeof(fdescio_entry);
}

static fdescio_entry *entry_at(const fdescio_parser *parser, size_t index)
{
    return (fdescio_entry *)(void *)parser->entries.bytes + index;
}

/* Sorts the entries, and fails at the first in the file that repeats another. */
static bool check_for_repeats(fdescio_parser *parser)
{
    const fdescio_entry *first = NULL;
    if (entry_count(parser))
        qsort(parser->entries.bytes, entry_count(parser), sizeof *first, compare_entries);
    for (size_t i = 1; i < entry_count(parser); i++) {
        const fdescio_entry *entry = entry_at(parser, i), *before = entry - 1;
        if (entry->block == before->block && !strcmp(entry->name, before->name)
            && (!first || entry->name < first->name))
            first = entry;
    }
    if (first && first->block)
        return fail_at(parser, first->line, "a second `%s` in `%s`", first->name, first->block);
    return !first || fail_at(parser, first->line, "a second block `%s`", first->name);
}

/* Fills `entries`, whose names and values become strings within `text`. A NUL follows its `length`. */
static bool parse_fdescio(fdescio_parser *parser, char *text, size_t length)
{
    parser->line = 1;
    if (strlen(text) != length)
        return fail_at(parser, 1, "this is not UTF-8 text; save it as UTF-8");
    for (parser->rest = text; !strncmp(parser->rest, "\xef\xbb\xbf", 3);)
        parser->rest += 3;
    while (skip_to_next(parser))
        if (!take_block(parser))
            return false;
    for (size_t i = 0; i < entry_count(parser); i++) {
        const fdescio_entry *entry = entry_at(parser, i);
        entry->name[entry->name_length] = '\0';
        if (entry->value)
            entry->value[entry->value_length] = '\0';
    }
    return check_for_repeats(parser);
}

/* A setting of `block`, or a block if that is NULL. */
static const fdescio_entry *find_entry(const fdescio_parser *parser, const char *block, const char *name)
{
    for (size_t i = 0; i < entry_count(parser); i++)
        if (entry_at(parser, i)->block == block && !strcmp(entry_at(parser, i)->name, name))
            return entry_at(parser, i);
    return NULL;
}
