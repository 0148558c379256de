/* Keys in the patterns that number blocks treat differently, and each SIMD level in turn. */
#pragma once
#include "codec/number/block.h"
#include "support/test.h"

void numbers_generate(Rng *rng, NumberType type, int64_t *keys, size_t count);
/* A range whose ends are at, beside or far from the keys. */
KeyRange numbers_pick_range(Rng *rng, const int64_t *keys, size_t count);
/* Sets simd_level to one that this processor has, chosen by `round`. */
void numbers_vary_simd(unsigned round);
