/* Checks every entry first, then reads each document only when the client is ready for it. */
#include "base/vec.h"
#include "node/search/fetch_window.h"
#include "rest/documents/handlers.h"
#include "rest/documents/read.h"
#include "rest/documents/write_options.h"

enum { BATCH_MAX = 1024 };

typedef struct MultiGet {
    ReadOptions defaults;
    VEC(const Json *) entries; /* An object of `docs`, or a scalar of `ids`. */
    size_t next;
    size_t batch_end, batch_len; /* Of the entries that have been read ahead. */
    Getter *getter;
    Arena *scratch;
} MultiGet;

static bool read_member(const Json *member, Arena *arena, ReadOptions *options, Error *err)
{
    if (json_key_is(member, "stored_fields"))
        return json_read_strings(member, arena, &options->stored_fields, err);
    if (!json_key_is(member, "_source"))
        return read_address_member(member, "multi get", &options->request, err);
    options->filter = (SourceFilter){0};
    return options->has_filter = source_filter_parse(member, arena, &options->filter, err);
}

static bool read_entry(MultiGet *mget, size_t number, ReadOptions *options, Error *err)
{
    const Json *entry = mget->entries.items[number];
    arena_reset(mget->scratch);
    *options = mget->defaults;
    if (entry->type != JSON_OBJECT)
        options->request.id = entry->text;
    JSON_FOR_EACH(member, entry)
        if (member->type != JSON_NULL && !read_member(member, mget->scratch, options, err))
            return false;
    const char *missing = !options->request.index.ptr ? "index"
                          : !options->request.id.ptr  ? "id"
                                                      : NULL;
    return !missing ||
           error_invalid_request(
               err, arena_format(mget->scratch, "%s is missing for doc %zu", missing, number).ptr);
}

static bool list_entries(MultiGet *mget, const Json *list, Arena *arena, Error *err)
{
    bool docs = json_key_is(list, "docs");
    if (!docs && !json_key_is(list, "ids"))
        return error_set(err, ERR_PARSING, "unknown key [%.*s] for a %s, expected [docs] or [ids]",
                         STR_ARG(list->key), json_token_name(list));
    if (!json_expect(list, JSON_ARRAY, err))
        return false;
    JSON_FOR_EACH(entry, list) {
        if (docs && entry->type != JSON_OBJECT)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "docs array element should include an object");
        if (!docs && (json_is_container(entry) || entry->type == JSON_NULL))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "ids array element should only contain ids");
        vec_push(arena, &mget->entries, entry);
    }
    return true;
}

/* A batch that was cut short by large documents makes the next one smaller. */
static bool read_batch(RestCall *call, MultiGet *mget, Error *err)
{
    size_t count = mget->batch_len ? MIN(2 * mget->batch_len, (size_t)BATCH_MAX) : BATCH_MAX;
    count = MIN(count, mget->entries.len - mget->next);
    Arena *arena = arena_create_child(call->arena);
    GetRequest *requests = arena_array(arena, GetRequest, count);
    for (size_t i = 0; i < count; i++) {
        ReadOptions options;
        if (!read_entry(mget, mget->next + i, &options, err))
            return false;
        read_options_set_flags(&options, read_options_want_source(&options));
        requests[i] = options.request;
    }
    mget->batch_len = getter_read_ahead(mget->getter, requests, count);
    mget->batch_end = mget->next + mget->batch_len;
    arena_free(arena);
    return true;
}

static bool write_entry(RestCall *call, MultiGet *mget, Error *err)
{
    ReadOptions options;
    StoredDoc doc;
    if (getter_spans_nodes(mget->getter) && mget->next == mget->batch_end &&
        !read_batch(call, mget, err))
        return false;
    if (!task_check(&call->task, err) || !read_entry(mget, mget->next++, &options, err))
        return false;
    JsonWriter *out = &call->out;
    if (read_document(mget->getter, &options, read_options_want_source(&options), &doc, err))
        return write_document(out, mget->getter, &options, &doc, mget->scratch, err);
    write_read_failure(out, &options.request, err);
    return true;
}

static bool produce_documents(RestCall *call, void *state, bool *done, Error *err)
{
    MultiGet *mget = state;
    size_t full = call->out.buf.len + node_chunk_bytes(call->node);
    while (mget->next < mget->entries.len && call->out.buf.len < full)
        if (!write_entry(call, mget, err))
            return false;
    if (!task_check(&call->task, err))
        return false;
    *done = mget->next == mget->entries.len;
    if (*done) {
        json_end_array(&call->out);
        json_end_object(&call->out);
    }
    return true;
}

bool handle_mget(RestCall *call, Error *err)
{
    MultiGet *mget = arena_new(call->arena, MultiGet);
    mget->scratch = arena_create_child(call->arena);
    const Json *body = rest_body(call, err);
    if (!body || !read_options_from_params(&mget->defaults, call, err))
        return false;
    JSON_FOR_EACH(list, body)
        if (!list_entries(mget, list, call->arena, err))
            return false;
    if (mget->entries.len == 0)
        return error_invalid_request(err, "no documents to get");
    for (size_t i = 0; i < mget->entries.len; i++) {
        ReadOptions options;
        if (!read_entry(mget, i, &options, err))
            return false;
    }
    mget->getter = getter_create(call->node, call->arena);
    json_begin_object(&call->out);
    json_put_array(&call->out, "docs");
    call->produce = produce_documents;
    call->produce_state = mget;
    return true;
}
