/* `nested` and `reverse_nested`: one bucket, of the descendants or ancestors at another level.
 *
 * A window of one level is part of several of the other, and comes in several batches. So rows wait
 * until no later batch can add to their window, and the children see each window once, in order. */
#include "query/nested.h"
#include "agg/buckets/fixed.h"
#include "segment/level.h"

enum { GOES_DOWN, GOES_UP };

typedef struct NestedAgg {
    Agg base;
    Str path; /* Empty for the root. */
} NestedAgg;

typedef struct NestedCollector {
    BucketTable table;
    LevelLink *link;
    bool is_idle;             /* One of the two levels has no documents in this segment. */
    uint32_t window;          /* Of the last batch. */
    uint32_t emitted_windows; /* Going up: those before this are passed on. */
    VEC(int64_t) waiting;     /* A document in the high half, and an owner in the low one. */
    VEC(int64_t) scratch;
    bool is_sorted;
    /* Only if the search scores: of waiting documents, the bits of the score in the low half. */
    VEC(int64_t) scored;
    float *scores;
    uint32_t starts[WINDOW_DOCS + 1];
} NestedCollector;

static bool nested_parse(Agg *agg, UNUSED Arena *arena, const Json *body, Error *err)
{
    Str *path = &((NestedAgg *)agg)->path;
    JSON_FOR_EACH(member, body) {
        if (!json_key_is(member, "path"))
            return error_set(err, ERR_PARSING, "Unknown key for a %s in [%.*s]: [%.*s].",
                             json_token_name(member), STR_ARG(agg->name), STR_ARG(member->key));
        if (!json_read_string(member, path, err))
            return false;
    }
    if (agg->type->variant == GOES_DOWN)
        return path->len > 0 ||
               error_set(err, ERR_PARSING, "Missing [path] field for nested aggregation [%.*s]",
                         STR_ARG(agg->name));
    for (const Agg *above = agg->parent; above; above = above->parent) {
        if (above->type->parse == nested_parse)
            return true;
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Reverse nested aggregation [%.*s] can only be used inside a [nested] "
                     "aggregation",
                     STR_ARG(agg->name));
}

