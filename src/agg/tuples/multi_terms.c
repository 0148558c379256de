/* `multi_terms`: `terms` over combinations of values. Each part is a table under the one before it,
 * and the last has the children. Finishing walks that tree in key order. */
#include "agg/bucket/terms.h"
#include "agg/terms/keys.h"
#include "agg/tuples/tuple.h"

enum { SCRATCH_BYTES_MAX = 64 << 10 };

static const AggType part_type = {
    .name = "multi_terms",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_ANY,
    .keys_are_values = true,
    .agg_size = sizeof(TuplePart),
    .collector_size = sizeof(BucketTable),
    .enter = term_keys_enter,
    .collect = term_keys_collect,
};

static bool multi_terms_parse(Agg *agg, Arena *arena, const Json *body, Error *err)
{
    JSON_FOR_EACH(member, body) {
        if (!terms_takes_option(member) && !json_key_is(member, "terms"))
            return agg_option_unknown(agg->type->name, member, err);
    }
    const Json *terms = json_get(body, "terms");
    if (terms && !tuple_check_parts(agg, terms, err))
        return false;
    if (!terms || terms->len < 2)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "The [terms] parameter in the aggregation [%.*s] must be present and have "
                         "at least 2 fields or scripts.",
                         STR_ARG(agg->name));
    JSON_FOR_EACH(item, terms) {
        if (!agg_add_part(agg, &part_type, agg->name, item, arena, err))
            return false;
    }
    for (size_t i = 0; i < agg->parts.len; i++)
        agg->parts.items[i]->children =
            i + 1 < agg->parts.len ? (AggList){&agg->parts.items[i + 1], 1} : agg->children;
    if (!terms_parse_options((TermsAgg *)agg, arena, body, err))
        return false;
    return ((TermsAgg *)agg)->min_doc_count > 0 ||
           agg_option_unsupported(agg->type->name, "[min_doc_count] 0", err);
}

static bool multi_terms_collect(Collector *collector, const AggBatch *batch, Error *err)
{
    return agg_collect_list(collector->run, (AggList){collector->agg->parts.items, 1}, batch, err);
}

typedef struct TupleChoice {
    const TermsAgg *agg;
    AggFinish *finish;
    size_t width;
    TermKeys *keys[TUPLE_PARTS_MAX];
    Arena *level_arenas[TUPLE_PARTS_MAX];
    int64_t path[TUPLE_PARTS_MAX];
    Arena *arena;
    TermsRanking best;
    VEC(int64_t) offered; /* The path of each place. */
    /* The total is known beforehand, so a walk may leave out a branch that cannot win. */
    bool knows_total;
    int64_t total;
    BucketList *list;
    Buf tuple;
} TupleChoice;

static bool count_level(TupleChoice *choice, size_t level, AggSlots slots, size_t lookups,
                        KeyCounts *counts, Error *err)
{
    Arena *arena = choice->level_arenas[level];
    if (arena_size(arena) > SCRATCH_BYTES_MAX)
        arena_reset(arena);
    return term_keys_count(choice->keys[level], choice->finish, slots, lookups, arena, counts,
                           err) &&
           task_check(choice->finish->plan->shard->task, err);
}

static bool offer_path(TupleChoice *choice, const KeyCounts *counts, size_t index, Error *err)
{
    size_t len = choice->offered.len;
    if (!agg_reserve(choice->arena, &choice->offered, len + choice->width, err))
        return false;
    memcpy(choice->offered.items + len, choice->path, choice->width * sizeof(int64_t));
    choice->offered.len += choice->width;
    return terms_ranking_offer(&choice->best, (int64_t)len, counts, index, err);
}

static bool offer_level(TupleChoice *choice, size_t level, AggSlots slots, Error *err)
{
    bool is_last = level + 1 == choice->width;
    KeyCounts counts;
    if (!count_level(choice, level, slots, is_last && !choice->agg->order.has_metric ? 0 : SIZE_MAX,
                     &counts, err))
        return false;
    if (is_last && !choice->knows_total)
        choice->total += (int64_t)counts.total;
    for (size_t i = 0; i < counts.len; i++) {
        uint32_t least = is_last || choice->knows_total ? terms_ranking_least(&choice->best) : 1;
        if (counts.counts[i] < least)
            continue;
        choice->path[level] = key_counts_key(&counts, i);
        if (is_last ? !offer_path(choice, &counts, i, err)
                    : !offer_level(choice, level + 1, key_counts_slots(&counts, i), err))
            return false;
    }
    return true;
}

