/* Written by cargo freia convert. Tells whether helpers still fit the code that they were made for.
 *
 *     cc -E -dD FLAGS file.c | checker FLAGS
 *
 * prints a line for each function with a converted region: the fingerprint that it claims, the one
 * that it has, and its name. A fingerprint covers the function's tokens after preprocessing, every
 * declaration that it can depend on, and what the flags and the machine do to their meaning. */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t *at, count;
} List;

enum Kind { PLAIN, KEYWORD, TAKES_GROUP, STARTS_TAG };

/* All the tokens of one spelling. */
typedef struct Word {
    struct Word *next;
    char *text;
    uint64_t hash;
    enum Kind kind;
    int is_name, is_type, is_static;
    /* Numbers of top-level declarations. */
    List declared_by, named_by;
} Word;

typedef struct {
    Word *word;
    int in_system_header;
} Token;

static Token *tokens;
static size_t token_count;

/* Makes room for one more element. The room doubles whenever `count` is a power of two. */
static void *grown(void *block, size_t count, size_t size)
{
    if (count & (count - 1))
        return block;
    block = realloc(block, (count ? 2 * count : 1) * size);
    if (!block) {
        fputs("freia: out of memory\n", stderr);
        exit(1);
    }
    return block;
}

static void push(List *list, size_t number)
{
    list->at = grown(list->at, list->count, sizeof *list->at);
    list->at[list->count++] = number;
}

static uint64_t mixed(uint64_t hash, uint64_t more)
{
    hash = (hash ^ more) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return hash ^ hash >> 29;
}

static int starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

/* Whether `word` is in a list that has a space before and after each of its own. */
static int is_among(const char *word, const char *list)
{
    const char *at = list;
    while (*word && (at = strstr(at + 1, word)))
        if (at[-1] == ' ' && at[strlen(word)] == ' ')
            return 1;
    return 0;
}

static int is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '\\' || (c & 0x80);
}

static enum Kind kind_of(const char *name)
{
    if (is_among(name, " struct union enum "))
        return STARTS_TAG;
    if (is_among(name, " __attribute__ __attribute __declspec asm __asm __asm__ typeof __typeof "
                       "__typeof__ _Alignas alignas _Static_assert static_assert "))
        return TAKES_GROUP;
    if (is_among(name, " void char short int long float double signed unsigned _Bool bool _Complex "
                       "const volatile restrict static extern typedef inline register auto _Atomic "
                       "_Noreturn _Thread_local __thread __extension__ __inline __inline__ __const "
                       "__restrict __restrict__ __signed__ __volatile__ __int128 "))
        return KEYWORD;
    return PLAIN;
}

static Word *word_for(const char *text, size_t length)
{
    static Word *table[1 << 16];
    uint64_t hash = 0;
    Word *word;
    size_t at;

    for (at = 0; at < length; at++)
        hash = mixed(hash, (unsigned char)text[at]);
    for (word = table[hash & 0xffff]; word; word = word->next)
        if (!strncmp(word->text, text, length) && !word->text[length])
            return word;
    word = memset(grown(NULL, 0, sizeof *word + length + 1), 0, sizeof *word + length + 1);
    word->text = memcpy(word + 1, text, length);
    word->hash = hash;
    word->is_name = is_in_name(*text) && !isdigit((unsigned char)*text);
    word->kind = word->is_name ? kind_of(word->text) : PLAIN;
    word->next = table[hash & 0xffff];
    return table[hash & 0xffff] = word;
}

/* Whether a string means the same when the next is joined to it, as "\1" does not before "2".
 * Long ones stay apart, since each step of joining is stored. */
static int can_be_continued(const char *text)
{
    const char *escape = strrchr(text, '\\');

    if (*text != '"' || !text[1] || strlen(text) > 4096)
        return 0;
    return !escape || !escape[1] || !strchr("x01234567", escape[1]) ||
        strcmp(escape + 2 + strspn(escape + 2, "0123456789abcdefABCDEF"), "\"");
}

static void add_token(const char *text, size_t length, int in_system_header)
{
    /* A formatter splits long strings. */
    if (*text == '"' && token_count && can_be_continued(tokens[token_count - 1].word->text)) {
        const char *start = tokens[token_count - 1].word->text;
        size_t kept = strlen(start) - 1;
        char *whole = memcpy(grown(NULL, 0, kept + length), start, kept);

        memcpy(whole + kept, text + 1, length - 1);
        tokens[token_count - 1].word = word_for(whole, kept + length - 1);
        free(whole);
        return;
    }
    tokens = grown(tokens, token_count, sizeof *tokens);
    tokens[token_count].word = word_for(text, length);
    tokens[token_count++].in_system_header = in_system_header;
}

