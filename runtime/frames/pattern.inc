/* File names with a number field such as `%08d`. They are users' text, and never a format of `printf`. */

/* No file system has longer names. */
enum { WIDEST_FIELD = 255 };

/* Reads what follows a `%`, and moves past it. */
static bool take_field(const char **text, name_pattern *pattern)
{
    uint32_t width = 0;
    pattern->is_zero_padded = **text == '0' || **text == '.';
    *text += **text == '.';
    if (is_digit(**text) && (!take_number(text, &width) || width > WIDEST_FIELD))
        return false;
    pattern->width = (int)width;
    *text += strspn(*text, "l");
    return **text && strchr("diu", *(*text)++);
}

/* `folder` is taken literally, and an absolute `name` does without it. */
static bool set_pattern(freia_rt_channel *channel, const char *place, const char *folder, const char *name)
{
    name_pattern *pattern = &channel->pattern;
    size_t used = *name == '/' ? 0 : strlen(folder);
    const size_t room = used + strlen(name) + WIDEST_FIELD + 2;
    if (!(pattern->text = calloc(3, room)))
        return fail_with_errno(channel, place, ENOMEM);
    channel->report.name = channel->path = pattern->text + room;
    channel->other_path = channel->path + room;

    memcpy(pattern->text, folder, used);
    if (used && folder[used - 1] != '/')
        pattern->text[used++] = '/';
    for (const char *rest = name; *rest;) {
        const char letter = *rest++;
        if (letter != '%' || channel->is_literal || *rest == '%') {
            pattern->text[used++] = letter;
            rest += letter == '%' && !channel->is_literal;
        } else if (!take_field(&rest, pattern)) {
            return fail(channel, place, "`%.4096s` has a `%%` that starts no number field such as %%d or "
                "%%08d; write %%%% for a percent sign", name);
        } else if (pattern->is_numbered) {
            return fail(channel, place, "`%.4096s` has more than one number field", name);
        } else {
            pattern->is_numbered = true;
            pattern->field = used;
        }
    }
    return true;
}

static char *write_name(const name_pattern *pattern, uint64_t number, char *path)
{
    size_t used = pattern->field;
    memcpy(path, pattern->text, used);
    if (pattern->is_numbered)
        used += (size_t)snprintf(path + used, WIDEST_FIELD + 1,
            pattern->is_zero_padded ? "%0*llu" : "%*llu", pattern->width, (unsigned long long)number);
    strcpy(path + used, pattern->text + pattern->field);
    return path;
}

/* Makes the file of frame `index` the current one. */
static void choose_file(freia_rt_channel *channel, uint32_t index)
{
    channel->sequence = hash_of(write_name(&channel->pattern, channel->start, channel->path));
    write_name(&channel->pattern, channel->start + index, channel->path);
}

/* Whether the name has no number, and might so stand for a stream. */
static bool may_be_stream(const freia_rt_channel *channel)
{
    return !channel->pattern.is_numbered && !channel->is_literal;
}

/* Takes the standard input or output, if the channel names it. Opening /dev/stdout anew would start
 * at the beginning of a file, and fail on a socket. */
static bool open_standard_stream(freia_rt_channel *channel)
{
    const char *name = channel->pattern.text;
    const bool is_input = channel->is_input;
    struct stat about;
    if (!may_be_stream(channel) || (strcmp(name, "-") && strcmp(name, is_input ? "/dev/stdin" : "/dev/stdout")
            && strcmp(name, is_input ? "/dev/fd/0" : "/dev/fd/1")))
        return false;
    /* A regular file is opened by that name like any other, so that it can be read again. */
    if (is_input && strcmp(name, "-") && fstat(STDIN_FILENO, &about) == 0 && S_ISREG(about.st_mode))
        return false;
    adopt_descriptor(&channel->file, is_input ? STDIN_FILENO : STDOUT_FILENO, false);
    channel->report.name = is_input ? "standard input" : "standard output";
    channel->report.is_standard = channel->report.is_stream = true;
    return true;
}

/* The least number above `number` that has a file, or 0. */
static uint64_t next_number_with_file(freia_rt_channel *channel, uint64_t number)
{
    const name_pattern *pattern = &channel->pattern;
    size_t start = pattern->field;
    uint64_t least = 0;
    struct dirent *entry;
    struct stat about;
    DIR *folder;
    while (start && pattern->text[start - 1] != '/')
        start--;
    memcpy(channel->other_path, pattern->text, start);
    strcpy(channel->other_path + start, ".");
    if (!pattern->is_numbered || !(folder = opendir(channel->other_path)))
        return 0;
    while ((entry = readdir(folder))) {
        const char *digit = entry->d_name;
        if (strncmp(digit, pattern->text + start, pattern->field - start))
            continue;
        digit += pattern->field - start;
        digit += strspn(digit, " ");
        /* What follows the field may start with digits too. */
        for (uint64_t found = 0; is_digit(*digit) && found < UINT64_MAX / 10; digit++) {
            found = found * 10 + (uint64_t)(*digit - '0');
            if (found > number && (!least || found < least)
                && stat(write_name(pattern, found, channel->other_path), &about) == 0)
                least = found;
        }
    }
    closedir(folder);
    return least;
}
