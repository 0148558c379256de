/* `_msearch` and its templates. All searches are parsed first. They then run a few at a time, side
 * by side, and each is freed once its reply is written. */
#include "base/clock.h"
#include "base/cpu.h"
#include "node/search/fetch_window.h"
#include "rest/search/common.h"
#include "rest/search/template.h"
#include "rest/tasks/common.h"

enum { SEARCHES_PER_SLOT = 4 };

typedef struct Item {
    SearchTarget target;
    SearchRequest request;
    SearchRun run;
    SearchOutcome outcome;
    SearchResponse *response; /* NULL if it failed, */
    const Error *error;       /* either with this or, if this is NULL, on its shards. */
} Item;

typedef struct MultiSearch {
    RestCall *call;
    ResponseStyle style;
    bool of_templates;
    size_t chunk_bytes;
    VEC(Item) items;
    size_t next;           /* The item being written. */
    size_t run_end;        /* Those before it have run. */
    bool writing;          /* Part of the next item is already sent. */
    const Json *overrides; /* What the URL says of every search. */
} MultiSearch;

/* A list, or comma-separated text. */
static bool read_list(const Json *value, Arena *arena, StrList *list, Error *err)
{
    if (value->type == JSON_ARRAY)
        return json_read_strings(value, arena, list, err);
    Str text;
    if (!json_read_string(value, &text, err))
        return false;
    *list = arena_split(arena, text, ',');
    return true;
}

static bool read_header_member(const Json *member, Arena *arena, SearchTarget *target, Error *err)
{
    StrList states;
    bool hint;
    if (json_key_is(member, "index") || json_key_is(member, "indices"))
        return read_list(member, arena, &target->indices, err);
    if (json_key_is(member, "routing"))
        return read_list(member, arena, &target->routing, err);
    if (json_key_is(member, "expand_wildcards"))
        return read_list(member, arena, &states, err) &&
               indices_options_expand(&target->options, states, err);
    if (json_key_is(member, "ignore_unavailable"))
        return json_read_bool(member, &target->options.ignore_unavailable, err);
    if (json_key_is(member, "allow_no_indices"))
        return json_read_bool(member, &target->options.allow_no_indices, err);
    if (json_key_is(member, "allow_partial_search_results"))
        return json_read_bool(member, &target->allow_partial, err);
    if (json_key_is(member, "search_type"))
        return search_type_read(member->text, target, err);
    if (json_key_is(member, "preference"))
        return json_read_string(member, &target->preference, err);
    if (json_key_is(member, "ccs_minimize_roundtrips")) {
        if (!json_read_bool(member, &hint, err))
            return false;
        target->round_trips = hint ? TRIPS_ONE : TRIPS_TWO;
        return true;
    }
    if (json_key_is(member, "request_cache") || json_key_is(member, "ignore_throttled"))
        return json_read_bool(member, &hint, err);
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "key [%.*s] is not supported in the metadata section", STR_ARG(member->key));
}

static const Json *parse_line(Arena *arena, Str line, Error *err)
{
    const Json *json =
        line.len ? json_parse_padded(arena, line, err) : json_parse(arena, STR("{}"), err);
    return json && json_expect(json, JSON_OBJECT, err) ? json : NULL;
}

static bool read_request(MultiSearch *search, const Json *body, Item *item, Error *err)
{
    return search_request_parse(search->call->arena, body, search->overrides, &item->request,
                                err) &&
           search_style_apply(search->style, &item->request, err) &&
           search_target_check(&item->target, &item->request, err);
}

/* What goes wrong once a template is rendered is the failure of that one search. */
static bool read_template(MultiSearch *search, const Json *body, Item *item, Error *err)
{
    SearchTemplate template;
    if (!search_template_read(search->call, body, &template, err))
        return false;
    body = search_template_render(search->call, &template, err);
    if (!body || !read_request(search, body, item, err))
        item->error = arena_copy(search->call->arena, err, sizeof *err);
    return true;
}

static bool read_item(MultiSearch *search, Str header_line, Str body_line, Item *item, Error *err)
{
    Arena *arena = search->call->arena;
    const Json *header = parse_line(arena, header_line, err);
    if (!header)
        return false;
    JSON_FOR_EACH(member, header) {
        if (!read_header_member(member, arena, &item->target, err))
            return false;
    }
    const Json *body = parse_line(arena, body_line, err);
    return body && (search->of_templates ? read_template : read_request)(search, body, item, err);
}

static bool read_items(MultiSearch *search, const SearchTarget *defaults, Error *err)
{
    RestCall *call = search->call;
    Str rest = call->request->body;
    if (!search_params_read(call, &search->overrides, err))
        return false;
    if (str_starts_with(rest, STR("\xef\xbb\xbf")))
        rest = str_skip(rest, 3);
    for (Str header, body; str_split_next(&rest, '\n', &header);) {
        /* A blank line stands for an empty header, unless it opens or ends the body. */
        header = str_trim(header);
        if (header.len == 0 && (search->items.len == 0 || str_trim(rest).len == 0))
            continue;
        if (!str_split_next(&rest, '\n', &body))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the last header line of the msearch request has no body line");
        vec_push(call->arena, &search->items, (Item){.target = *defaults});
        if (!read_item(search, header, str_trim(body), &search->items.items[search->items.len - 1],
                       err) ||
            !task_check(&call->task, err))
            return false;
    }
    return search->items.len || error_invalid_request(err, "no requests added");
}

