/* A top-level declaration, function or pragma. */
typedef struct {
    size_t start, end;
    Word *function;
    /* It declares objects that cannot change. */
    int is_constant;
    /* It can act on code that does not name it. */
    int is_pervasive;
    /* It is a function that may keep a value from one call to the next. */
    int remembers;
    unsigned concerns;
    uint64_t hash;
    enum { UNRELATED, NEEDED, NEEDED_WITH_CALLERS } need;
} Item;

static Item *items;
static size_t item_count;

static int is_claim(const Word *word)
{
    return starts_with(word->text, "FREIA_FRESH_1_");
}

static int is_declarable(size_t at)
{
    return word_at(at)->is_name && word_at(at)->kind == PLAIN && !word_at(at)->is_type;
}

/* Declares the tags and enumerators that are defined between two positions. */
static void declare_tags(size_t at, size_t end)
{
    for (; at < end; at++) {
        size_t open = at + 1, inner;
        Word *tag = NULL;

        if (word_at(at)->kind != STARTS_TAG)
            continue;
        while (word_at(open)->is_name || is(open, ":")) {
            if (!tag && word_at(open)->is_name && word_at(open)->kind == PLAIN)
                tag = word_at(open);
            open = word_at(open)->kind == TAKES_GROUP ? past(open + 1) : open + 1;
        }
        if (!is(open, "{"))
            continue;
        if (tag)
            push(&tag->declared_by, item_count);
        for (inner = open + 1; is(at, "enum") && inner < end && !is(inner, "}"); inner = past(inner))
            if (is(inner - 1, "{") || is(inner - 1, ","))
                push(&word_at(inner)->declared_by, item_count);
    }
}

/* The position after a parameter list, and after the declarations of an old-style one. */
static size_t past_parameters(size_t open)
{
    size_t at = past(open);

    if (is_declarable(open + 1) && word_at(at)->is_name && word_at(at)->kind != TAKES_GROUP)
        while (at < token_count && !(is(at, "{") && is(at - 1, ";")))
            at = past(at);
    return at;
}

/* Reads as much of C's grammar as it takes to find an item's end and the names that it declares. */
static void read_item(Item *item)
{
    enum { OTHER, NAME, CLOSE, TAG_KEYWORD, TAG } last = OTHER;
    int is_typedef = 0, is_static = 0, has_const = 0, has_pointer = 0;
    size_t at = item->start;
    Word *name = NULL;

    while (!is(at, ";") && !(is(at, "{") && last != TAG_KEYWORD && last != TAG)) {
        Word *word = word_at(at);

        if (word->kind == TAKES_GROUP) {
            at = past(at + 1);
        } else if (is(at, "=")) {
            while (!is(at, ",") && !is(at, ";"))
                at = past(at);
        } else if (is(at, "(") && (last == NAME || last == CLOSE) && !is(at + 1, "*")) {
            if (!is_typedef && (last == NAME || !has_pointer))
                item->function = name;
            at = past_parameters(at);
            last = CLOSE;
        } else if (last != TAG_KEYWORD && is_declarable(at)) {
            name = word;
            push(&name->declared_by, item_count);
            name->is_type = is_typedef;
            name->is_static |= is_static;
            last = NAME;
            at++;
        } else {
            is_typedef |= is(at, "typedef");
            is_static |= is(at, "static");
            has_const |= is(at, "const");
            has_pointer |= is(at, "*");
            if (last == TAG_KEYWORD && word->is_name)
                last = TAG;
            else if (last != TAG || !(is(at, ":") || is(at - 1, ":")))
                last = word->kind == STARTS_TAG ? TAG_KEYWORD : is(at, ")") ? CLOSE : OTHER;
            at = is(at, "(") ? at + 1 : past(at);
        }
    }
    declare_tags(item->start, at);
    if (is(at, "{") && name)
        item->function = name;
    item->is_constant = has_const && !has_pointer;
    item->is_pervasive = !name && word_at(item->start)->kind == TAKES_GROUP;
    item->end = past(at);
    for (; at < item->end; at++)
        item->remembers |= is(at, "static");
}

static unsigned concerns_of(size_t at)
{
    const char *text = word_at(at)->text;

    if (*text == '\'' || (is(at, "char") && !is(at - 1, "signed") && !is(at - 1, "unsigned")))
        return CHARACTERS;
    if (isdigit((unsigned char)text[*text == '.']))
        return strpbrk(text, strpbrk(text, "xX") ? ".pP" : ".eE") ? REALS : 0;
    return is_among(text, " float double fabs fabsf floor floorf ceil ceilf ") ? REALS : 0;
}

