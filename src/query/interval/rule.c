#include "query/interval/rule.h"
#include "base/buf.h"
#include <stdlib.h>

/* Rules and their parts, after alternatives have been spelled out. */
enum { MAX_SIZE = 16 * QUERY_MAX_CLAUSES };

static Arena *arena_of(const RuleBuilder *builder)
{
    return builder->binding.shard->arena;
}

static Str key_of(Arena *arena, const Rule *rule)
{
    Buf key = {0};
    int32_t head[] = {(int32_t)rule->kind, rule->amount, rule->extra};
    buf_append(&key, head, sizeof head);
    VEC_FOR_EACH(part, &rule->parts)
        buf_append(&key, &(*part)->id, sizeof(uint32_t));
    VEC_FOR_EACH(term, &rule->terms) {
        uint32_t place[] = {term->field->schema.id, (uint32_t)term->text.len};
        buf_append(&key, place, sizeof place);
        buf_append_str(&key, term->text);
    }
    return buf_move_to_arena(&key, arena);
}

static int64_t min_extent_of(const Rule *rule)
{
    if (rule->parts.len == 0)
        return 1;
    int64_t sum = 0, least = INT64_MAX;
    VEC_FOR_EACH(part, &rule->parts) {
        sum += (*part)->min_extent;
        least = MIN(least, (*part)->min_extent);
    }
    if (rule->kind == RULE_ANY)
        return least;
    if (rule->kind == RULE_BLOCK || rule->kind == RULE_ORDERED || rule->kind == RULE_UNORDERED)
        return MIN(sum, INT32_MAX);
    return rule->parts.items[0]->min_extent + (rule->kind == RULE_EXTENDED ? rule->amount : 0);
}

static bool grow(RuleBuilder *builder, size_t size)
{
    builder->size += size;
    if (builder->size > MAX_SIZE)
        return error_set(builder->err, ERR_TOO_MANY_CLAUSES,
                         "Too many disjunctions to expand: the limit is [%d] rules", MAX_SIZE);
    return task_check(builder->binding.shard->task, builder->err);
}

Rule *rule_create(RuleBuilder *builder, Rule rule)
{
    Arena *arena = arena_of(builder);
    if (!grow(builder, 1 + rule.parts.len))
        return NULL;
    StrMapEntry *entry = str_map_entry(arena, &builder->rules, key_of(arena, &rule));
    if (!entry->value) {
        rule.id = (uint32_t)builder->rules.len - 1;
        rule.min_extent = min_extent_of(&rule);
        entry->value = arena_copy(arena, &rule, sizeof rule);
    }
    return entry->value;
}

bool rule_list_add(RuleBuilder *builder, RuleList *list, const Rule *rule)
{
    if (rule)
        vec_push(arena_of(builder), list, rule);
    return rule != NULL;
}

const Rule *rule_of_terms(RuleBuilder *builder, ShardTermList terms)
{
    return rule_create(builder, (Rule){.kind = RULE_TERMS, .terms = terms});
}

const Rule *rule_of_term(RuleBuilder *builder, const Field *field, Str term)
{
    ShardTermList terms = {0};
    if (!binding_add_clauses(builder->binding, 1, builder->err))
        return NULL;
    vec_push(arena_of(builder), &terms, shard_term(builder->binding, field, term));
    return rule_of_terms(builder, terms);
}

const Rule *rule_of_part(RuleBuilder *builder, RuleKind kind, const Rule *part, int32_t amount)
{
    Rule rule = {.kind = kind, .amount = amount};
    return rule_list_add(builder, &rule.parts, part) ? rule_create(builder, rule) : NULL;
}

static int compare_rules(const void *a, const void *b)
{
    return COMPARE((*(const Rule *const *)a)->id, (*(const Rule *const *)b)->id);
}

static RuleList flattened(RuleBuilder *builder, RuleList parts, RuleKind kind)
{
    RuleList flat = {0};
    VEC_FOR_EACH(part, &parts) {
        if ((*part)->kind != kind)
            rule_list_add(builder, &flat, *part);
        else
            VEC_FOR_EACH(inner, &(*part)->parts)
                rule_list_add(builder, &flat, *inner);
    }
    return flat;
}

static void sort_rules(RuleList *list)
{
    if (list->len > 1)
        qsort((void *)list->items, list->len, sizeof(const Rule *), compare_rules);
}

static const Rule *any_of(RuleBuilder *builder, RuleList parts, const Rule *compact)
{
    RuleList flat = flattened(builder, parts, RULE_ANY);
    sort_rules(&flat);
    size_t kept = 0;
    VEC_FOR_EACH(part, &flat)
        if (kept == 0 || *part != flat.items[kept - 1])
            flat.items[kept++] = *part;
    flat.len = kept;
    if (kept == 1)
        return flat.items[0];
    return rule_create(
        builder, (Rule){.kind = kept ? RULE_ANY : RULE_TERMS, .parts = flat, .compact = compact});
}

