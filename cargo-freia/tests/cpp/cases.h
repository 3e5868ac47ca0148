// The cases of `fused.cpp` and `traps.cpp`, which `driver.cpp` runs.
#include <freia.h>

typedef freia_data2d Image;

struct Case {
    const char *name;
    int (*run)(Image *out, Image *in, int n);
};

// Each list ends with a null name.
extern const Case fused_cases[], trap_cases[];