static void summarise(Item *item)
{
    size_t at;

    for (at = item->start; at < item->end; at++) {
        Word *word = word_at(at);

        item->hash = mixed(item->hash, is_claim(word) ? 0 : word->hash);
        item->concerns |= concerns_of(at);
        item->is_pervasive |= is(at + 1, "(") && is_among(word->text, " alias __alias__ ");
        if (word->is_name)
            push(&word->named_by, item_count);
        /* A helper never runs where an assertion fails, so its line does not matter. */
        if (is_among(word->text, " __assert_fail __assert_func __assert_rtn ") && is(at + 1, "("))
            at = past(at + 1) - 1;
    }
}

static void read_items(void)
{
    size_t at;

    for (at = 0; at < token_count; at = items[item_count++].end) {
        Item item = {0};

        item.start = at;
        item.end = at + 1;
        if (starts_with(word_at(at)->text, "#pragma"))
            item.is_pervasive = 1;
        else
            read_item(&item);
        summarise(&item);
        item.is_pervasive &= !tokens[at].in_system_header;
        items = grown(items, item_count, sizeof *items);
        items[item_count] = item;
    }
}

static void require(size_t number, unsigned need, List *pending)
{
    Item *item = &items[number];

    /* These are never looked into, and differ from one C library or optimisation level to the next. */
    if (item->function && tokens[item->start].in_system_header)
        return;
    if (item->remembers)
        need = NEEDED_WITH_CALLERS;
    if (item->need < need) {
        item->need = need;
        push(pending, number);
    }
}

static void require_users(const Word *word, List *pending)
{
    size_t at;

    for (at = 0; word->is_static && at < word->named_by.count; at++)
        if (!tokens[items[word->named_by.at[at]].start].in_system_header)
            require(word->named_by.at[at], NEEDED_WITH_CALLERS, pending);
}

/* Code depends on the declarations of what it names. What a static variable holds, or what a static
 * function receives, depends also on all the code that names it. */
static void require_all_for(size_t function)
{
    List pending = {NULL, 0};
    size_t at, nth;

    for (at = 0; at < item_count; at++)
        items[at].need = UNRELATED;
    for (at = 0; at < item_count; at++)
        if (items[at].is_pervasive)
            require(at, NEEDED, &pending);
    require(function, NEEDED_WITH_CALLERS, &pending);
    for (function = 0; function < pending.count; function++) {
        const Item *item = &items[pending.at[function]];

        if (item->function && item->need == NEEDED_WITH_CALLERS)
            require_users(item->function, &pending);
        for (at = item->start; at < item->end; at++) {
            const Word *word = word_at(at);
            int is_member = is(at - 1, "->") || (is(at - 1, ".") && !is(at - 2, "."));

            if (!word->declared_by.count || is_member || is_among(word->text, " FILE va_list "))
                continue;
            for (nth = 0; nth < word->declared_by.count; nth++) {
                const Item *declaration = &items[word->declared_by.at[nth]];

                require(word->declared_by.at[nth], NEEDED, &pending);
                if (declaration == item && item->function != word && !item->is_constant)
                    require_users(word, &pending);
            }
        }
    }
    free(pending.at);
}

static uint64_t fingerprint(size_t function, char **flags)
{
    uint64_t hash = 0;
    unsigned concerns = ALWAYS;
    size_t at;

    require_all_for(function);
    for (at = 0; at < item_count; at++) {
        if (items[at].need != UNRELATED) {
            hash = mixed(hash, items[at].hash + (at == function));
            concerns |= items[at].concerns;
        }
    }
    for (at = 0; at < TRAIT_COUNT; at++)
        hash = mixed(hash, (traits[at].concern & concerns) && traits[at].holds);
    return mixed(hash, hash_of_flags(flags, concerns));
}

int main(int count, char **flags)
{
    size_t number, at;

    read_tokens();
    read_items();
    for (number = 0; number < item_count; number++) {
        const Item *item = &items[number];
        const Word *last = NULL;

        for (at = item->start; at < item->end; at++) {
            if (!is_claim(word_at(at)) || word_at(at) == last)
                continue;
            last = word_at(at);
            printf("%s FREIA_FRESH_1_%016llx %s\n", last->text,
                (unsigned long long)fingerprint(number, flags + (count > 0)),
                item->function ? item->function->text : "?");
        }
    }
    return ferror(stdin) || fflush(stdout);
}
