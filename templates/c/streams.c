/* Whether a print can wait until the helper has run. It can if it changes nothing that the program
 * could look at meanwhile: the functions are the C library's own, and the stream is a file's, not
 * one in memory or one that calls back. */

#if defined(__linux__) && defined(__ELF__) && !defined(FREIA_RT_BARE)
#include <errno.h>

/* These go by labels, which neither a feature macro nor a fortified header can hide. */
#define FREIA_IN_C_LIBRARY(name) extern void freia_c_##name(void) __asm__(#name)
FREIA_IN_C_LIBRARY(printf);
FREIA_IN_C_LIBRARY(fprintf);
FREIA_IN_C_LIBRARY(vprintf);
FREIA_IN_C_LIBRARY(vfprintf);
FREIA_IN_C_LIBRARY(puts);
FREIA_IN_C_LIBRARY(fputs);
FREIA_IN_C_LIBRARY(putchar);
FREIA_IN_C_LIBRARY(putc);
FREIA_IN_C_LIBRARY(fputc);
FREIA_IN_C_LIBRARY(fwrite);
FREIA_IN_C_LIBRARY(fflush);
FREIA_IN_C_LIBRARY(__printf_chk) __attribute__((__weak__));
FREIA_IN_C_LIBRARY(__fprintf_chk) __attribute__((__weak__));
FREIA_IN_C_LIBRARY(__vprintf_chk) __attribute__((__weak__));
FREIA_IN_C_LIBRARY(__vfprintf_chk) __attribute__((__weak__));

extern int freia_fileno(FILE *) __asm__("fileno");

static bool freia_is_in_c_library(void (*function)(void))
{
    const char *file = freia_file_of(function);
    return file && freia_is_c_library(file);
}

/* A compiler may turn any print into another, so all of them are looked at, once. */
static bool freia_prints_are_standard(void)
{
    enum { NOT_ASKED, STANDARD, REPLACED };
    static int answer;
    int known = __atomic_load_n(&answer, __ATOMIC_RELAXED);
    if (known == NOT_ASKED) {
        void (*const functions[])(void) = {freia_c_printf, freia_c_fprintf, freia_c_vprintf,
            freia_c_vfprintf, freia_c_puts, freia_c_fputs, freia_c_putchar, freia_c_putc, freia_c_fputc,
            freia_c_fwrite, freia_c_fflush, freia_c___printf_chk, freia_c___fprintf_chk,
            freia_c___vprintf_chk, freia_c___vfprintf_chk};
        size_t at;
        known = STANDARD;
        for (at = 0; at < sizeof functions / sizeof *functions; at++)
            if (functions[at] && !freia_is_in_c_library(functions[at]))
                known = REPLACED;
        __atomic_store_n(&answer, known, __ATOMIC_RELAXED);
    }
    return known == STANDARD;
}

static bool freia_is_file(void *stream)
{
    return !stream || freia_fileno((FILE *)stream) >= 0;
}

/* The standard streams count too, since a program can assign others to them. */
static bool freia_print_can_wait(void *stream)
{
    int error = errno;
    bool can = freia_prints_are_standard() && freia_is_file(stream) && freia_is_file(stdout)
        && freia_is_file(stderr);
    errno = error;
    return can;
}
#else
#define freia_print_can_wait(stream) ((void)(stream), false)
#endif
