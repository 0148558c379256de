/* Dispatch for the few kernels that a plain loop under SIMD_CLONES cannot express. */
#pragma once
#include "base/compiler.h"

typedef enum SimdLevel { SIMD_PORTABLE, SIMD_AVX2, SIMD_AVX512 } SimdLevel;

/* The best that this processor has, set before main. Tests lower it to reach the other kernels. */
extern SimdLevel simd_level;

#if defined(__x86_64__)
#define SIMD_X86 1
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2")))
#define TARGET_AVX512 \
    __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi,bmi2")))
#endif
