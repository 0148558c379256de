/* What scores are made from: the shard's own counts, deleted documents included but hidden ones
 * not, or those of all shards once they are gathered. Every weight that scores terms takes its
 * counts from here. */
#pragma once
#include "mapping/similarity.h"
#include "query/explain/explainer.h"
#include "query/weight/weight.h"
#include "shard/disclosure.h"

typedef struct LevelField {
    ViewSegment level;
    const SegmentField *stored;
} LevelField;

typedef struct FieldStats {
    const Field *field;
    Similarity similarity;
    const SegmentField **by_segment; /* NULL where the field has no terms. */
    VEC(LevelField) elsewhere;       /* At other levels of nesting, which count too. */
    Postings *postings;              /* Scratch, where documents are hidden; otherwise NULL. */
    uint64_t doc_count, tokens;
    float average_length;
    float *inverse_norms; /* Filled when first needed. */
} FieldStats;

FieldStats *field_stats(Binding binding, const Field *field);
const float *field_inverse_norms(FieldStats *stats, Arena *arena);
/* The term in each segment, with a doc_freq of 0 where it is absent. */
const TermInfo *field_look_up(const ShardContext *shard, const FieldStats *stats, Str term,
                              uint64_t *doc_freq);

static inline size_t weight_segment_index(const Weight *weight, const ViewSegment *segment)
{
    return (size_t)(segment - weight->shard->view->items);
}

/* What a term or a phrase scored with in one document. */
typedef struct RelevanceFacts {
    const FieldStats *stats;
    float boost, freq;
    const uint64_t *doc_freqs; /* Of each term. */
    size_t term_count;
} RelevanceFacts;

/* Words the node of such a weight. */
void explain_relevance(const Weight *weight, RelevanceFacts facts, const ExplainedDoc *doc,
                       Explanation *node);
