#include "cli/migrate/logbook.h"
#include "base/hash.h"
#include "cli/migrate/shape.h"
#include "http/reply.h"
#include "http/url.h"
#include <inttypes.h>

#define COUNTING "{\"size\":0,\"track_total_hits\":true"

/* A double counts exactly only so far. A larger sum would depend on the order of its terms. */
static int64_t exact_number_at(const Json *object, const char *path)
{
    const Json *value = member_at(object, path);
    double number = !value                     ? 0
                    : value->type == JSON_INT  ? (double)value->integer
                    : value->type == JSON_REAL ? value->real
                                               : 0;
    return number > 0 && number < 0x1p52 ? (int64_t)number : 0;
}

static bool count_documents(Endpoint *endpoint, Str index, Arena *arena, Census *census, Error *err)
{
    Str path = url_path(arena, "/", index, "/_search?allow_partial_search_results=false");
    const Json *reply = endpoint_ask(
        endpoint, "POST", path,
        STR(COUNTING ",\"aggs\":{\"numbers\":{\"stats\":{\"field\":\"_seq_no\"}}}}"), arena, err);
    /* An index may keep no sequence numbers. */
    if (!reply && endpoint->status == error_kind_status(ERR_ILLEGAL_ARGUMENT))
        reply = endpoint_ask(endpoint, "POST", path, STR(COUNTING "}"), arena, err);
    *census = (Census){.lowest = exact_number_at(reply, "aggregations/numbers/min"),
                       .highest = exact_number_at(reply, "aggregations/numbers/max"),
                       .sum = exact_number_at(reply, "aggregations/numbers/sum")};
    return reply && reply_read_total(arena, reply, &census->count, err);
}

/* A login that may only read cannot refresh, and a closed index fails its count too. */
bool census_take(Endpoint *endpoint, Str index, bool refreshes, Census *census, Error *err)
{
    Arena *arena = arena_create(NULL);
    bool is_fresh =
        !refreshes || endpoint_ask(endpoint, "POST", url_path(arena, "/", index, "/_refresh"),
                                   STR_NONE, arena, err);
    bool ok = (is_fresh || err->kind == ERR_STATUS) &&
              count_documents(endpoint, index, arena, census, err);
    census->missed_refresh = !is_fresh;
    arena_free(arena);
    return ok;
}

bool logbook_create(Endpoint *target, Error *err)
{
    Arena *arena = arena_create(NULL);
    const Json *found;
    bool ok =
        endpoint_find(target, STR("/" LOGBOOK_INDEX), arena, &found, err) &&
        (found || endpoint_call(target, "PUT", STR("/" LOGBOOK_INDEX "?apply_templates=false"),
                                STR("{\"settings\":{\"hidden\":true,\"auto_expand_replicas\":"
                                    "\"0-1\"},\"mappings\":{\"dynamic\":false}}"),
                                arena, err));
    arena_free(arena);
    return ok;
}

/* An index's name has no slash, and a definition's path opens with one. */
static Str entry_path(Str key, Arena *arena)
{
    return url_path(arena, "/" LOGBOOK_INDEX "/_doc/", key, "");
}

bool logbook_read_index(Endpoint *target, Str name, Arena *arena, IndexLog *log, Error *err)
{
    const Json *found;
    if (!endpoint_find(target, entry_path(name, arena), arena, &found, err))
        return false;
    const Json *entry = json_get(found, "_source");
    *log = (IndexLog){.source_uuid = text_at(entry, "source_uuid"),
                      .uuid = text_at(entry, "uuid"),
                      .stage = (Stage)MIN(exact_number_at(entry, "stage"), STAGE_FINISHED),
                      .census = {exact_number_at(entry, "count"), exact_number_at(entry, "lowest"),
                                 exact_number_at(entry, "highest"),
                                 .sum = exact_number_at(entry, "sum")},
                      .slices = (char *)arena_copy_str(arena, text_at(entry, "slices")).ptr};
    return true;
}

/* Its body is the object that is open in `out`. */
static bool write_entry(Endpoint *target, Str key, JsonWriter *out, Error *err)
{
    Arena *arena = arena_create(NULL);
    json_end_object(out);
    bool ok = endpoint_call(target, "PUT", entry_path(key, arena),
                            buf_move_to_arena(&out->buf, arena), arena, err);
    arena_free(arena);
    return ok;
}

bool logbook_write_index(Endpoint *target, Str name, const IndexLog *log, Error *err)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "source_uuid", log->source_uuid);
    json_put_string(&out, "uuid", log->uuid);
    json_put_int(&out, "stage", log->stage);
    json_put_int(&out, "count", log->census.count);
    json_put_int(&out, "lowest", log->census.lowest);
    json_put_int(&out, "highest", log->census.highest);
    json_put_int(&out, "sum", log->census.sum);
    json_put_text(&out, "slices", log->slices);
    return write_entry(target, name, &out, err);
}

static int64_t short_hash(Str body)
{
    return (int64_t)(hash_bytes(body.ptr, body.len, 0) >> 13);
}

bool logbook_has_item(Endpoint *target, Str path, Str body, bool *has, Error *err)
{
    Arena *arena = arena_create(NULL);
    const Json *found;
    bool ok = endpoint_find(target, entry_path(path, arena), arena, &found, err);
    *has = found && exact_number_at(found, "_source/hash") == short_hash(body);
    arena_free(arena);
    return ok;
}

bool logbook_write_item(Endpoint *target, Str path, Str body, Error *err)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_int(&out, "hash", short_hash(body));
    return write_entry(target, path, &out, err);
}
