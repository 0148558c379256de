/* How wide packed integers must be. The packing itself is in codec/packed.h. */
#pragma once
#include "base/compiler.h"

/* The bits that `value` needs: 0 for 0. */
static inline unsigned bitpack_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}
