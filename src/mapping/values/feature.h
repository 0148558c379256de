/* The values of rank features. Each keeps the top 9 significant bits of its float, as in Lucene.
 *
 * A value's key is the float's bits >> 15. A rank_feature has it in its column. A rank_features has
 * a term for each name, whose frequency in a document is the key. */
#pragma once
#include "mapping/field.h"

enum { FEATURE_DROPPED_BITS = 15 };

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

extern const FieldType rank_feature_field_type, rank_features_field_type;
