/* What a helper checks before it runs a routine. */

/* Equal helpers have equal names, so any one of their definitions serves. */
#if defined(__GNUC__)
#define FREIA_HELPER __attribute__((__weak__, __visibility__("hidden"))) int
#else
#define FREIA_HELPER int
#endif

/* Each FREIA_LINK_ macro defines `test()`, which tells whether the symbol `name` is as expected.
 * The references are weak, so they add nothing to a link, and volatile, since a compiler may take
 * different names for different addresses. */
#if defined(__ELF__)
typedef void (*const volatile freia_address)(void);
#define FREIA_ADDRESS(variable, name) \
    static void variable##_symbol(void) __attribute__((__weakref__(name))); \
    static freia_address variable = variable##_symbol;

#define FREIA_LINK_UNWRAPPED(test, name) \
    FREIA_ADDRESS(test##_wrapper, "__wrap_" name) \
    static bool test(void) { return !test##_wrapper; }

/* A name that leads nowhere has been inlined wherever it is used. The label tells a reader of the
 * program's symbols which alias is meant, since a linker may drop one that nothing defines. */
#define FREIA_LINK_SAME(test, name, alias) \
    FREIA_LINK_UNWRAPPED(test##_direct, name) \
    FREIA_ADDRESS(test##_found, name) \
    static void test##_alias(void) __attribute__((__weakref__(alias))); \
    static freia_address test##_meant __asm__(alias "." #test) = test##_alias; \
    static bool test(void) \
    { \
        return test##_direct() && (!test##_found || test##_found == test##_meant); \
    }

#define FREIA_LINK_KERNEL(test, name, ...) \
    static const int32_t test##_symbol[9] __attribute__((__weakref__(name))); \
    static bool test(void) \
    { \
        static const int32_t meant[9] = {__VA_ARGS__}, *const volatile found = test##_symbol; \
        return !found || __builtin_memcmp(found, meant, sizeof meant) == 0; \
    }
#else
#define FREIA_LINK_UNWRAPPED(test, ...) static bool test(void) { return true; }
#define FREIA_LINK_SAME FREIA_LINK_UNWRAPPED
#define FREIA_LINK_KERNEL FREIA_LINK_UNWRAPPED
#endif

/* Firmware has no loader to ask, and may have no atomics. */
#if defined(__ELF__) && !defined(FREIA_RT_BARE)
struct freia_dl_info {
    const char *file;
    void *base;
    const char *name;
    void *address;
};
extern int freia_dladdr(void (*)(void), struct freia_dl_info *) __asm__("dladdr") __attribute__((__weak__));

/* The name of the file that a function was loaded from. A static program cannot tell. */
static FREIA_SPARE const char *freia_file_of(void (*function)(void))
{
    struct freia_dl_info found;
    const char *slash;
    if (!freia_dladdr || !freia_dladdr(function, &found) || !found.file)
        return 0;
    slash = __builtin_strrchr(found.file, '/');
    return slash ? slash + 1 : found.file;
}

static FREIA_SPARE bool freia_is_c_library(const char *file)
{
    return !__builtin_strncmp(file, "libc.so", 7) || !__builtin_strncmp(file, "libm.so", 7)
        || !__builtin_strncmp(file, "ld-musl", 7);
}

#define FREIA_LINK_STANDARD(test, name) \
    FREIA_LINK_UNWRAPPED(test##_direct, name) \
    FREIA_ADDRESS(test##_found, name) \
    static bool test(void) \
    { \
        const char *file = test##_found ? freia_file_of(test##_found) : 0; \
        return test##_direct() && (!file || freia_is_c_library(file)); \
    }

/* Addresses do not change once a program is loaded, so the first success stands. */
#define FREIA_RETURN_REMEMBERED(condition) \
    static int held; \
    if (__atomic_load_n(&held, __ATOMIC_RELAXED)) \
        return true; \
    if (!(condition)) \
        return false; \
    __atomic_store_n(&held, 1, __ATOMIC_RELAXED); \
    return true
#else
#define FREIA_RETURN_REMEMBERED(condition) return condition
#define FREIA_LINK_STANDARD(test, name) FREIA_LINK_UNWRAPPED(test, name)
#endif

/* A routine takes a table as an image of one row. */
static FREIA_SPARE freia_rt_image freia_table(const void *first, size_t entries, size_t entry_bytes)
{
    freia_rt_image row = {0};
    row.pixels = (char *)(uintptr_t)first, row.stride = (ptrdiff_t)(entries * entry_bytes);
    row.width = (uint32_t)entries, row.height = 1, row.pixel_bytes = (uint32_t)entry_bytes;
    return row;
}

static FREIA_SPARE bool freia_counted(bool ran)
{
    if (ran)
        freia_rt_count_run();
    return ran;
}
