/* The host side of the `opencl` target, in C99. It is apart from `freia_support.inc`, which it needs, so
 * that other objects need not compile it. It takes no header of OpenCL, and finds the driver at run time.
 *
 * `run.inc` faces the helpers, `driver.inc` faces OpenCL, and `lifetime.inc` the rest of the process. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#include "opencl/fallback.inc"

#if (defined(__unix__) || defined(__APPLE__)) && !defined(FREIA_RT_NO_POSIX)
#include <fenv.h>
#include <time.h>
#include <unistd.h>

#include "posix/system.h"

#include "opencl/driver.inc"

#include "opencl/lifetime.inc"

#include "opencl/device.inc"
#include "opencl/placement.inc"
#include "opencl/short_loops.inc"
#include "opencl/tiles.inc"

#include "opencl/program.inc"
#include "opencl/transfer.inc"
#include "opencl/workspace.inc"

#include "opencl/run.inc"
#else
#include "opencl/no_posix.inc"
#endif
