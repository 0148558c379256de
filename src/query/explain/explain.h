/* Why a document scores what it does, and a weight in Lucene's notation. Both describe the weights
 * that run, which are simpler than the query: boosts stand at the leaves, and absent terms are
 * gone. Every value comes from the weight's own matcher, so a weight needs no method to be
 * explained. */
#pragma once
#include "base/vec.h"
#include "query/query.h"
#include "json/writer.h"

typedef struct Explanation {
    bool matched;
    bool is_count;
    double value; /* A float, or a count. */
    Str description;
    VEC(struct Explanation *) details;
} Explanation;

typedef struct ExplainedDoc {
    const ViewSegment *segment;
    uint32_t doc; /* Its number in the segment. */
    Arena *arena; /* For the explanation. */
} ExplainedDoc;

/* `weight` was bound with scores. NULL on failure. */
Explanation *weight_explain(const Weight *weight, const ExplainedDoc *doc, Error *err);
void explanation_write(const Explanation *explanation, JsonWriter *out);

/* `scored` is as it was for binding. */
Str weight_description(const Weight *weight, bool scored, Arena *arena);
/* Whether one document matches, and its `score` unless that is NULL. Resets `scratch`. */
bool weight_probe(const Weight *weight, const ViewSegment *segment, uint32_t doc, Arena *scratch,
                  bool *matched, float *score, Error *err);
