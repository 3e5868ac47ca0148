/* This is built for a board's own library, which keeps no counts. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__attribute__((__weak__, __visibility__("hidden"))) void freia_rt_count_guard_failure(void) {}
#define freia_rt_count_run() ((void)0)
