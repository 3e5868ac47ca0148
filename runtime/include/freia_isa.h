/* The instruction sets that helpers and the runtime are compiled for. Only the compiler's macros decide, since
 * a triple does not tell what the flags allow. Not for programs: it may change with every version.
 *
 * If FREIA_RT_ONLY_ISA is a set that could be compiled here, such as FREIA_RT_AVX2, the others are left out. */
#ifndef FREIA_ISA_H
#define FREIA_ISA_H

#include "freia_helper.h"

/* FREIA_RT_BASELINE is the set that the flags promise. Those in FREIA_RT_OPTIONAL need a test at run time. */
#if defined(__x86_64__) && defined(__SSE2__) && (defined(__clang__) || __GNUC__ >= 8)
#define FREIA_RT_BASELINE FREIA_RT_SSE2
#define FREIA_RT_OPTIONAL (1 << FREIA_RT_AVX2 | 1 << FREIA_RT_AVX512)

#elif defined(__ARM_NEON) && (defined(__AARCH64EL__) || defined(__ARMEL__))
#define FREIA_RT_BASELINE FREIA_RT_NEON
#define FREIA_RT_OPTIONAL 0
#define FREIA_RT_NEON_TARGET

/* GCC can use NEON in single functions, even in an ARMv6 program. Clang's `arm_neon.h` cannot. */
#elif defined(__ARMEL__) && defined(__linux__) && defined(__ARM_FP) && !defined(__clang__) && __GNUC__ >= 8 \
    && (__ARM_ARCH == 6 || __ARM_ARCH_PROFILE == 'A')
#define FREIA_RT_BASELINE FREIA_RT_PLAIN
#define FREIA_RT_OPTIONAL (1 << FREIA_RT_NEON)
/* Such a function inlines others only if its unit has all that theirs has. */
#if __ARM_ARCH >= 8 || defined(__ARM_FEATURE_NUMERIC_MAXMIN)
#define FREIA_RT_NEON_TARGET __attribute__((__target__("fpu=neon-fp-armv8")))
#elif defined(__ARM_FEATURE_FMA)
#define FREIA_RT_NEON_TARGET __attribute__((__target__("fpu=neon-vfpv4")))
#elif __ARM_FP & 2
#define FREIA_RT_NEON_TARGET __attribute__((__target__("fpu=neon-fp16")))
#else
#define FREIA_RT_NEON_TARGET __attribute__((__target__("fpu=neon")))
#endif

#else
#define FREIA_RT_BASELINE FREIA_RT_PLAIN
#define FREIA_RT_OPTIONAL 0
#endif

/* A bit for each set that is compiled. */
#ifdef FREIA_RT_ONLY_ISA
#if (1 << FREIA_RT_PLAIN | 1 << FREIA_RT_BASELINE | FREIA_RT_OPTIONAL) >> FREIA_RT_ONLY_ISA & 1
#define FREIA_RT_COMPILED (1 << FREIA_RT_ONLY_ISA)
#endif
#endif
#ifndef FREIA_RT_COMPILED
#define FREIA_RT_COMPILED (1 << FREIA_RT_BASELINE | FREIA_RT_OPTIONAL)
#endif

/* Whether a set is compiled, for `#if`; and whether it may run, at run time. */
#define FREIA_RT_COMPILES(isa) (FREIA_RT_COMPILED >> (isa) & 1)
#define FREIA_RT_ALLOWS(isa) (!(FREIA_RT_OPTIONAL >> (isa) & 1) || freia_rt_isa() >= (isa))

/* The flags allow no vectors, so plain C gains nothing by imitating them. */
#if (defined(__arm__) && !defined(__ARM_NEON) && !defined(__ARM_FEATURE_MVE)) || defined(__XTENSA__) \
    || (defined(__riscv) && !defined(__riscv_vector)) || (defined(__mips__) && !defined(__mips_msa))
#define FREIA_RT_NO_VECTORS
#endif

#endif
