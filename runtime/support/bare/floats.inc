/* The floating-point environment without `fenv.h`. */

#if defined(__aarch64__)
#define rt_read_floats(word) __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(word[0]), "=r"(word[1]) : : "memory")
#define rt_write_floats(control, flags) __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(control), "r"(flags) : "memory")
enum { RT_ROUNDING_AND_TRAPS = 0xc09f00 };
#elif defined(__ARM_FP) && (!defined(__thumb__) || defined(__thumb2__))
#define rt_read_floats(word) __asm__ volatile("vmrs %0, fpscr" : "=r"(word[0]) : : "memory")
#define rt_write_floats(control, flags) __asm__ volatile("vmsr fpscr, %0" : : "r"(control) : "cc", "memory")
enum { RT_ROUNDING_AND_TRAPS = 0xc09f00 };
#elif defined(__riscv_flen)
#define rt_read_floats(word) __asm__ volatile("frcsr %0" : "=r"(word[0]) : : "memory")
#define rt_write_floats(control, flags) __asm__ volatile("fscsr %0" : : "r"(control) : "memory")
enum { RT_ROUNDING_AND_TRAPS = 0xe0 };
#else
/* Floats in software have no state. */
#define rt_read_floats(word) (void)0
#define rt_write_floats(control, flags) (void)(control)
enum { RT_ROUNDING_AND_TRAPS = 0 };
#endif

RT_PRIVATE void freia_rt_begin_default_floats(freia_rt_float_state *saved)
{
    uintptr_t word[2] = {0, 0};
    rt_read_floats(word);
    saved->room[0] = word[0], saved->room[1] = word[1];
    rt_write_floats(word[0] & ~(uintptr_t)RT_ROUNDING_AND_TRAPS, word[1]);
}

RT_PRIVATE void freia_rt_end_default_floats(const freia_rt_float_state *saved)
{
    rt_write_floats((uintptr_t)saved->room[0], (uintptr_t)saved->room[1]);
}
