#include "http/reply.h"
#include <inttypes.h>

/* A reason often quotes its cause, less the `[line:column]` that opens it. */
static bool already_says(Str text, Str cause)
{
    if (str_starts_with(cause, STR("[")))
        cause = str_skip(cause, str_find(cause, ']') + 1);
    return cause.len && str_ends_with(text, cause);
}

Str reply_error_text(Arena *arena, const Json *error)
{
    const Json *shards = json_get(error, "failed_shards");
    if (shards && shards->len && json_get(shards + 1, "reason"))
        error = json_get(shards + 1, "reason");
    Buf text = {0};
    for (; error; error = json_get(error, "caused_by")) {
        const Json *reason = error->type == JSON_STRING ? error : json_get(error, "reason");
        if (reason && reason->type == JSON_STRING && !already_says(buf_str(&text), reason->text))
            buf_format(&text, "%s%.*s", text.len ? ": " : "", STR_ARG(reason->text));
    }
    return buf_move_to_arena(&text, arena);
}

const Json *reply_read(Arena *arena, HttpReply reply, Error *err)
{
    const Json *json = json_parse_padded(arena, reply.body, err);
    if (json && reply.status / 100 == 2)
        return json;
    ErrorKind kind = reply.status == error_kind_status(ERR_REJECTED) ? ERR_REJECTED
                     : reply.status / 100 == 4                       ? ERR_STATUS
                                                                     : ERR_IO;
    Str text = reply_error_text(arena, json_get(json, "error"));
    if (text.len)
        error_set(err, kind, "%.*s", STR_ARG(text));
    else
        error_set(err, kind, "unexpected reply from the server, with status %d%s", reply.status,
                  reply.status / 100 == 3 ? "; redirects are not followed" : "");
    return NULL;
}

static int64_t count_in(const Json *object, const char *key)
{
    const Json *count = json_get(object, key);
    return count && count->type == JSON_INT ? count->integer : -1;
}

static bool check_shards(Arena *arena, const Json *shards, Error *err)
{
    const Json *failures = json_get(shards, "failures");
    if (failures && failures->len)
        return error_set(err, ERR_IO, "a shard failed: %s",
                         reply_error_text(arena, json_get(failures + 1, "reason")).ptr);
    /* A shard that no node holds may count neither as failed nor as successful. */
    int64_t asked = count_in(shards, "total"), answered = count_in(shards, "successful");
    return (count_in(shards, "failed") <= 0 && answered >= asked) ||
           error_set(err, ERR_IO, "only %" PRId64 " of %" PRId64 " shards answered", answered,
                     asked);
}

bool reply_read_total(Arena *arena, const Json *search, int64_t *total, Error *err)
{
    const Json *timed_out = json_get(search, "timed_out");
    if (timed_out && str_is(timed_out->text, "true"))
        return error_set(err, ERR_TIMEOUT, "the search timed out, and gave only some of its hits");
    if (!check_shards(arena, json_get(search, "_shards"), err))
        return false;
    const Json *counted = json_get(json_get(search, "hits"), "total");
    const Json *relation = json_get(counted, "relation");
    *total = count_in(counted, "value");
    return (*total >= 0 && (!relation || str_is(relation->text, "eq"))) ||
           error_set(err, ERR_IO, "the server's reply has no total");
}
