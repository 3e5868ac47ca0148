/* The macros of the API. */
#include "freia.h"

#ifndef FREIA_COMMON_ERRORS_H
#define FREIA_COMMON_ERRORS_H

/* Variadic macros are an extension before C99 and C++11: keep -pedantic quiet about these. */
#if defined(__GNUC__) && !(defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L) && \
    !(defined(__cplusplus) && __cplusplus >= 201103L)
#pragma GCC system_header
#endif

#ifdef FREIA_NO_STDIO
#define FREIA_ERROR(...) ((void)0)
#define FREIA_WARNING(...) ((void)0)
#define FREIA_INFO(...) ((void)0)
#else
#define FREIA_ERROR(...) fprintf(stderr, "error: " __VA_ARGS__)
#define FREIA_WARNING(...) fprintf(stderr, "warning: " __VA_ARGS__)
#define FREIA_INFO(...) fprintf(stdout, "info: " __VA_ARGS__)
#endif

#ifdef DEBUG_BACKTRACE
#define FREIA_PRINT_BACKTRACE freia_debug_print_backtrace()
#else
#define FREIA_PRINT_BACKTRACE ((void)0)
#endif

#ifdef FREIA_ASSUME_CORRECT_CODE
#define freia_common_check_image_window_compat(...) true
#define freia_common_check_image_size_compat(...) true
#define freia_common_check_image_bpp_compat(...) true
#define freia_common_check_image_not_null(...) true
#define freia_common_check_value_compat(...) true
#endif

#endif