/* Other clusters get all searches of a batch at once, however few threads are free. */
static void begin_item(RestCall *call, Item *item)
{
    item->run = (SearchRun){call->node, item->target, &item->request, &call->task,
                            .arena = arena_create_child(call->arena)};
    Error err;
    if (!item->error && !search_run_begin(&item->run, &err))
        item->error = arena_copy(item->run.arena, &err, sizeof err);
}

static bool run_item(void *context, size_t piece, Error *err)
{
    MultiSearch *search = context;
    RestCall *call = search->call;
    Item *item = &search->items.items[search->next + piece];
    if (item->error)
        return true;
    bool ok = search_run_end(&item->run, &item->outcome, err);
    if (ok && item->outcome.partial.timed_out && !item->target.allow_partial)
        ok = error_set(err, ERR_TIMEOUT, "Time exceeded");
    if (ok && !search_has_failed(&item->outcome, item->target.allow_partial))
        ok = (item->response = search_response_create(&item->outcome, search->style, &call->task,
                                                      item->run.arena, err)) != NULL;
    if (!ok)
        item->error = arena_copy(item->run.arena, err, sizeof *err);
    return ok || err->kind != ERR_CANCELLED;
}

static void write_error(const Error *error, JsonWriter *out)
{
    json_begin_object(out);
    rest_put_error(out, error);
    json_put_int(out, "status", error_kind_status(error->kind));
    json_end_object(out);
}

static bool write_item(MultiSearch *search, const Item *item, JsonWriter *out, Error *err)
{
    if (!item->response) {
        if (item->error)
            write_error(item->error, out);
        else
            search_write_failure(&item->outcome, out);
        return true;
    }
    JsonMark start = json_mark(out);
    if (!search->writing)
        json_begin_object(out);
    bool done;
    if (!search_response_write(item->response, out, search->chunk_bytes, &done, err)) {
        if (search->writing)
            return false;
        json_rewind(out, start);
        write_error(err, out);
        return true;
    }
    search->writing = !done;
    if (done) {
        json_put_int(out, "status", 200);
        json_end_object(out);
    }
    return true;
}

static bool produce(RestCall *call, void *state, bool *done, Error *err)
{
    MultiSearch *search = state;
    for (; search->next < search->items.len; search->next++) {
        if (call->out.buf.len >= search->chunk_bytes)
            return true;
        if (search->next == search->run_end) {
            search->run_end =
                MIN(search->next + (size_t)SEARCHES_PER_SLOT * cpu_slot_count(), search->items.len);
            for (size_t i = search->next; i < search->run_end; i++)
                begin_item(call, &search->items.items[i]);
            if (!cpu_parallel(search->run_end - search->next, run_item, search, err))
                return false;
        }
        Item *item = &search->items.items[search->next];
        if (!write_item(search, item, &call->out, err))
            return false;
        if (search->writing)
            return true;
        arena_free(item->run.arena);
    }
    json_end_array(&call->out);
    json_put_int(&call->out, "took", (clock_nanos() - call->task.start_nanos) / NANOS_PER_MILLI);
    json_end_object(&call->out);
    *done = true;
    return true;
}

static bool begin(RestCall *call, bool of_templates, Error *err)
{
    rest_list_call(call, CALL_MULTI_SEARCH);
    MultiSearch *search = arena_new(call->arena, MultiSearch);
    search->call = call;
    search->chunk_bytes = node_chunk_bytes(call->node);
    search->of_templates = of_templates;
    SearchTarget defaults;
    if (!search_style_read(call, &search->style, err) ||
        !search_target_read(call, &defaults, err) || !read_items(search, &defaults, err))
        return false;
    json_begin_object(&call->out);
    json_put_array(&call->out, "responses");
    call->produce = produce;
    call->produce_state = search;
    return true;
}

static bool msearch(RestCall *call, Error *err)
{
    return begin(call, false, err);
}

static bool msearch_by_template(RestCall *call, Error *err)
{
    return begin(call, true, err);
}

#define MSEARCH_PARAMS                                                                            \
    "search_type include_named_queries_score routing max_concurrent_searches " SEARCH_HINT_PARAMS \
    " " STYLE_PARAMS " " REST_INDICES_PARAMS

ROUTE_LIST(msearch_routes,
           {HTTP_GET | HTTP_POST, "/_msearch/template", msearch_by_template, BODY_REQUIRED,
            MSEARCH_PARAMS, NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_msearch/template", msearch_by_template, BODY_REQUIRED,
            MSEARCH_PARAMS, NEED_READ},
           {HTTP_GET | HTTP_POST, "/_msearch", msearch, BODY_REQUIRED, MSEARCH_PARAMS, NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_msearch", msearch, BODY_REQUIRED, MSEARCH_PARAMS,
            NEED_READ});
