#include "rest/documents/write_reply.h"
#include "json/number.h"

const char *const write_action_names[] = {"index", "create", "update", "delete"};

int write_status(const BulkItem *item)
{
    if (item->error)
        return error_kind_status(item->error->kind);
    return item->result == RESULT_CREATED ? 201 : item->result == RESULT_NOT_FOUND ? 404 : 200;
}

/* A bulk writes these members for every document, so the fixed text goes in long runs. */
static inline void put_string(JsonWriter *out, Str before, Str value)
{
    buf_append_str(&out->buf, before);
    out->needs_comma = false;
    json_string(out, value);
}

static inline void put_number(JsonWriter *out, Str before, int64_t value)
{
    buf_append_str(&out->buf, before);
    out->buf.len += number_format_int(value, buf_reserve(&out->buf, NUMBER_TEXT_MAX));
}

static void put_updated(JsonWriter *out, const BulkItem *item)
{
    json_put_object(out, "get");
    json_put_int(out, "_seq_no", item->stamp.seq_no);
    json_put_int(out, "_primary_term", item->stamp.primary_term);
    if (item->updated->routing.len > 0)
        json_put_string(out, "_routing", item->updated->routing);
    json_put_bool(out, "found", true);
    json_key(out, "_source");
    json_raw(out, item->updated->source);
    json_end_object(out);
}

void write_put_result(JsonWriter *out, const BulkItem *item)
{
    static const Str results[] = {
        [RESULT_CREATED] = STR_INIT(",\"result\":\"created\""),
        [RESULT_UPDATED] = STR_INIT(",\"result\":\"updated\""),
        [RESULT_DELETED] = STR_INIT(",\"result\":\"deleted\""),
        [RESULT_NOT_FOUND] = STR_INIT(",\"result\":\"not_found\""),
        [RESULT_NOOP] = STR_INIT(",\"result\":\"noop\""),
    };
    bool written = item->result != RESULT_NOOP;
    put_string(out, STR("\"_index\":"), item->index);
    put_string(out, STR(",\"_id\":"), item->id);
    put_number(out, STR(",\"_version\":"), item->stamp.version);
    buf_append_str(&out->buf, results[item->result]);
    if (item->forced_refresh)
        buf_append_str(&out->buf, STR(",\"forced_refresh\":true"));
    put_number(out, STR(",\"_shards\":{\"total\":"),
               written ? MAX(item->copies, item->holders) : 0);
    put_number(out, STR(",\"successful\":"), written ? item->holders : 0);
    put_number(out, STR(",\"failed\":0},\"_seq_no\":"), item->stamp.seq_no);
    put_number(out, STR(",\"_primary_term\":"), item->stamp.primary_term);
    if (item->updated)
        put_updated(out, item);
}
