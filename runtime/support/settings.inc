/* FREIA_ISA and FREIA_THREADS. Each is read on first use. No lock guards that, since a `fork` on
 * another thread could leave it locked: threads that race work out the same answer. */

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>

/* Not __builtin_cpu_supports, which needs a part of libgcc that rustc does not link. */
static int rt_best_isa(void)
{
    enum { OS_SAVES = 1 << 27, AVX_FMA = 1 << 28 | 1 << 12, YMM_STATE = 0x06, ZMM_STATE = 0xe6 };
    enum { AVX2 = 1 << 5, AVX512_F_BW = 1 << 16 | 1 << 30, AVX512_VBMI_VBMI2 = 1 << 1 | 1 << 6 };
    unsigned a, b, c, d, state;
    __cpuid(1, a, b, c, d);
    if (!(c & OS_SAVES) || ~c & AVX_FMA || __get_cpuid_max(0, NULL) < 7)
        return FREIA_RT_SSE2;
    __asm__ volatile("xgetbv" : "=a"(state), "=d"(d) : "c"(0));
    __cpuid_count(7, 0, a, b, c, d);
    if (~state & YMM_STATE || !(b & AVX2))
        return FREIA_RT_SSE2;
    if (~state & ZMM_STATE || ~b & AVX512_F_BW || ~c & AVX512_VBMI_VBMI2)
        return FREIA_RT_AVX2;
    return FREIA_RT_AVX512;
}
#elif defined(__ARM_NEON)
#define rt_best_isa() FREIA_RT_NEON
#elif defined(__arm__) && defined(__linux__) && defined(__has_include)
#if __has_include(<sys/auxv.h>)
#include <sys/auxv.h>

enum { RT_HWCAP_NEON = 1 << 12 };
#define rt_best_isa() (getauxval(AT_HWCAP) & RT_HWCAP_NEON ? FREIA_RT_NEON : FREIA_RT_PLAIN)
#else
#define rt_best_isa() FREIA_RT_PLAIN
#endif
#else
#define rt_best_isa() FREIA_RT_PLAIN
#endif

enum { RT_SETTING_BYTES = 64, RT_WARNING_BYTES = 256 };

/* An environment variable without surrounding spaces; empty if it is not set. */
static void rt_read_setting(char value[RT_SETTING_BYTES], const char *name)
{
    static const char spaces[] = " \t\n\v\f\r";
    const char *text = getenv(name);
    size_t length;
    snprintf(value, RT_SETTING_BYTES, "%s", text ? text + strspn(text, spaces) : "");
    for (length = strlen(value); length && strchr(spaces, value[length - 1]); length--)
        value[length - 1] = '\0';
}

/* Not strcasecmp, which depends on the locale. */
static bool rt_is_named(const char *text, const char *name)
{
    while (*name && (*text == *name || (*name >= 'a' && *text == *name - 'a' + 'A')))
        text++, name++;
    return !*text && !*name;
}

static int rt_choose_isa(char *warning)
{
    static const char *const names[] = {"plain", "sse2", "avx2", "avx512", "neon"};
    const int best = rt_best_isa();
    char wanted[RT_SETTING_BYTES], available[RT_SETTING_BYTES] = "";
    int isa;
    rt_read_setting(wanted, "FREIA_ISA");
    for (isa = FREIA_RT_PLAIN; isa <= best; isa++) {
        if (best == FREIA_RT_NEON && isa != FREIA_RT_PLAIN && isa != best)
            continue;
        if (rt_is_named(wanted, names[isa]))
            return isa;
        strcat(strcat(available, *available ? ", " : ""), names[isa]);
    }
    if (*wanted)
        snprintf(warning, RT_WARNING_BYTES, "freia: FREIA_ISA is \"%s\", but this processor has %s; using %s\n",
            wanted, available, names[best]);
    return best;
}

/* 0 if FREIA_THREADS gives no count. */
static int rt_choose_threads(char *warning)
{
    char wanted[RT_SETTING_BYTES], *end;
    long count;
    rt_read_setting(wanted, "FREIA_THREADS");
    count = strtol(wanted, &end, 10);
    if (!*end && count >= 1 && count <= RT_MOST_THREADS)
        return (int)count;
    if (*wanted)
        snprintf(warning, RT_WARNING_BYTES, "freia: FREIA_THREADS is \"%s\", not a number from 1 to %d; ignoring it\n",
            wanted, RT_MOST_THREADS);
    return 0;
}

static int rt_count_processors(char *warning)
{
    const size_t processors = rt_processors();
    (void)warning;
    return processors < RT_MOST_THREADS ? (int)processors : RT_MOST_THREADS;
}

/* Sets a choice that is still -1, and returns it. Only the thread that sets it gives the warning. */
static int rt_choose_once(int *choice, int (*choose)(char *warning))
{
    const freia_rt_thread_state saved = freia_rt_begin_unnoticed();
    char warning[RT_WARNING_BYTES] = "";
    if (rt_replace(choice, -1, choose(warning)) && *warning)
        freia_rt_print_error(warning);
    freia_rt_end_unnoticed(saved);
    return rt_load(choice);
}

RT_PUBLIC int freia_rt_isa(void)
{
    static int choice = -1;
    const int isa = rt_load(&choice);
    return isa < 0 ? rt_choose_once(&choice, rt_choose_isa) : isa;
}

/* What the program has asked for, and what it was built with. 0 for nothing. */
static int rt_asked_threads, rt_default_threads;

RT_PUBLIC void freia_set_threads(unsigned count)
{
    rt_store(&rt_asked_threads, count < RT_MOST_THREADS ? (int)count : RT_MOST_THREADS);
}

RT_PUBLIC void freia_rt_set_default_threads(int count)
{
    rt_store(&rt_default_threads, count);
}

RT_PUBLIC size_t freia_rt_threads(void)
{
    static int from_environment = -1, processors = -1;
    int count = rt_load(&rt_asked_threads);
    if (!count && (count = rt_load(&from_environment)) < 0)
        count = rt_choose_once(&from_environment, rt_choose_threads);
    if (!count)
        count = rt_load(&rt_default_threads);
    if (!count && (count = rt_load(&processors)) < 0)
        count = rt_choose_once(&processors, rt_count_processors);
    return (size_t)count;
}
