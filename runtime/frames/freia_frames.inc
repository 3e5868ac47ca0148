/* Channels: frames in files, pipes and the standard streams, in GNU C99 with POSIX.
 *
 * It defines the functions of `freiaCommonIO.h`, and those of `channel.h`, which Rust's `Frames`
 * wraps. It needs the support, and for PNG either the crate `freia-png` or `no_png.inc`. */

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#undef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64

#include "../support/internal.h"

#if (defined(__unix__) || defined(__APPLE__)) && !defined(FREIA_RT_BARE)

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../include/freia.h"
#include "channel.h"
#include "freia_png.h"
#include "state.h"

#include "messages.inc"
#include "system.inc"

#include "formats.inc"
#include "pattern.inc"

#include "fdescio.inc"

#include "description.inc"

#include "pgm.inc"
#include "pixels.inc"
#include "png.inc"
#include "y4m.inc"

#include "input.inc"
#include "output.inc"

#include "c_api.inc"

#endif
