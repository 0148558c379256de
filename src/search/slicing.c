#include "search/slicing.h"
#include "base/hash.h"
#include "mapping/series.h"
#include "shard/narrow.h"
#include <inttypes.h>

const Setting setting_max_slices = {.name = "index.max_slices_per_scroll",
                                    .type = SETTING_INT,
                                    .fallback = "1024",
                                    .flags = SETTING_DYNAMIC,
                                    .min = 1,
                                    .max = INT32_MAX};

static bool read_member(const Json *member, Slicing *slicing, Error *err)
{
    if (json_key_is(member, "field"))
        return json_read_string(member, &slicing->field, err);
    if (json_key_is(member, "id") || json_key_is(member, "max"))
        return json_read_int(member, INT32_MIN, INT32_MAX,
                             json_key_is(member, "id") ? &slicing->id : &slicing->max, err);
    return error_set(err, ERR_CONTENT_PARSE, "[slice] unknown field [%.*s]", STR_ARG(member->key));
}

bool slicing_parse(const Json *json, Slicing *slicing, Error *err)
{
    *slicing = (Slicing){.id = -1};
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        if (!read_member(member, slicing, err))
            return false;
    }
    const char *fault = slicing->id < 0               ? "id must be greater than or equal to 0"
                        : slicing->max <= 1           ? "max must be greater than 1"
                        : slicing->id >= slicing->max ? "max must be greater than id"
                                                      : NULL;
    return !fault || error_set(err, ERR_ILLEGAL_ARGUMENT, "[slice] %s", fault);
}

/* One of the slices that share a shard. */
typedef struct Share {
    const ShardContext *shard;
    const Field *field;
    uint32_t id, count;
} Share;

static bool holds(const Share *share, uint64_t hash)
{
    return (hash >> 32) * share->count >> 32 == share->id;
}

/* A bit for each ordinal. An id's slice is the same in every view, whatever is written meanwhile.
 */
static const uint64_t *chosen_terms(const Share *share, const Terms *terms, Arena *arena,
                                    Error *err)
{
    uint64_t *chosen = arena_try_alloc(arena, terms->count / 8 + sizeof *chosen, "slice", err);
    TermsCursor *cursor = terms_cursor_create(arena);
    terms_cursor_bind(cursor, terms);
    for (uint32_t ordinal = 0; chosen && ordinal < terms->count && terms_next(cursor); ordinal++) {
        if (ordinal % WINDOW_DOCS == 0 && !task_check(share->shard->task, err))
            return NULL;
        Str term = terms_term(cursor);
        chosen[ordinal / 64] |= (uint64_t)holds(share, hash_bytes(term.ptr, term.len, 0))
                                << ordinal % 64;
    }
    return chosen;
}

/* A document goes by its least value, and one without a value to the first slice, so that each is
 * in exactly one. */
static void keep_in_window(const Share *share, ColumnReader *reader, const uint64_t *chosen,
                           uint32_t window, WindowBits *live)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    DocBatch batch = {
        .window = window, .count = window_list(live, offsets), .offsets = offsets, .bits = live};
    ColumnValues values = batch.count ? column_read_keys(reader, &batch) : (ColumnValues){0};
    if (share->id > 0)
        window_clear(live);
    for (uint32_t i = values.count; i-- > 0;) {
        uint64_t key = (uint64_t)values.keys[i];
        bool kept = chosen ? chosen[key / 64] >> key % 64 & 1 : holds(share, hash_mix(key));
        (kept ? window_add : window_remove)(live, offsets[values.rows ? values.rows[i] : i]);
    }
}

static bool keep_by_field(void *context, const ViewSegment *segment, WindowBits *live, Error *err)
{
    const Share *share = context;
    const SegmentField *stored = segment_field(segment->segment, share->field->schema.name);
    Arena *scratch = arena_create_child(share->shard->arena);
    const uint64_t *chosen = NULL;
    bool ok = !stored || stored->column->kind != COLUMN_ORDINAL ||
              (chosen = chosen_terms(share, stored->terms, scratch, err));
    ColumnReader *reader = column_reader_create(scratch);
    column_reader_bind(reader, stored ? stored->column : NULL);
    for (uint32_t window = 0; ok && window < window_count(segment->doc_count); window++) {
        keep_in_window(share, reader, chosen, window, &live[window]);
        ok = task_check(share->shard->task, err);
    }
    arena_free(scratch);
    return ok && segment_check(segment->segment, err);
}

static const Field *find_field(Str name, const ShardContext *shard, Error *err)
{
    MetaField usual = mapping_is_time_series(shard->mapping) ? META_TSID : META_ID;
    const Field *field = mapping_field(shard->mapping, name.len ? name : meta_schemas[usual].name);
    if (!field)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "field %.*s not found", STR_ARG(name));
    return field && field_check_columnar(field, err) ? field : NULL;
}

const View *slicing_apply(const Slicing *slicing, const ShardContext *shard, int rank,
                          int shard_count, bool shares_views, Error *err)
{
    int64_t limit = setting_int(&setting_max_slices, shard->settings);
    if (slicing->max > limit) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "The number of slices [%d] is too large. It must be less than [%" PRId64
                  "]. This limit can be set by changing the [%s] index level setting.",
                  slicing->max, limit, setting_max_slices.name);
        return NULL;
    }
    Share share = {shard, find_field(slicing->field, shard, err),
                   (uint32_t)(slicing->id / shard_count),
                   (uint32_t)(slicing->max / shard_count + (rank < slicing->max % shard_count))};
    if (!share.field)
        return NULL;
    bool is_read = slicing->max < shard_count ? rank % slicing->max == slicing->id
                                              : slicing->id % shard_count == rank;
    if (!is_read)
        return arena_new(shard->arena, View);
    if (share.count <= 1)
        return shard->view;
    if (slicing->field.len || !shares_views)
        return view_narrow(shard->view, keep_by_field, &share, shard->arena, err);
    uint64_t docs = view_doc_count(shard->view);
    return view_narrow_to_range(shard->view, (uint32_t)(docs * share.id / share.count),
                                (uint32_t)(docs * (share.id + 1) / share.count), shard->arena, err);
}
