/* How a field's terms are scored: `BM25`, `boolean`, or one that the index's settings define. */
#pragma once
#include "base/settings.h"

typedef struct Similarity {
    bool boolean; /* A match scores its boost. */
    float k1, b;
} Similarity;

/* An empty name is the index's default. False for an unknown one. */
bool similarity_find(const Settings *settings, Str name, Similarity *similarity);
/* Refuses a `k1` or `b` that is out of range. The settings have been validated otherwise. */
bool similarities_check(const Settings *settings, Error *err);

extern const Setting setting_similarity_type, setting_similarity_k1, setting_similarity_b;
