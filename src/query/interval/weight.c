#include "query/interval/weight.h"
#include "query/interval/matcher.h"
#include "query/interval/stretches.h"
#include "query/weight/blends.h"
#include "query/weight/compound.h"

typedef struct RuleWeight {
    Weight base;
    const Weight *candidates;
    const Rule *root;
    size_t rule_count;
    const FieldStats *stats; /* NULL for a saturating score. */
    Bm25 bm25;
} RuleWeight;

bool field_check_positions(const Field *field, const char *query, Error *err)
{
    return field->schema.postings == POSTINGS_POSITIONS ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "field:[%.*s] was indexed without position data; cannot run %s",
                     STR_ARG(field->path), query);
}

static Matcher *rule_open(const Weight *weight, Workspace *workspace, bool scored, Error *err)
{
    const RuleWeight *own = (const RuleWeight *)weight;
    Matcher *candidates = weight_open(own->candidates, workspace, false, err);
    if (!candidates || candidates->extent == MATCHES_NONE)
        return candidates;
    size_t at = weight_segment_index(weight, workspace->segment);
    const SegmentField *field = own->stats ? own->stats->by_segment[at] : NULL;
    RuleScoring scoring = {!own->stats, own->bm25, field ? field->column : NULL};
    return matcher_of_rule(weight->shard, candidates, own->root, own->rule_count, at,
                           scored ? &scoring : NULL);
}

static bool is_choice(const Rule *rule)
{
    return rule->kind == RULE_ANY || rule->kind == RULE_SPAN_ANY;
}

/* The documents with the terms that the rule needs. `binding` is unscored. */
static Weight *candidates_of(Binding binding, const Rule *rule)
{
    if (rule->compact)
        return candidates_of(binding, rule->compact);
    if (rule->kind == RULE_TERMS)
        return weight_of_any_term(binding, &rule->terms);
    ClauseList clauses = {0};
    for (size_t i = 0; i < rule->parts.len; i++)
        if (is_choice(rule) || rule_requires_part(rule, i))
            vec_push(binding.shard->arena, &clauses,
                     (Clause){candidates_of(binding, rule->parts.items[i]),
                              is_choice(rule) ? OCCUR_SHOULD : OCCUR_FILTER});
    return weight_of_clauses(binding, &clauses, 0);
}

/* The terms that a match may be made of, each once. */
static void collect_terms(Arena *arena, const Rule *rule, bool *visited, StrMap *terms)
{
    if (visited[rule->id])
        return;
    visited[rule->id] = true;
    VEC_FOR_EACH(term, &rule->terms) {
        size_t id_size = sizeof term->field->schema.id;
        char *key = memcpy(arena_alloc_raw(arena, id_size + term->text.len),
                           &term->field->schema.id, id_size);
        if (term->text.len)
            memcpy(key + id_size, term->text.ptr, term->text.len);
        str_map_put(arena, terms, (Str){key, id_size + term->text.len}, term);
    }
    for (size_t i = 0; i < rule->parts.len; i++)
        if (is_choice(rule) || rule_requires_part(rule, i))
            collect_terms(arena, rule->parts.items[i], visited, terms);
}

static StrMap terms_of(const RuleBuilder *builder, const Rule *root)
{
    Arena *arena = builder->binding.shard->arena;
    StrMap terms = {0};
    collect_terms(arena, root, arena_array(arena, bool, builder->rules.len), &terms);
    return terms;
}

static double idf_of(const ShardTerm *term, const FieldStats *stats)
{
    return term->doc_freq ? bm25_idf(term->doc_freq, MAX(stats->doc_count, term->doc_freq)) : 0;
}

/* Without a field, the score saturates. */
static Weight *rule_weight(RuleBuilder *builder, const Field *field, const Rule *root, double idf)
{
    static const WeightType type = {.open = rule_open};
    Binding binding = builder->binding;
    const Weight *candidates = candidates_of(binding_unscored(binding), root);
    if (weight_is_none(candidates))
        return weight_none(binding);
    RuleWeight *weight = weight_create(binding, &type, sizeof *weight);
    weight->candidates = candidates;
    weight->root = root;
    weight->rule_count = builder->rules.len;
    weight->base.constant = !binding.scored;
    weight->stats = field ? field_stats(binding, field) : NULL;
    weight->bm25 = field ? field_bm25(binding, field, (float)idf) : (Bm25){.weight = binding.boost};
    return &weight->base;
}

Weight *weight_of_spans(RuleBuilder *builder, const Field *field, const Rule *root)
{
    if (!root)
        return NULL;
    StrMap terms = terms_of(builder, root);
    double idf = 0;
    VEC_FOR_EACH(entry, &terms) {
        const ShardTerm *term = entry->value;
        binding_report(builder->binding,
                       (Target){.kind = TARGET_TERM, .field = term->field, .term = term->text});
        idf += field ? idf_of(term, field_stats(builder->binding, field)) : 0;
    }
    return rule_weight(builder, field, root, idf);
}

Weight *weight_of_intervals(RuleBuilder *builder, const Rule *root)
{
    return weight_of_spans(builder, NULL, root);
}

Weight *weight_of_word_choices(RuleBuilder *builder, const Field *field, RuleList words,
                               const uint32_t *offsets, int32_t slop)
{
    Rule *phrase = rule_create(
        builder, (Rule){.kind = RULE_PHRASE, .amount = slop, .parts = words, .offsets = offsets});
    if (!phrase)
        return NULL;
    double idf = 0;
    size_t count = 0;
    VEC_FOR_EACH(word, &words) {
        count += (*word)->terms.len;
        VEC_FOR_EACH(term, &(*word)->terms)
            idf += idf_of(term, term->stats);
    }
    phrase->extra = slop && terms_of(builder, phrase).len < count;
    return rule_weight(builder, field, phrase, idf);
}
