#include "query/weight/relevance.h"

typedef struct FieldStats {
    const SegmentField **by_segment; /* NULL where the field has no terms. */
    uint64_t doc_count;
    float average_length;
    float *inverse_norms; /* Filled when first needed. */
} FieldStats;

static FieldStats *field_stats(Binding binding, const Field *field)
{
    Arena *arena = binding.shard->arena;
    StrMapEntry *entry = str_map_entry(arena, &binding.state->field_stats, field->schema.name);
    if (entry->value)
        return entry->value;
    const View *view = binding.shard->view;
    FieldStats *stats = entry->value = arena_new(arena, FieldStats);
    stats->by_segment = arena_array(arena, const SegmentField *, view->len);
    uint64_t tokens = 0;
    for (size_t i = 0; i < view->len; i++) {
        const SegmentField *stored = segment_field(view->items[i].segment, field->schema.name);
        if (!stored || !stored->terms)
            continue;
        stats->by_segment[i] = stored;
        stats->doc_count += stored->terms->doc_count;
        tokens += stored->terms->total_tokens;
    }
    stats->average_length = tokens ? (float)((double)tokens / (double)stats->doc_count) : 1;
    return stats;
}

static const float *inverse_norms(FieldStats *stats, Arena *arena)
{
    if (!stats->inverse_norms) {
        stats->inverse_norms = arena_alloc_raw(arena, NORM_VALUES * sizeof(float));
        bm25_inverse_norms(stats->average_length, stats->inverse_norms);
    }
    return stats->inverse_norms;
}

/* The term in each segment, with a doc_freq of 0 where it is absent. */
static const TermInfo *look_up(const ShardContext *shard, const FieldStats *stats, Str term,
                               uint64_t *doc_freq)
{
    TermInfo *infos = arena_array(shard->arena, TermInfo, shard->view->len);
    *doc_freq = 0;
    for (size_t i = 0; i < shard->view->len; i++) {
        if (!stats->by_segment[i] || !terms_find(stats->by_segment[i]->terms, term, &infos[i]))
            infos[i].doc_freq = 0;
        *doc_freq += infos[i].doc_freq;
    }
    return infos;
}

static size_t segment_index(const Weight *weight, const ViewSegment *segment)
{
    return (size_t)(segment - weight->shard->view->items);
}

typedef struct TermWeight {
    Weight base;
    const FieldStats *stats;
    const TermInfo *infos;
    double boost;
    float idf;
    Bm25 bm25;
} TermWeight;

static Matcher *term_open(const Weight *weight, Workspace *workspace, bool scored,
                          UNUSED Error *err)
{
    const TermWeight *term = (const TermWeight *)weight;
    size_t at = segment_index(weight, workspace->segment);
    if (term->infos[at].doc_freq == 0)
        return matcher_none(workspace);
    return matcher_of_term(workspace, term->stats->by_segment[at], &term->infos[at],
                           scored ? &term->bm25 : NULL);
}

static bool term_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    *count = ((const TermWeight *)weight)->infos[segment_index(weight, segment)].doc_freq;
    return true;
}

static void term_add_boost(TermWeight *term, double boost)
{
    term->boost += boost;
    term->bm25.weight = bm25_weight((float)term->boost, term->idf);
    /* What it scores in a field without frequencies and lengths. */
    term->base.score =
        bm25_formula(term->bm25.weight, 1, bm25_inverse_norm(1, term->stats->average_length));
}

static Str term_key(Arena *arena, const Field *field, Str term)
{
    size_t id_size = sizeof field->schema.id;
    char *key = arena_alloc_raw(arena, id_size + term.len);
    memcpy(key, &field->schema.id, id_size);
    if (term.len)
        memcpy(key + id_size, term.ptr, term.len);
    return (Str){key, id_size + term.len};
}

Weight *weight_of_term(Binding binding, const Field *field, Str text)
{
    static const WeightType type = {term_open, term_count};
    binding_report(binding, (Target){.kind = TARGET_TERM, .field = field, .term = text});
    FieldStats *stats = field_stats(binding, field);
    uint64_t doc_freq;
    const TermInfo *infos = look_up(binding.shard, stats, text, &doc_freq);
    if (doc_freq == 0)
        return weight_none(binding);
    TermWeight *term = weight_create(binding, &type, sizeof *term);
    term->stats = stats;
    term->infos = infos;
    if (!binding.scored)
        return &term->base;
    term->idf = bm25_idf(doc_freq, stats->doc_count);
    term_add_boost(term, binding.boost);
    term->base.term_key = term_key(binding.shard->arena, field, text);
    if (field->schema.column == COLUMN_NORM) {
        term->base.constant = false;
        term->bm25.inverse_norms = inverse_norms(stats, binding.shard->arena);
    }
    return &term->base;
}

void weight_absorb_term(Weight *weight, const Weight *duplicate)
{
    term_add_boost((TermWeight *)weight, ((const TermWeight *)duplicate)->boost);
}

typedef struct PhraseWeight {
    Weight base;
    const FieldStats *stats;
    TokenList tokens;
    const TermInfo **infos; /* By token, then segment. */
    uint32_t slop;
    Bm25 bm25;
} PhraseWeight;

static Matcher *phrase_open(const Weight *weight, Workspace *workspace, bool scored,
                            UNUSED Error *err)
{
    const PhraseWeight *phrase = (const PhraseWeight *)weight;
    size_t at = segment_index(weight, workspace->segment), count = phrase->tokens.len;
    PhraseTerm *terms = arena_array(workspace->arena, PhraseTerm, count);
    for (size_t i = 0; i < count; i++) {
        terms[i] = (PhraseTerm){phrase->infos[i][at], phrase->tokens.items[i].position};
        if (terms[i].info.doc_freq == 0)
            return matcher_none(workspace);
    }
    return matcher_of_phrase(workspace, phrase->stats->by_segment[at], terms, count, phrase->slop,
                             scored ? &phrase->bm25 : NULL);
}

Weight *weight_of_phrase(Binding binding, const Field *field, const TokenList *tokens,
                         uint32_t slop)
{
    static const WeightType type = {.open = phrase_open};
    binding_report(
        binding, (Target){.kind = TARGET_PHRASE, .field = field, .phrase = *tokens, .slop = slop});
    Arena *arena = binding.shard->arena;
    FieldStats *stats = field_stats(binding, field);
    PhraseWeight *phrase = weight_create(binding, &type, sizeof *phrase);
    phrase->stats = stats;
    phrase->tokens = *tokens;
    phrase->slop = slop;
    phrase->infos = arena_array(arena, const TermInfo *, tokens->len);
    double idf = 0;
    for (size_t i = 0; i < tokens->len; i++) {
        uint64_t doc_freq;
        phrase->infos[i] = look_up(binding.shard, stats, tokens->items[i].term, &doc_freq);
        if (doc_freq == 0)
            return weight_none(binding);
        idf += bm25_idf(doc_freq, stats->doc_count);
    }
    if (binding.scored) {
        phrase->base.constant = false;
        phrase->bm25 = (Bm25){bm25_weight(binding.boost, (float)idf), inverse_norms(stats, arena)};
    }
    return &phrase->base;
}