static size_t token_length(const char *text)
{
    size_t length = 1;

    if (*text == '"' || *text == '\'') {
        while (text[length] && text[length] != *text)
            length += text[length] == '\\' && text[length + 1] ? 2 : 1;
        return length + (text[length] != 0);
    }
    if (is_in_name(*text) || (*text == '.' && isdigit((unsigned char)text[1]))) {
        int is_number = isdigit((unsigned char)*text) || *text == '.';
        while (is_in_name(text[length]) || (is_number && text[length] == '.'))
            length++;
        return length;
    }
    /* Only here can white space decide between two valid programs, as in `a++ + b`. */
    return starts_with(text, "->") || (strchr("+-&", *text) && text[1] == *text) ? 2 : 1;
}

/* Predefined macros that change what the same tokens mean. */
enum Concern { NEVER = 0, ALWAYS = 1, CHARACTERS = 2, REALS = 4 };
static struct {
    const char *definition;
    enum Concern concern;
    int holds;
} traits[] = {
    {"__cplusplus ", ALWAYS, 0},
    {"__SIZEOF_INT__ 4", ALWAYS, 0},
    {"__SIZEOF_LONG__ 8", ALWAYS, 0},
    {"__SIZEOF_POINTER__ 8", ALWAYS, 0},
    {"__SIZEOF_WCHAR_T__ 4", ALWAYS, 0},
    {"__BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__", ALWAYS, 0},
    {"__i386__ ", ALWAYS, 0},
    {"__ARM_SIZEOF_MINIMAL_ENUM 1", ALWAYS, 0},
    {"__CHAR_UNSIGNED__ ", CHARACTERS, 0},
    {"__SIZEOF_LONG_DOUBLE__ 16", REALS, 0},
    {"__FLT_EVAL_METHOD__ 1", REALS, 0},
    {"__FLT_EVAL_METHOD__ 2", REALS, 0},
    {"__FLT_EVAL_METHOD__ -1", REALS, 0},
    {"__FAST_MATH__ ", REALS, 0},
    {"__FINITE_MATH_ONLY__ 1", REALS, 0},
    {"__ASSOCIATIVE_MATH__ ", REALS, 0},
    {"__GCC_IEC_559 0", REALS, 0},
    {"__x86_64__ ", REALS, 0},
    {"__FMA__ ", REALS, 0},
    {"__FMA4__ ", REALS, 0},
    {"__AVX512F__ ", REALS, 0},
};
#define TRAIT_COUNT (sizeof traits / sizeof *traits)

static void read_line(const char *line)
{
    /* How many includes are open, and how many were when a system header was entered. */
    static int depth, system_depth;
    size_t at;

    line += strspn(line, " \t");
    if (starts_with(line, "#define ")) {
        for (at = 0; at < TRAIT_COUNT; at++)
            traits[at].holds |= starts_with(line + strlen("#define "), traits[at].definition);
    } else if (starts_with(line, "#pragma")) {
        if (!strstr(line, " diagnostic ") && !strstr(line, " message"))
            add_token(line, strlen(line), system_depth > 0);
    } else if (starts_with(line, "# ") && strchr(line, '"')) {
        const char *flags = strrchr(line, '"');
        if (strchr(flags, '1')) {
            depth++;
            if (!system_depth && strchr(flags, '3') && !strstr(line, "\"<"))
                system_depth = depth;
        } else if (strchr(flags, '2') && depth-- == system_depth) {
            system_depth = 0;
        }
    } else if (*line != '#') {
        for (; *(line += strspn(line, " \t\r\f\v")); line += at)
            add_token(line, at = token_length(line), system_depth > 0);
    }
}

static void read_tokens(void)
{
    char *line = NULL;
    size_t length = 0;
    int c;

    do {
        c = getchar();
        line = grown(line, length, 1);
        line[length++] = c == '\n' || c == EOF ? 0 : c ? (char)c : ' ';
        if (!line[length - 1]) {
            read_line(line);
            length = 0;
        }
    } while (c != EOF);
}

/* Past the end, every token is a semicolon. */
static Word *word_at(size_t at)
{
    return at < token_count ? tokens[at].word : word_for(";", 1);
}

static int is(size_t at, const char *text)
{
    return !strcmp(word_at(at)->text, text);
}

/* The position after a token, or after the whole group if the token opens one. */
static size_t past(size_t at)
{
    long depth = 0;

    do {
        char first = *word_at(at++)->text;
        depth += !!strchr("([{", first) - !!strchr(")]}", first);
    } while (depth > 0 && at < token_count);
    return at;
}
