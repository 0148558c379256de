/* `include` and `exclude`: lists of values, regular expressions, and partitions by hash. */
#pragma once
#include "agg/agg.h"
#include "codec/automaton.h"

typedef struct TermSelector {
    const Json *json; /* NULL if not given. */
    const Automaton *pattern;
    int partition, partitions; /* 0 partitions for none. */
} TermSelector;

typedef struct TermFilter {
    TermSelector include, exclude;
} TermFilter;

/* Reads the two members of an aggregation's `body`. */
bool term_filter_parse(TermFilter *filter, const Agg *agg, const Json *body, Arena *arena,
                       Error *err);

static inline bool term_filter_takes(const Json *member)
{
    return json_key_is(member, "include") || json_key_is(member, "exclude");
}

static inline bool term_filter_is_given(const TermFilter *filter)
{
    return filter && (filter->include.json || filter->exclude.json);
}

/* A list as one field reads it, in ascending order. */
typedef struct SelectorValues {
    VEC(Str) terms;
    VEC(int64_t) keys;
} SelectorValues;

typedef struct BoundTermFilter {
    const TermFilter *filter;
    Task *task;
    SelectorValues included, excluded;
} BoundTermFilter;

bool term_filter_bind(BoundTermFilter *bound, const TermFilter *filter, const BoundAgg *agg,
                      Arena *arena, Error *err);
bool term_filter_accepts_key(const BoundTermFilter *bound, int64_t key);
bool term_filter_accepts_term(const BoundTermFilter *bound, Str term);
/* Narrows ascending ordinals to the accepted ones, passing over runs that cannot be included. */
bool term_filter_keep(const BoundTermFilter *bound, ValuesTerms *terms, int64_t *ordinals,
                      size_t *len, Error *err);