static bool add_bucket(TupleChoice *choice, const int64_t *path, const KeyCounts *counts,
                       size_t index, Error *err)
{
    const Agg *agg = &choice->agg->base;
    BucketList *list = choice->list;
    if (!bucket_list_add(list, agg, choice->finish, counts, index, err))
        return false;
    choice->tuple.len = 0;
    for (size_t level = 0; level < choice->width; level++) {
        TermKeys *keys = choice->keys[level];
        TupleValue value = {tuple_tag_of(keys->bound->source.format.kind), path[level], STR_NONE};
        if (keys->has_terms)
            value.term = term_ranks_term(&keys->ranks, value.key);
        tuple_append(&choice->tuple, agg->parts.items[level], value);
    }
    Bucket *bucket = &list->items[list->len - 1];
    bucket->key = 0;
    bucket->term = arena_copy_str(choice->finish->arena, buf_str(&choice->tuple));
    bucket->known_error = list->error;
    list->other_count -= bucket->doc_count;
    return true;
}

/* `places` ascend, and their paths agree above `level`. */
static bool add_level(TupleChoice *choice, size_t level, AggSlots slots, const int64_t *places,
                      size_t count, Error *err)
{
    KeyCounts counts;
    if (!count_level(choice, level, slots, count, &counts, err))
        return false;
    for (size_t from = 0, end = 0, index; from < count; from = end) {
        const int64_t *path = choice->offered.items + places[from];
        while (end < count && choice->offered.items[(size_t)places[end] + level] == path[level])
            end++;
        key_counts_find(&counts, path[level], &index);
        if (level + 1 == choice->width
                ? !add_bucket(choice, path, &counts, index, err)
                : !add_level(choice, level + 1, key_counts_slots(&counts, index), places + from,
                             end - from, err))
            return false;
    }
    return true;
}

static bool choose(TupleChoice *choice, AggSlots slots, Error *err)
{
    const Agg *agg = &choice->agg->base;
    AggFinish *finish = choice->finish;
    for (size_t level = 0; level < choice->width; level++) {
        const BoundAgg *part = finish->plan->bound[agg->parts.items[level]->id];
        choice->level_arenas[level] = arena_create_child(choice->arena);
        if (!(choice->keys[level] = term_keys_of(part, finish, (TermKeysSpec){0}, err)))
            return false;
    }
    size_t most = 0;
    for (size_t run = 0; run < finish->run_count; run++) {
        const BucketTable *last =
            (BucketTable *)finish->runs[run]->collectors[agg->parts.items[choice->width - 1]->id];
        most += last->counts.len;
        for (size_t i = 0; choice->knows_total && i < last->counts.len; i++)
            choice->total += last->counts.items[i];
    }
    if (!terms_ranking_init(&choice->best, choice->agg, most, finish, choice->arena, err) ||
        !offer_level(choice, 0, slots, err))
        return false;
    const int64_t *places = terms_ranking_end(&choice->best, finish, &choice->list, err);
    if (!places)
        return false;
    choice->list->keys = BUCKET_KEYS_TERM;
    choice->list->other_count = choice->total;
    return add_level(choice, 0, slots, places, choice->best.ranking.len, err);
}

static bool multi_terms_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots,
                               void **result, Error *err)
{
    TupleChoice choice = {.agg = (const TermsAgg *)bound->agg,
                          .finish = finish,
                          .width = bound->agg->parts.len,
                          .arena = arena_create_child(finish->arena),
                          .knows_total = agg_has_one_parent_bucket(bound->agg)};
    bool ok = choose(&choice, slots, err);
    buf_free(&choice.tuple);
    arena_free(choice.arena);
    *result = choice.list;
    return ok;
}

static void render_key(const Agg *agg, UNUSED const BucketList *list, const Bucket *bucket,
                       AggRender *render)
{
    Buf scratch = {0}, text = {0};
    Str tuple = bucket->term;
    json_put_array(render->out, "key");
    VEC_FOR_EACH(part, &agg->parts) {
        if (part > agg->parts.items)
            buf_append_char(&text, '|');
        tuple_value_render(tuple_take(&tuple, *part, &scratch), &render->shapes[(*part)->id].format,
                           render, &text);
    }
    json_end_array(render->out);
    json_put_string(render->out, "key_as_string", buf_str(&text));
    buf_free(&scratch);
    buf_free(&text);
}

static bool multi_terms_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    return terms_render_list((const TermsAgg *)agg, result, render_key, render, err);
}

const AggType multi_terms_agg_type = {
    .name = "multi_terms",
    .family = AGG_MULTI_BUCKET,
    .agg_size = sizeof(TermsAgg),
    .parse = multi_terms_parse,
    .collect = multi_terms_collect,
    .finish = multi_terms_finish,
    .merge = tuple_lists_merge,
    .transfer = tuple_list_transfer,
    .render = multi_terms_render,
};