const Rule *rule_any(RuleBuilder *builder, RuleList parts)
{
    return any_of(builder, parts, NULL);
}

static bool spell_out(RuleBuilder *builder, const Rule *rule, RuleList *out);

/* Alternatives of one position cannot hide each other, so they stay together. */
static bool split(RuleBuilder *builder, const Rule *rule, RuleList *out)
{
    RuleList all = {0}, single = {0};
    if (!spell_out(builder, rule, &all))
        return false;
    VEC_FOR_EACH(each, &all)
        rule_list_add(builder, (*each)->min_extent == 1 ? &single : out, *each);
    return single.len == 0 || rule_list_add(builder, out, rule_any(builder, single));
}

/* A copy of `rule` for each choice among the alternatives of its parts from `first` to `last`. */
static bool multiply(RuleBuilder *builder, const Rule *rule, size_t first, size_t last,
                     RuleList *out)
{
    RuleList *choices = arena_array(arena_of(builder), RuleList, rule->parts.len);
    size_t count = 1;
    for (size_t i = 0; i < rule->parts.len; i++) {
        const Rule *part = rule->parts.items[i];
        if (i < first || i > last ? !rule_list_add(builder, &choices[i], part)
                                  : !split(builder, part, &choices[i]))
            return false;
        if ((count *= choices[i].len) > QUERY_MAX_CLAUSES)
            return clause_limit_error(builder->err);
    }
    for (size_t number = 0; number < count; number++) {
        Rule copy = {.kind = rule->kind, .amount = rule->amount};
        for (size_t i = 0, rest = number; i < rule->parts.len; rest /= choices[i++].len)
            rule_list_add(builder, &copy.parts, choices[i].items[rest % choices[i].len]);
        if (copy.kind == RULE_BLOCK)
            copy.parts = flattened(builder, copy.parts, RULE_BLOCK);
        if (!rule_list_add(builder, out, rule_create(builder, copy)))
            return false;
    }
    return true;
}

static bool spell_out(RuleBuilder *builder, const Rule *rule, RuleList *out)
{
    switch (rule->kind) {
    case RULE_ANY:
        VEC_FOR_EACH(part, &rule->parts)
            rule_list_add(builder, out, *part);
        return true;
    case RULE_ORDERED:
    case RULE_UNORDERED:
    case RULE_OVERLAPPING:
    case RULE_EXTENDED:
        return multiply(builder, rule, 0, SIZE_MAX, out);
    default:
        return rule_list_add(builder, out, rule);
    }
}

static const Rule *pulled_up(RuleBuilder *builder, const Rule *rule, size_t first, size_t last)
{
    RuleList copies = {0};
    return rule && multiply(builder, rule, first, last, &copies) ? any_of(builder, copies, rule)
                                                                 : NULL;
}

/* Equal neighbours must match different intervals. */
static const Rule *combined(RuleBuilder *builder, RuleList parts, bool ordered)
{
    Rule all = {.kind = ordered ? RULE_ORDERED : RULE_UNORDERED};
    if (!ordered)
        sort_rules(&parts);
    for (size_t i = 0, run; i < parts.len; i += run) {
        const Rule *part = parts.items[i];
        for (run = 1; i + run < parts.len && parts.items[i + run] == part;)
            run++;
        if (run > 1)
            part = rule_of_part(builder, RULE_REPEATED, part, (int32_t)run);
        if (!rule_list_add(builder, &all.parts, part))
            return NULL;
    }
    return all.parts.len == 1 ? all.parts.items[0] : rule_create(builder, all);
}

const Rule *rule_all(RuleBuilder *builder, RuleList parts, bool ordered, int32_t max_gaps)
{
    if (parts.len < 2)
        return rule_any(builder, parts);
    if (ordered && max_gaps == 0)
        return pulled_up(builder, rule_create(builder, (Rule){.kind = RULE_BLOCK, .parts = parts}),
                         0, SIZE_MAX);
    const Rule *all = combined(builder, parts, ordered);
    if (max_gaps < 0)
        return all;
    return pulled_up(builder, rule_of_part(builder, RULE_MAX_GAPS, all, max_gaps), 0, 0);
}

const Rule *rule_filtered(RuleBuilder *builder, RuleKind kind, const Rule *source,
                          const Rule *filter)
{
    Rule both = {.kind = kind};
    if (!rule_list_add(builder, &both.parts, source) ||
        !rule_list_add(builder, &both.parts, filter))
        return NULL;
    const Rule *rule = rule_create(builder, both);
    if (kind == RULE_CONTAINING || kind == RULE_NOT_CONTAINING)
        return pulled_up(builder, rule, 0, 0);
    return kind == RULE_CONTAINED_BY ? pulled_up(builder, rule, 1, 1) : rule;
}
