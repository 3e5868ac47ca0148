/* One public name of the C API. The build compiles this once for each line of `exports.h`, with NAME defined as the
 * name, and IS_FUNCTION or the like as its kind.
 *
 * Each name is then an archive member of its own, and a linker takes a member only for a name that nothing before
 * it has defined. So a program's own FREIA library keeps every function that it has, even as a shared library,
 * which a weak definition would hide. */

#define JOIN_(a, b, c) a##b##c
#define JOIN(a, b, c) JOIN_(a, b, c)
#define TEXT_(name) #name
#define TEXT(name) TEXT_(name)

#if defined(__ELF__) || defined(__APPLE__)
#define HIDDEN __attribute__((__visibility__("hidden")))
#else
#define HIDDEN
#endif

#if defined(IS_OBJECT)
#define value_of_freia_morpho_kernel_4c {0, 1, 0, 1, 1, 1, 0, 1, 0}
#define value_of_freia_morpho_kernel_6c {0, 1, 1, 1, 1, 1, 0, 1, 1}
#define value_of_freia_morpho_kernel_8c {1, 1, 1, 1, 1, 1, 1, 1, 1}
#define value_of_terapix_ucode_array {0x58505254}
/* The original headers let a program write to it. Compilers for x86-64 take a global array to be aligned so. */
__attribute__((__aligned__(16))) __INT32_TYPE__ NAME[] = JOIN(value_of_, NAME, );
#else

#if defined(IS_CHECK)
HIDDEN _Bool JOIN(__, NAME, )(const void *first, const void *other);

_Bool NAME(const void *first, ...)
{
    __builtin_va_list rest;
    const void *other = first;
    __builtin_va_start(rest, first);
    while (other && JOIN(__, NAME, )(first, other))
        other = __builtin_va_arg(rest, const void *);
    __builtin_va_end(rest);
    return first && !other;
}
#else
/* The prefix tells a link that fails that it needs the simulators, which are in Rust. */
#if defined(IS_SIMULATED)
#define BODY JOIN(freia_simulated_, NAME, )
#else
#define BODY JOIN(__, NAME, )
#endif

/* No function takes more than six arguments, and each argument and result fits in a word, so passing six words
 * on serves every signature. */
typedef __UINTPTR_TYPE__ word;
HIDDEN word BODY(word a, word b, word c, word d, word e, word f);

word NAME(word a, word b, word c, word d, word e, word f)
{
    return BODY(a, b, c, d, e, f);
}
#endif

#if defined(__ELF__)
/* This lets a helper tell whether the name has resolved to our function. */
__typeof__(NAME) JOIN(__freia_own_, NAME, ) __attribute__((__alias__(TEXT(NAME))));
/* An object whose own headers declare too small a struct for the call defines this too, and so cannot be linked with it. */
HIDDEN __typeof__(NAME) JOIN(__, NAME, _needs_our_structs) __attribute__((__alias__(TEXT(NAME))));
#endif
#endif