/* A path that is not nested in this index is a level without documents. */
static bool nested_scope(const Agg *agg, AggPlan *plan, Error *err)
{
    const ShardContext *shard = plan->shard;
    Str path = ((const NestedAgg *)agg)->path;
    const NestedObject *object = path.len ? mapping_nested(shard->mapping, path) : NULL;
    const NestedObject *present = mapping_nested(shard->mapping, shard->level);
    bool is_checked = object && (present || shard->level.len == 0);
    if (is_checked && agg->type->variant == GOES_DOWN)
        return (plan->shard = context_at_level(shard, object, err)) != NULL;
    if (is_checked && present != object && !(present && nested_is_below(present, path)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Reverse nested path [%.*s] is not a parent of the current nested scope "
                         "[%.*s]",
                         STR_ARG(path), STR_ARG(shard->level));
    ShardContext *level = arena_copy(shard->arena, shard, sizeof *shard);
    level->root = context_root(shard);
    level->level = path;
    level->view =
        path.len ? view_of_level(level->root->view, path, shard->arena) : level->root->view;
    plan->shard = level;
    return true;
}

static bool nested_enter(Collector *base, Error *err)
{
    NestedCollector *collector = (NestedCollector *)base;
    const ViewSegment *from = base->run->outer->segment, *to = base->run->segment;
    bool goes_down = base->agg->type->variant == GOES_DOWN;
    collector->window = NO_WINDOW;
    collector->emitted_windows = 0;
    collector->is_sorted = true;
    collector->is_idle = from->doc_count == 0 || to->doc_count == 0;
    if (!collector->link)
        collector->link = level_link_create(base->arena);
    if (!collector->is_idle)
        level_link_bind(collector->link, (goes_down ? from : to)->segment,
                        (goes_down ? to : from)->segment);
    return bucket_table_enter(&collector->table, (KeyRange){0, 0}, false, err);
}

static int64_t row_of(uint32_t doc, uint32_t low)
{
    return (int64_t)((uint64_t)doc << 32 | low);
}

static uint32_t doc_of(int64_t row)
{
    return (uint32_t)(row >> 32);
}

/* Passes on up to WINDOW_DOCS rows of one window. */
SIMD_CLONES static bool emit_rows(NestedCollector *collector, const int64_t *rows, uint32_t count,
                                  const WindowBits *bits, Error *err)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t owners[WINDOW_DOCS], least = UINT32_MAX, most = 0, window = window_of(doc_of(rows[0]));
    for (uint32_t i = 0; i < count; i++) {
        offsets[i] = (uint16_t)window_offset(doc_of(rows[i]));
        owners[i] = (uint32_t)rows[i];
        least = MIN(least, owners[i]);
        most = MAX(most, owners[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        owners[i] -= least;
    bool is_whole = bits && count == view_window_docs(collector->table.base.run->segment, window);
    AggBatch batch = {.docs = {window, count, offsets, bits, is_whole},
                      .first_owner = least,
                      .owner_span = most - least + 1,
                      .owners = most > least ? owners : NULL};
    return bucket_table_collect_key(&collector->table, &batch, 0, err);
}

static void load_scores(NestedCollector *collector, uint32_t window)
{
    size_t used = sorted_keys_below(collector->scored.items, collector->scored.len,
                                    row_of(window_base(window + 1) - 1, UINT32_MAX));
    for (size_t i = 0; i < used; i++) {
        int64_t row = collector->scored.items[i];
        memcpy(&collector->scores[window_offset(doc_of(row))], &(uint32_t){(uint32_t)row},
               sizeof(float));
    }
    collector->scored.len -= used;
    memmove(collector->scored.items, collector->scored.items + used,
            collector->scored.len * sizeof(int64_t));
}

static bool emit_window(NestedCollector *collector, const int64_t *rows, size_t count, Error *err)
{
    AggRun *run = collector->table.base.run;
    WindowBits docs;
    window_clear(&docs);
    uint32_t first = window_offset(doc_of(rows[0])), end = window_offset(doc_of(rows[count - 1]));
    size_t steps = 0;
    for (size_t i = 1; i < count; i++)
        steps += doc_of(rows[i]) != doc_of(rows[i - 1]);
    if (steps == end - first) {
        doc_range_window((DocRange){first, end + 1}, 0, &docs);
    } else {
        for (size_t i = 0; i < count; i++)
            window_add(&docs, window_offset(doc_of(rows[i])));
    }
    if (collector->scores)
        load_scores(collector, window_of(doc_of(rows[0])));
    run->window_docs = &docs;
    run->scores = collector->scores;
    run->seen_docs += (uint32_t)steps + 1;
    run->expected_docs = MAX(run->expected_docs, run->seen_docs);
    for (size_t start = 0; start < count; start += WINDOW_DOCS) {
        if (!emit_rows(collector, rows + start, (uint32_t)MIN(count - start, (size_t)WINDOW_DOCS),
                       steps + 1 == count ? &docs : NULL, err))
            return false;
    }
    return task_check(run->plan->shard->task, err);
}

static bool sort_waiting(NestedCollector *collector, Error *err)
{
    const Collector *base = &collector->table.base;
    int64_t *rows = collector->waiting.items;
    size_t len = collector->waiting.len, kept = 0;
    if (!agg_reserve(base->arena, &collector->scratch, MAX(len, collector->scored.len), err))
        return false;
    bool goes_down = base->agg->type->variant == GOES_DOWN;
    sort_keys(rows, len, goes_down ? 32 : 0, collector->scratch.items);
    if (collector->scores)
        sort_keys(collector->scored.items, collector->scored.len, 32, collector->scratch.items);
    for (size_t i = 0; i < len; i++) {
        if (kept == 0 || rows[i] != rows[kept - 1])
            rows[kept++] = rows[i];
    }
    collector->waiting.len = kept;
    collector->is_sorted = true;
    return true;
}

/* Passes on the waiting rows of documents before `end`, where a window starts. */
static bool emit_before(NestedCollector *collector, uint32_t end, Error *err)
{
    if (collector->waiting.len == 0)
        return true;
    if (!collector->is_sorted && !sort_waiting(collector, err))
        return false;
    int64_t *rows = collector->waiting.items;
    size_t done = 0, len = collector->waiting.len;
    while (done < len && doc_of(rows[done]) < end) {
        uint32_t last = doc_of(rows[done]) | (WINDOW_DOCS - 1);
        size_t count = sorted_keys_below(rows + done, len - done, row_of(last, UINT32_MAX));
        if (!emit_window(collector, rows + done, count, err))
            return false;
        done += count;
    }
    memmove(rows, rows + done, (len - done) * sizeof *rows);
    collector->waiting.len -= done;
    return true;
}

/* Notes the score of the batch's row for the documents in `range`. */
static bool note_score(NestedCollector *collector, uint16_t offset, DocRange range, Error *err)
{
    const Collector *base = &collector->table.base;
    uint32_t bits;
    memcpy(&bits, &base->run->outer->scores[offset], sizeof bits);
    if (!collector->scores)
        collector->scores = arena_array(base->arena, float, WINDOW_DOCS);
    if (!agg_reserve(base->arena, &collector->scored,
                     collector->scored.len + range.end - range.first, err))
        return false;
    for (uint32_t doc = range.first; doc < range.end; doc++)
        collector->scored.items[collector->scored.len++] = row_of(doc, bits);
    return true;
}

static bool collect_descendants(Collector *base, const AggBatch *batch, Error *err)
{
    enum { SHORT_RUN = 4 };
    NestedCollector *collector = (NestedCollector *)base;
    const uint32_t *starts = collector->starts;
    const uint16_t *offsets = batch->docs.offsets;
    if (collector->is_idle)
        return true;
    if (collector->window != batch->docs.window) {
        collector->window = batch->docs.window;
        level_link_window(collector->link, collector->window, collector->starts);
        if (!emit_before(collector, window_base(window_of(starts[0])), err))
            return false;
    } else {
        collector->is_sorted = false;
    }
    size_t len = collector->waiting.len, total = len;
    for (uint32_t i = 0; i < batch->docs.count; i++)
        total += starts[offsets[i] + 1] - starts[offsets[i]];
    if (!agg_reserve(base->arena, &collector->waiting, total + SHORT_RUN, err))
        return false;
    int64_t *rows = collector->waiting.items;
    for (uint32_t i = 0; i < batch->docs.count; i++) {
        uint32_t first = starts[offsets[i]], count = starts[offsets[i] + 1] - first;
        uint32_t owner = batch->first_owner + agg_batch_owner(batch, NULL, i);
        /* Writing a few too many spares a branch that could not be predicted. */
        for (uint32_t n = 0; n < SHORT_RUN; n++)
            rows[len + n] = row_of(first + n, owner);
        for (uint32_t n = SHORT_RUN; n < count; n++)
            rows[len + n] = row_of(first + n, owner);
        len += count;
    }
    collector->waiting.len = len;
    for (uint32_t i = 1; !batch->docs.bits && i < batch->docs.count; i++)
        collector->is_sorted &= offsets[i] != offsets[i - 1];
    for (uint32_t i = 0; base->run->outer->scores && i < batch->docs.count; i++) {
        if (!note_score(collector, offsets[i],
                        (DocRange){starts[offsets[i]], starts[offsets[i] + 1]}, err))
            return false;
    }
    return true;
}

static bool collect_ancestors(Collector *base, const AggBatch *batch, Error *err)
{
    NestedCollector *collector = (NestedCollector *)base;
    uint32_t *docs = collector->starts, count = batch->docs.count;
    if (collector->is_idle)
        return true;
    docs[0] = window_base(batch->docs.window);
    for (uint32_t i = 0; i < count; i++)
        docs[i + 1] = docs[0] + batch->docs.offsets[i];
    level_link_ancestors(collector->link, docs, count + 1);
    if (collector->window == batch->docs.window)
        collector->is_sorted = false;
    else if (window_of(docs[0]) != collector->emitted_windows &&
             !emit_before(collector, window_base(window_of(docs[0])), err))
        return false;
    collector->window = batch->docs.window;
    collector->emitted_windows = window_of(docs[0]);
    if (!agg_reserve(base->arena, &collector->waiting, collector->waiting.len + count, err))
        return false;
    int64_t *rows = collector->waiting.items;
    size_t len = collector->waiting.len;
    int64_t last = len ? rows[len - 1] : -1;
    for (uint32_t i = 0; i < count; i++) {
        int64_t row = row_of(docs[i + 1], batch->first_owner + agg_batch_owner(batch, NULL, i));
        collector->is_sorted &= row >= last;
        rows[len] = row;
        len += row != last;
        last = row;
    }
    collector->waiting.len = len;
    for (uint32_t i = 0; base->run->outer->scores && i < count; i++) {
        if (!note_score(collector, batch->docs.offsets[i], (DocRange){docs[i + 1], docs[i + 1] + 1},
                        err))
            return false;
    }
    return true;
}

static bool nested_leave(Collector *base, Error *err)
{
    return emit_before((NestedCollector *)base, NO_DOC, err);
}

#define NESTED_STAGES                                                                             \
    .family = AGG_SINGLE_BUCKET, .agg_size = sizeof(NestedAgg),                                   \
    .collector_size = sizeof(NestedCollector), .parse = nested_parse, .alter_plan = nested_scope, \
    .enter = nested_enter, .leave = nested_leave, .finish = fixed_finish,                         \
    .merge = bucket_list_merge, .transfer = placed_buckets_transfer,                              \
    .render = single_bucket_render, .metric = single_bucket_metric

const AggType nested_agg_type = {
    .name = "nested", .variant = GOES_DOWN, .collect = collect_descendants, NESTED_STAGES};
const AggType reverse_nested_agg_type = {
    .name = "reverse_nested", .variant = GOES_UP, .collect = collect_ancestors, NESTED_STAGES};
