#include "query/weight/expansion.h"
#include "query/weight/compound.h"
#include "query/weight/filters.h"
#include "query/weight/relevance.h"
#include <stdlib.h>

typedef struct Candidate {
    Str term;
    float similarity;
} Candidate;

typedef VEC(Candidate) CandidateList;

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->similarity != b->similarity ? COMPARE(b->similarity, a->similarity)
                                          : str_compare(a->term, b->term);
}

static void keep_best(CandidateList *list, size_t limit)
{
    if (list->len < 2)
        return;
    qsort(list->items, list->len, sizeof(Candidate), compare_candidates);
    size_t kept = 1;
    for (size_t i = 1; i < list->len && kept < limit; i++)
        if (!str_equals(list->items[i].term, list->items[kept - 1].term))
            list->items[kept++] = list->items[i];
    list->len = kept;
}

/* `limit` is at least 1. */
static bool find_best(Binding binding, const Field *field, const TermShape *shape, size_t limit,
                      CandidateList *best, Error *err)
{
    Arena *arena = binding.shard->arena;
    const FieldStats *stats = field_stats(binding, field);
    TermsCursor *cursor = terms_cursor_create(arena);
    for (size_t i = 0; i < binding.shard->view->len; i++) {
        if (!stats->by_segment[i])
            continue;
        const ViewSegment *segment = &binding.shard->view->items[i];
        const Terms *terms = stats->by_segment[i]->terms;
        terms_cursor_bind(cursor, terms);
        TermWalk walk = {
            .shape = shape, .cursor = cursor, .task = binding.shard->task, .arena = arena};
        size_t sorted = best->len;
        for (size_t found = 0; (shape->near || found < limit) && term_walk_next(&walk, err);) {
            if (segment->disclosed &&
                !disclosed_doc_freq(segment, terms, terms_info(cursor), 1, stats->postings))
                continue;
            found++;
            Candidate candidate = {terms_term(cursor), 1};
            if (shape->near)
                candidate.similarity =
                    levenshtein_similarity(shape->near, candidate.term, walk.edits);
            if (sorted == limit && compare_candidates(&candidate, &best->items[limit - 1]) >= 0)
                continue;
            candidate.term = arena_copy_str(arena, candidate.term);
            vec_push(arena, best, candidate);
            if (best->len == 4 * limit) {
                keep_best(best, limit);
                sorted = best->len;
            }
        }
        if (walk.failed)
            return false;
        keep_best(best, limit);
    }
    return true;
}

static bool expand(Binding binding, const Field *field, const TermShape *shape, size_t limit,
                   bool whole, CandidateList *found, ShardTermList *terms, Error *err)
{
    limit = MIN(limit, QUERY_MAX_CLAUSES);
    if (limit + whole && !find_best(binding, field, shape, limit + whole, found, err))
        return false;
    if (found->len > limit)
        return error_set(err, ERR_TOO_MANY_CLAUSES,
                         "The pattern on field [%.*s] expands to more terms than the limit of "
                         "[%zu]; maxClauseCount is set to %d",
                         STR_ARG(field->path), limit, QUERY_MAX_CLAUSES);
    if (!binding_add_clauses(binding, found->len, err))
        return false;
    VEC_FOR_EACH(candidate, found)
        vec_push(binding.shard->arena, terms, shard_term(binding, field, candidate->term));
    return true;
}

bool expand_shape(Binding binding, const Field *field, const TermShape *shape, size_t limit,
                  bool whole, ShardTermList *terms, Error *err)
{
    return expand(binding, field, shape, limit, whole, &(CandidateList){0}, terms, err);
}

static Weight *weight_of_terms(Binding binding, const Field *field, const ShardTermList *terms)
{
    TermRangeList ranges = {0};
    VEC_FOR_EACH(term, terms)
        vec_push(binding.shard->arena, &ranges, term_range_of(term->text));
    return weight_of_term_ranges(binding, field, ranges);
}

Weight *weight_of_shape(Binding binding, const Field *field, TermShape shape, Rewrite rewrite,
                        Error *err)
{
    bool top = rewrite.method >= REWRITE_TOP_SCORED;
    bool has_scores = binding.scored && field->schema.postings != POSTINGS_NONE;
    /* Without postings, it is not known which terms only hidden documents have. */
    bool is_blind = field->schema.postings == POSTINGS_NONE && view_conceals(binding.shard->view);
    if (is_blind || (!top && (rewrite.method != REWRITE_SCORE_ALL || !has_scores)) ||
        field->is_constant || field->term_prefix.len)
        return weight_of_terms_shaped(binding, field, shape);
    CandidateList found = {0};
    ShardTermList terms = {0};
    if (!expand(binding, field, &shape, top ? rewrite.size : QUERY_MAX_CLAUSES, !top, &found,
                &terms, err))
        return NULL;
    if (!has_scores || field->match_only || terms.len == 0)
        return weight_of_terms(binding, field, &terms);
    uint64_t commonest = 0;
    VEC_FOR_EACH(term, &terms)
        commonest = MAX(commonest, term->doc_freq);
    WeightList parts = {0};
    for (size_t i = 0; i < terms.len; i++) {
        Binding own = binding_boosted(binding, fmaxf(found.items[i].similarity, 0));
        if (rewrite.method == REWRITE_TOP_BLENDED)
            terms.items[i].doc_freq = commonest;
        Weight *part = weight_of_shard_term(own, &terms.items[i]);
        /* Equal terms of two patterns may differ in their statistics, so they must not merge. */
        part->term_key = STR_NONE;
        if (rewrite.method == REWRITE_TOP_BOOSTS)
            weight_with_constant_score(part, own.boost);
        vec_push(binding.shard->arena, &parts, part);
    }
    return weight_of_best(binding, &parts, 1);
}
