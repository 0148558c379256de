#include "codec/simd.h"

SimdLevel simd_level = SIMD_PORTABLE;

#ifdef SIMD_X86
__attribute__((constructor)) static void detect_simd_level(void)
{
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2"))
        return;
    /* Every processor with VBMI2 has the other parts of TARGET_AVX512. */
    simd_level = __builtin_cpu_supports("avx512vbmi2") ? SIMD_AVX512 : SIMD_AVX2;
}
#endif
