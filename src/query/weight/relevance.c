#include "query/weight/relevance.h"
#include "query/weight/statistics.h"

typedef struct TermWeight {
    Weight base;
    const FieldStats *stats;
    const TermInfo *infos;
    Str text;
    uint64_t doc_freq;
    double boost;
    float idf;
    Bm25 bm25;
} TermWeight;

static Matcher *term_open(const Weight *weight, Workspace *workspace, bool scored,
                          UNUSED Error *err)
{
    const TermWeight *term = (const TermWeight *)weight;
    size_t at = weight_segment_index(weight, workspace->segment);
    if (term->infos[at].doc_freq == 0)
        return matcher_none(workspace);
    return matcher_of_term(workspace, term->stats->by_segment[at], &term->infos[at],
                           scored ? &term->bm25 : NULL);
}

static bool term_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    *count = ((const TermWeight *)weight)->infos[weight_segment_index(weight, segment)].doc_freq;
    return true;
}

static void term_add_boost(TermWeight *term, double boost)
{
    term->boost += boost;
    term->bm25.weight = bm25_weight(term->stats->similarity, (float)term->boost, term->idf);
    /* What it scores in a field without frequencies and lengths. */
    term->base.score =
        bm25_formula(term->bm25.weight, 1,
                     bm25_inverse_norm(term->stats->similarity, 1, term->stats->average_length));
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

static void term_describe(const Weight *weight, bool scored, Buf *out)
{
    const TermWeight *term = (const TermWeight *)weight;
    size_t start = out->len;
    buf_format(out, "%.*s:%.*s", STR_ARG(term->stats->field->schema.name), STR_ARG(term->text));
    describe_boost(out, start, scored ? (float)term->boost : 1);
}

static bool term_explain(const Weight *weight, const ExplainedDoc *doc, Explanation *node,
                         UNUSED Error *err)
{
    const TermWeight *term = (const TermWeight *)weight;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t freqs[WINDOW_OFFSETS_MAX];
    freqs[0] = 1;
    if (node->matched && !weight->constant) {
        size_t at = weight_segment_index(weight, doc->segment);
        Postings *postings = postings_create(doc->arena);
        WindowBits wanted = {0};
        window_add(&wanted, window_offset(doc->doc));
        postings_open(postings, term->stats->by_segment[at]->terms, &term->infos[at]);
        postings_read_window(postings, window_of(doc->doc), &wanted, offsets, freqs);
    }
    RelevanceFacts facts = {term->stats, (float)term->boost, (float)freqs[0], &term->doc_freq, 1};
    explain_relevance(weight, facts, doc, node);
    return true;
}

Weight *weight_of_term(Binding binding, const Field *field, Str text)
{
    ShardTerm term = shard_term(binding, field, text);
    return weight_of_shard_term(binding, &term);
}

Weight *weight_of_shard_term(Binding binding, const ShardTerm *found)
{
    const Field *field = found->field;
    Str text = found->text;
    static const WeightType type = {term_open, term_count};
    static const Explainer explainer = {term_describe, term_explain};
    binding_report(binding, (Target){.kind = TARGET_TERM, .field = field, .term = text});
    FieldStats *stats = found->stats;
    uint64_t doc_freq = found->doc_freq;
    if (doc_freq == 0 && !binding.shard->keeps_absent)
        return weight_none(binding);
    TermWeight *term = weight_create(binding, &type, sizeof *term);
    term->stats = stats;
    term->infos = found->infos;
    term->text = text;
    term->doc_freq = doc_freq;
    term->base.explainer = &explainer;
    if (!binding.scored)
        return &term->base;
    if (field->match_only)
        return weight_with_constant_score(&term->base, binding.boost);
    term->idf = bm25_idf(doc_freq, stats->doc_count);
    term_add_boost(term, binding.boost);
    term->base.term_key = term_key(binding.shard->arena, field, text);
    if (field->schema.column == COLUMN_NORM && !stats->similarity.boolean) {
        term->base.constant = false;
        term->bm25.inverse_norms = field_inverse_norms(stats, binding.shard->arena);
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
    uint64_t *doc_freqs;
    uint32_t slop;
    float boost;
    Bm25 bm25;
} PhraseWeight;

static Matcher *phrase_open(const Weight *weight, Workspace *workspace, bool scored,
                            UNUSED Error *err)
{
    const PhraseWeight *phrase = (const PhraseWeight *)weight;
    size_t at = weight_segment_index(weight, workspace->segment), count = phrase->tokens.len;
    PhraseTerm *terms = arena_array(workspace->arena, PhraseTerm, count);
    for (size_t i = 0; i < count; i++) {
        terms[i] = (PhraseTerm){phrase->infos[i][at], phrase->tokens.items[i].position};
        if (terms[i].info.doc_freq == 0)
            return matcher_none(workspace);
    }
    return matcher_of_phrase(weight->shard, workspace, phrase->stats->by_segment[at], terms, count,
                             phrase->slop, scored ? &phrase->bm25 : NULL);
}

static void phrase_describe(const Weight *weight, bool scored, Buf *out)
{
    const PhraseWeight *phrase = (const PhraseWeight *)weight;
    size_t start = out->len;
    buf_format(out, "%.*s:\"", STR_ARG(phrase->stats->field->schema.name));
    for (size_t i = 0; i < phrase->tokens.len; i++) {
        const Token *token = &phrase->tokens.items[i];
        for (uint32_t gap = i ? token[-1].position + 1 : token->position; gap < token->position;
             gap++)
            buf_append_str(out, STR(" ?"));
        buf_format(out, "%s%.*s", i ? " " : "", STR_ARG(token->term));
    }
    buf_append_char(out, '"');
    if (phrase->slop)
        buf_format(out, "~%u", phrase->slop);
    describe_boost(out, start, scored ? phrase->boost : 1);
}

static bool phrase_explain(const Weight *weight, const ExplainedDoc *doc, Explanation *node,
                           Error *err)
{
    const PhraseWeight *phrase = (const PhraseWeight *)weight;
    RelevanceFacts facts = {phrase->stats, phrase->boost, 0, phrase->doc_freqs, phrase->tokens.len};
    if (node->matched && !weight->constant) {
        Workspace workspace = {.segment = doc->segment, .arena = arena_create_child(doc->arena)};
        Matcher *matcher = phrase_open(weight, &workspace, true, err);
        WindowBits docs = {0};
        window_add(&docs, window_offset(doc->doc));
        matcher_match(matcher, window_of(doc->doc), &docs);
        facts.freq = matcher_phrase_freq(matcher, window_offset(doc->doc));
        arena_free(workspace.arena);
    }
    explain_relevance(weight, facts, doc, node);
    return true;
}

Weight *weight_of_phrase(Binding binding, const Field *field, const TokenList *tokens,
                         uint32_t slop)
{
    static const WeightType type = {.open = phrase_open};
    static const Explainer explainer = {phrase_describe, phrase_explain};
    binding_report(
        binding, (Target){.kind = TARGET_PHRASE, .field = field, .phrase = *tokens, .slop = slop});
    Arena *arena = binding.shard->arena;
    FieldStats *stats = field_stats(binding, field);
    PhraseWeight *phrase = weight_create(binding, &type, sizeof *phrase);
    phrase->stats = stats;
    phrase->tokens = *tokens;
    phrase->slop = slop;
    phrase->boost = binding.boost;
    phrase->base.explainer = &explainer;
    phrase->doc_freqs = arena_array(arena, uint64_t, tokens->len);
    phrase->infos = arena_array(arena, const TermInfo *, tokens->len);
    double idf = 0;
    for (size_t i = 0; i < tokens->len; i++) {
        uint64_t doc_freq;
        phrase->infos[i] = field_look_up(binding.shard, stats, tokens->items[i].term, &doc_freq);
        if (doc_freq == 0 && !binding.shard->keeps_absent)
            return weight_none(binding);
        phrase->doc_freqs[i] = doc_freq;
        idf += bm25_idf(doc_freq, stats->doc_count);
    }
    if (binding.scored) {
        phrase->base.constant = false;
        phrase->bm25 = (Bm25){bm25_weight(stats->similarity, binding.boost, (float)idf),
                              field_inverse_norms(stats, arena)};
    }
    return &phrase->base;
}
