/* The calls that print, which alone need `stdio.h`. */

#include "library.h"

#if defined(__GLIBC__) && !defined(__UCLIBC__) || defined(__APPLE__)
#include <execinfo.h>
#define HAS_BACKTRACE
#endif

/* It goes through `stdout`, so that the text keeps its place among the program's own. */
LIB_BODY(freia_status, freia_common_print_data)(const freia_data2d *image)
{
    LIB_AREAS(image);
    for (size_t y = 0; y < area->height; y++)
        for (size_t x = 0; x < area->width; x++)
            __builtin_printf("%d%c", (int)lib_get(freia_rt_row(area, y), area->pixel_bytes, x), x + 1 < area->width ? ' ' : '\n');
    return FREIA_OK;
}

LIB_BODY(void, freia_common_print_backtrace)(void)
{
#if defined(HAS_BACKTRACE)
    enum { MOST_CALLERS = 256, STANDARD_ERROR = 2 };
    void *callers[MOST_CALLERS];
    backtrace_symbols_fd(callers, backtrace(callers, MOST_CALLERS), STANDARD_ERROR);
#elif !defined(FREIA_RT_BARE)
    freia_rt_print_error("freia: this C library cannot list the call stack\n");
#endif
}

LIB_BODY(void, freia_debug_print_backtrace)(void)
{
    __freia_common_print_backtrace();
}
