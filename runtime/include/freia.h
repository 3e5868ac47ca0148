/* The FREIA image API, for C89 and later and for C++.
 * Each header below includes this one first, so any of them gives the whole API. */
#ifndef FREIA_H
#define FREIA_H

/* Otherwise -pedantic objects to each argument of the type freia_input_. */
#if defined(__GNUC__) && !defined(__cplusplus) && !defined(FREIA_CONST)
#pragma GCC system_header
#endif

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A compiler for a microcontroller may have no C library. */
#if defined(__has_include)
#if !__has_include(<stdio.h>)
#define FREIA_NO_STDIO 1
#endif
#endif
#ifndef FREIA_NO_STDIO
#include <stdio.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* In C89 mode clang takes `bool` for an extension, even from its own stdbool.h. */
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc99-extensions"
#endif

/* The others need the types, and the macros of the last would hide the checks' definitions. */
#include "freiaCommonTypes.h"

#include "freiaAtomicOp.h"
#include "freiaCommonData.h"
#include "freiaCommonDraw.h"
#include "freiaCommonIO.h"
#include "freiaComplexOp.h"

#include "freiaCommonErrors.h"

#include "freia_runtime.h"

#ifdef __clang__
#pragma clang diagnostic pop
#endif

#ifdef __cplusplus
}
#endif

#endif
