#include "cli/processor.h"
#include <stdio.h>

#ifdef __x86_64__
/* Bits are counted inline in most loops, so POPCNT cannot be chosen at run time as AVX is. */
__attribute__((target("arch=x86-64"))) bool processor_check(void)
{
    if (__builtin_cpu_supports("popcnt") && __builtin_cpu_supports("ssse3") &&
        __builtin_cpu_supports("sse4.1") && __builtin_cpu_supports("sse4.2"))
        return true;
    fputs("trawl: this processor lacks POPCNT or SSE4.2, which Trawl needs (x86-64-v2). In a "
          "virtual machine, choose the CPU type `host` or `x86-64-v2`.\n",
          stderr);
    return false;
}
#else
bool processor_check(void)
{
    return true;
}
#endif
