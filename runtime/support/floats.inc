/* The floating-point environment that our code runs in. */

#if defined(__x86_64__) && defined(__SSE2_MATH__)
/* Floats are computed by SSE, which has one register for all this. `fenv.h` would also save the x87
 * unit, which takes ten times as long. */
static uint32_t rt_read_mxcsr(void)
{
    uint32_t mxcsr;
    __asm__ volatile("stmxcsr %0" : "=m"(mxcsr) : : "memory");
    return mxcsr;
}

static void rt_change_mxcsr(uint32_t from, uint32_t to)
{
    if (from != to)
        __asm__ volatile("ldmxcsr %0" : : "m"(to) : "memory");
}

RT_PRIVATE void freia_rt_begin_default_floats(freia_rt_float_state *saved)
{
    enum { NO_TRAPS = 0x1f80, ROUNDING = 0x6000 };
    const uint32_t mxcsr = rt_read_mxcsr();
    saved->room[0] = mxcsr;
    rt_change_mxcsr(mxcsr, (mxcsr | NO_TRAPS) & ~(uint32_t)ROUNDING);
}

RT_PRIVATE void freia_rt_end_default_floats(const freia_rt_float_state *saved)
{
    rt_change_mxcsr(rt_read_mxcsr(), (uint32_t)saved->room[0]);
}
#elif defined(FREIA_RT_BARE)
#include "bare/floats.inc"
#else
#include <fenv.h>
#include <string.h>

typedef char rt_float_state_has_room[sizeof(fenv_t) <= sizeof(freia_rt_float_state) ? 1 : -1];

RT_PRIVATE void freia_rt_begin_default_floats(freia_rt_float_state *saved)
{
    fenv_t environment;
    feholdexcept(&environment);
    fesetround(FE_TONEAREST);
    memcpy(saved, &environment, sizeof environment);
}

RT_PRIVATE void freia_rt_end_default_floats(const freia_rt_float_state *saved)
{
    fenv_t environment;
    memcpy(&environment, saved, sizeof environment);
    fesetenv(&environment);
}
#endif
