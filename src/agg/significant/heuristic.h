/* How much more often a term occurs in the foreground than the background would suggest. */
#pragma once
#include "json/json.h"

typedef struct Heuristic {
    enum {
        HEURISTIC_JLH,
        HEURISTIC_PERCENTAGE,
        HEURISTIC_GND,
        HEURISTIC_MUTUAL_INFORMATION,
        HEURISTIC_CHI_SQUARE,
    } kind;
    bool background_is_apart; /* It does not contain the foreground. */
    bool includes_negatives;
} Heuristic;

/* Documents with the term, and in all. */
typedef struct Share {
    int64_t count, size;
} Share;

bool heuristic_takes(const Json *member);
bool heuristic_parse(Heuristic *heuristic, const char *agg_type, const Json *member, Error *err);
/* Never NaN. Fails if the background should contain the foreground, and cannot. */
bool heuristic_score(const Heuristic *heuristic, Share foreground, Share background, double *score,
                     Error *err);
