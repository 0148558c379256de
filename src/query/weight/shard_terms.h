/* A term as a shard has it: where it lies in each segment, and how common it is. */
#pragma once
#include "query/weight/statistics.h"

typedef struct ShardTerm {
    const Field *field;
    Str text;
    FieldStats *stats;
    const TermInfo *infos; /* By segment, with a doc_freq of 0 where it is absent. */
    uint64_t doc_freq;
} ShardTerm;

typedef VEC(ShardTerm) ShardTermList;

/* The field must have postings. */
static inline ShardTerm shard_term(Binding binding, const Field *field, Str text)
{
    ShardTerm term = {.field = field, .text = text, .stats = field_stats(binding, field)};
    term.infos = field_look_up(binding.shard, term.stats, text, &term.doc_freq);
    return term;
}

/* For matches in the field whose terms' idfs add up to `idf`, at the binding's boost. */
static inline Bm25 field_bm25(Binding binding, const Field *field, float idf)
{
    FieldStats *stats = field_stats(binding, field);
    return (Bm25){bm25_weight(stats->similarity, binding.boost, idf),
                  field_inverse_norms(stats, binding.shard->arena)};
}
