
/* What flags can change that shows in no token. The first match decides, and `*` stands for any text. */
static const struct {
    const char *pattern;
    enum Concern concern;
} meanings[] = {
    MEANINGS
};

static int matches(const char *pattern, const char *flag)
{
    size_t start = strcspn(pattern, "*"), end;

    if (!pattern[start])
        return !strcmp(pattern, flag);
    end = strlen(pattern + start + 1);
    return !strncmp(pattern, flag, start) && strlen(flag) >= end &&
        !strcmp(flag + strlen(flag) - end, pattern + start + 1);
}

/* Negative if the flag is not listed. */
static int listed(const char *flag)
{
    size_t at;

    for (at = 0; at < sizeof meanings / sizeof *meanings; at++)
        if (matches(meanings[at].pattern, flag))
            return meanings[at].concern;
    return -1;
}

static const char *joined(const char *start, size_t length, const char *end)
{
    char *text = grown(NULL, 0, length + strlen(end) + 1);

    strcpy((char *)memcpy(text, start, length) + length, end);
    return text;
}

/* `-fno-wrapv` for `-fwrapv`, and the other way round. */
static const char *opposite(const char *flag)
{
    if (!starts_with(flag, "-f") && !starts_with(flag, "-m"))
        return "";
    return starts_with(flag + 2, "no-") ? joined(flag, 2, flag + 5) : joined(joined(flag, 2, "no-"), 5, flag + 2);
}

/* A flag that starts with `-f` may do anything, unless it or its opposite is listed. */
static unsigned concern_of_flag(const char *flag)
{
    const char *comma = strrchr(flag, ',');

    if (comma && starts_with(flag, "-fsanitize="))
        return concern_of_flag(joined(flag, comma - flag, "")) |
            concern_of_flag(joined(flag, strlen("-fsanitize="), comma + 1));
    if (listed(flag) >= 0)
        return listed(flag);
    return starts_with(flag, "-f") && listed(opposite(flag)) < 0 ? ALWAYS : NEVER;
}

/* Whether a later flag repeats or undoes this one. */
static int is_superseded(char **flag)
{
    char **later;

    for (later = flag + 1; *later; later++)
        if (!strcmp(*later, *flag) || !strcmp(opposite(*later), *flag))
            return 1;
    return 0;
}

static uint64_t hash_of_flags(char **flag, unsigned concerns)
{
    uint64_t hash = 0;

    for (; *flag; flag++)
        if (**flag == '-' && concern_of_flag(*flag) & concerns && !is_superseded(flag))
            hash = mixed(hash, word_for(*flag, strlen(*flag))->hash);
    return hash;
}
