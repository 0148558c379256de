/* The values of rank features. Each keeps the top 9 significant bits of its float, as in Lucene.
 *
 *   key  = the float's bits >> 15                the column of a rank_feature
 *   term = name, 0, u16 key (big-endian)         a value of a rank_features
 *
 * So the terms of one name stand together, by rising value. */
#pragma once
#include "mapping/field.h"

enum { FEATURE_DROPPED_BITS = 15, FEATURE_SUFFIX_LEN = 3 };

static inline int64_t feature_key(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> FEATURE_DROPPED_BITS;
}

static inline float feature_value(int64_t key)
{
    uint32_t bits = (uint32_t)key << FEATURE_DROPPED_BITS;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline int64_t feature_term_key(Str term)
{
    const uint8_t *end = (const uint8_t *)term.ptr + term.len;
    return term.len < FEATURE_SUFFIX_LEN ? 0 : end[-2] << 8 | end[-1];
}

/* All terms of one name; the upper end is left out. */
TermRange feature_terms(Str name, Arena *arena);

extern const FieldType rank_feature_field_type, rank_features_field_type;
