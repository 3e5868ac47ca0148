/* What a helper of the `cpu` target needs at run time, except reconstruction, in C99.
 *
 * The runtime crate compiles this file once. An object that must link without the runtime includes
 * it ahead of any header instead. The functions are weak, so the linker uses one copy of each.
 *
 * No file here ends in `.c`, since a converted tree holds them, and its build may compile all such files. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#if (defined(__unix__) || defined(__APPLE__)) && !defined(FREIA_RT_NO_POSIX)
#include "posix/system.inc"

#include "posix/per_thread.inc"
#include "posix/processors.inc"
#include "posix/workers.inc"
#else
#include "no_posix.inc"
#endif

#include "routine.inc"
#include "settings.inc"
#include "stats.inc"
