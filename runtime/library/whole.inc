/* A link that asks for `__freia_exports` gets each public name that nothing else defines. A shared library then has
 * the whole API for its users, and so do libraries that come later on a command line. */

#include "../support/internal.h"

#if defined(FREIA_RT_BARE)
const char __freia_exports;
#else
#define SIMULATED(name)
#define CHECK FUNCTION

#define FUNCTION(name) extern void name(void);
#define OBJECT(name) extern int32_t name[];
#include "exports.h"
#undef FUNCTION
#undef OBJECT

#define FUNCTION(name) (const void *)name,
#define OBJECT FUNCTION
const void *const __freia_exports[] = {
#include "exports.h"
};
#endif
