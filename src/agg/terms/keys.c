#include "agg/terms/keys.h"

/* A term's frequency costs about as much to read as this many documents to count. */
enum { FREQUENCY_COST = 48 };

bool term_keys_enter(Collector *collector, Error *err)
{
    return bucket_table_enter((BucketTable *)collector, collector->values.bounds,
                              values_have_terms(&collector->bound->source), err);
}

bool term_keys_collect(Collector *collector, const AggBatch *batch, Error *err)
{
    BucketTable *table = (BucketTable *)collector;
    WindowValues window;
    ColumnValues values;
    if (!values_window(&collector->values, batch->docs.window, &window))
        return true;
    if (window.all_have && window.bounds.min == window.bounds.max)
        return bucket_table_collect_key(table, batch, window.bounds.min, err);
    if (!values_have_terms(&collector->bound->source))
        return values_read_keys(&collector->values, &batch->docs, &values, err) &&
               bucket_table_collect_keys(table, batch, values, window.bounds, err);
    if (!values_read_ordinals(&collector->values, &batch->docs, &values, err))
        return false;
    KeyIndexes keys = {values.count, values.rows, values.ordinals, 0,
                       (uint32_t)window.bounds.max + 1};
    return bucket_table_collect_indexes(table, batch, keys, err);
}

bool term_keys_can_summarize(const BoundAgg *bound, const ViewSegment *segment)
{
    const ValuesSource *source = &bound->source;
    if (bound->agg->children.len > 0 || !values_match_statistics(source, segment))
        return false;
    const SegmentField *field = values_segment_field(source, segment);
    if (!field)
        return true;
    bool terms_are_values = values_have_terms(source) || source->format.kind == VALUE_LONG;
    return terms_are_values && field->terms && field->terms->detail != POSTINGS_NONE &&
           field->terms->count <= segment->doc_count / FREQUENCY_COST;
}

bool term_keys_summarize(Collector *collector, Error *err)
{
    const ValuesSource *source = &collector->bound->source;
    const SegmentField *field = values_segment_field(source, collector->run->segment);
    if (!field)
        return true;
    TermsCursor *cursor = terms_cursor_create(collector->arena);
    terms_cursor_bind(cursor, field->terms);
    while (terms_next(cursor)) {
        const TermInfo *info = terms_info(cursor);
        int64_t key = values_have_terms(source) ? info->ordinal : key_of_term(terms_term(cursor));
        if (!bucket_table_add((BucketTable *)collector, key, info->doc_freq, err))
            return false;
    }
    return true;
}

void term_keys_render(const Agg *agg, const BucketList *list, const Bucket *bucket,
                      AggRender *render)
{
    JsonWriter *out = render->out;
    if (list->keys == BUCKET_KEYS_TERM) {
        render->text.len = 0;
        value_format_term(&render->shapes[agg->id].format, bucket->term, &render->text);
        json_put_string(out, "key", buf_str(&render->text));
        return;
    }
    int64_t key = bucket->key;
    /* Another shard may have real values, though none in this parent bucket. */
    if (value_kind_is_real(render->shapes[agg->id].format.kind)) {
        key = list->keys == BUCKET_KEYS_REAL ? key : key_from_double((double)key);
        json_put_double(out, "key", key_to_double(key));
        if (agg_render_has_text(render, agg))
            json_put_string(out, "key_as_string",
                            agg_render_double_text(render, agg, key_to_double(key)));
        return;
    }
    json_key(out, "key");
    if (render->shapes[agg->id].format.kind == VALUE_UNSIGNED)
        value_write_key(&(ValueFormat){.kind = VALUE_UNSIGNED}, key, out);
    else
        json_int(out, key);
    if (agg_render_has_text(render, agg))
        json_put_string(out, "key_as_string", agg_render_key_text(render, agg, key));
}

static bool count_keys(const TermKeys *keys, AggRun *const *runs, AggSlots slots, size_t lookups,
                       Arena *arena, KeyCounts *counts, Error *err)
{
    PageRefs pages = {0};
    return pages_of_slots(runs, keys->bound->agg, slots, arena, &pages, err) &&
           key_counts_join(counts, pages, keys->ranks.maps, lookups, arena, err);
}

bool term_keys_count(const TermKeys *keys, const AggFinish *finish, AggSlots slots, size_t lookups,
                     Arena *arena, KeyCounts *counts, Error *err)
{
    return count_keys(keys, finish->runs, slots, lookups, arena, counts, err);
}

TermKeys *term_keys_of(const BoundAgg *bound, AggFinish *finish, TermKeysSpec spec, Error *err)
{
    if (finish->memos[bound->agg->id])
        return finish->memos[bound->agg->id];
    Arena *arena = finish->lasting;
    TermKeys *keys = arena_new(arena, TermKeys);
    keys->bound = bound;
    keys->has_terms = values_have_terms(&bound->source);
    keys->is_filtered = term_filter_is_given(spec.filter);
    if (keys->is_filtered) {
        if (!term_filter_bind(&keys->filter, spec.filter, bound, arena, err))
            return NULL;
        spec.contest = (TermContest){CONTEST_ALL, .filter = &keys->filter};
    }
    size_t count = finish->run_count;
    AggRun **runs = arena_array(arena, AggRun *, count + 1);
    for (size_t i = 0; i < count; i++)
        runs[i] = finish->runs[i];
    if (spec.view && !(runs[count++] = agg_run_over_view(bound, spec.view, arena, err)))
        return NULL;
    if (keys->has_terms &&
        !term_ranks_build(&keys->ranks, bound, runs, count, spec.contest, arena, err))
        return NULL;
    AggSlot last = {.run = (uint32_t)finish->run_count};
    if (spec.view && !count_keys(keys, runs, (AggSlots){&last, 1}, 0, arena, &keys->in_view, err))
        return NULL;
    return finish->memos[bound->agg->id] = keys;
}

BucketKeys term_keys_kind(const TermKeys *keys)
{
    if (keys->has_terms)
        return BUCKET_KEYS_TERM;
    return value_kind_is_real(keys->bound->source.format.kind) ? BUCKET_KEYS_REAL
                                                               : BUCKET_KEYS_LONG;
}

Bucket *term_keys_add(TermKeys *keys, BucketList *list, int64_t key, const KeyCounts *counted,
                      AggFinish *finish, Error *err)
{
    size_t index;
    if (!counted || key_counts_find(counted, key, &index) == 0)
        list->items[list->len++] = (Bucket){.key = key};
    else if (!bucket_list_add(list, keys->bound->agg, finish, counted, index, err))
        return NULL;
    Bucket *bucket = &list->items[list->len - 1];
    if (keys->has_terms) {
        bucket->term = arena_copy_str(finish->arena, term_ranks_term(&keys->ranks, key));
        bucket->key = 0;
    }
    return task_check(finish->plan->shard->task, err) ? bucket : NULL;
}

bool term_keys_check_whole(const BoundAgg *bound, Error *err)
{
    return !value_kind_is_real(bound->source.format.kind) ||
           agg_option_unsupported(bound->agg->type->name, "floating point fields", err);
}
