/* `_update_by_query`, `_delete_by_query` and `_reindex`. */
#include "base/units.h"
#include "node/by_query/job.h"
#include "node/node.h"
#include "rest/documents/write_options.h"
#include "rest/search/common.h"
#include "rest/tasks/common.h"
#include "json/compose.h"
#include <inttypes.h>
#include <math.h>

enum { DEFAULT_BATCH_DOCS = 1000, MAX_SLICES = 1024 };

typedef struct Reading {
    RestCall *call;
    Arena *arena; /* The job's. */
    JobSpec spec;
    JsonWriter search; /* The members of the body that are the search's. */
    bool has_query, has_sort, has_size;
    int64_t search_timeout_millis;
} Reading;

static bool refuse_here(Str name, Error *err)
{
    return error_invalid_request(err, "%.*s is not supported in this context", STR_ARG(name));
}

static bool read_conflicts(JobSpec *spec, Str text, Error *err)
{
    spec->proceeds_on_conflict = str_is(text, "proceed");
    return spec->proceeds_on_conflict || str_is(text, "abort") ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "conflicts may only be \"proceed\" or \"abort\" but was [%.*s]",
                     STR_ARG(text));
}

static bool set_max_docs(JobSpec *spec, int64_t count, Error *err)
{
    if (count < 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[max_docs] parameter cannot be negative, found [%" PRId64 "]", count);
    if (spec->max_docs != ALL_DOCS && spec->max_docs != count)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[max_docs] set to two different values [%" PRId64 "] and [%" PRId64 "]",
                         spec->max_docs, count);
    spec->max_docs = count;
    return true;
}

static bool read_slices(JobSpec *spec, Str text, Error *err)
{
    int64_t count = SLICES_AUTO;
    if (!str_is(text, "auto") && (!str_to_int64(text, &count) || count < 1))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[slices] must be a positive integer or the string \"auto\", but was "
                         "[%.*s]",
                         STR_ARG(text));
    spec->slices = (int)count;
    return count <= MAX_SLICES ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[slices] must be at most [%d]", MAX_SLICES);
}

static bool read_search_member(Reading *reading, const Json *member, Error *err)
{
    static const char *const refused[] = {"from",     "stored_fields", "aggs", "aggregations",
                                          "collapse", "rescore",       "pit",  "search_after",
                                          "suggest",  "profile"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (json_key_is(member, refused[i]))
            return refuse_here(member->key, err);
    if (json_key_is(member, "timeout"))
        return units_parse_millis(member->text, "timeout", &reading->search_timeout_millis, err);
    reading->has_query |= json_key_is(member, "query");
    reading->has_sort |= json_key_is(member, "sort");
    reading->has_size |= json_key_is(member, "size");
    json_key_str(&reading->search, member->key);
    json_value(&reading->search, member);
    return true;
}

static bool read_remote(Reading *reading, const Json *member, Error *err)
{
    reading->spec.remote = arena_new(reading->arena, RemoteSource);
    return remote_origin_parse(member, reading->arena, &reading->spec.remote->origin, err);
}

static bool read_source(Reading *reading, const Json *source, Error *err)
{
    if (!json_expect(source, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, source) {
        StrList *indices = &reading->spec.target.indices;
        bool ok = true;
        if (json_key_is(member, "remote"))
            ok = read_remote(reading, member, err);
        else if (!json_key_is(member, "index"))
            ok = read_search_member(reading, member, err);
        else if (member->type == JSON_STRING)
            *indices = arena_split(reading->arena, member->text, ',');
        else
            ok = json_read_strings(member, reading->arena, indices, err);
        if (!ok)
            return false;
    }
    return true;
}

static bool read_routing(Destination *destination, Str text, Error *err)
{
    destination->sets_routing = !str_is(text, "keep");
    if (str_starts_with(text, STR("=")))
        destination->routing = str_skip(text, 1);
    else if (destination->sets_routing && !str_is(text, "discard"))
        return error_invalid_request(
            err, "routing must be unset, [keep], [discard] or [=<some new value>]");
    return true;
}

static bool read_destination_member(JobSpec *spec, const Json *member, Error *err)
{
    Destination *destination = &spec->destination;
    Str text;
    if (json_key_is(member, "index"))
        return json_read_string(member, &destination->index, err);
    if (json_key_is(member, "routing"))
        return json_read_string(member, &text, err) && read_routing(destination, text, err);
    if (json_key_is(member, "pipeline"))
        return json_read_string(member, &spec->pipeline, err);
    if (json_key_is(member, "version_type"))
        return version_type_parse(member->text, &destination->version_type, err);
    if (!json_key_is(member, "op_type"))
        return error_set(err, ERR_CONTENT_PARSE, "[dest] unknown field [%.*s]",
                         STR_ARG(member->key));
    WriteOptions options = {0};
    bool known, ok = write_options_read(&options, member, &known, err);
    destination->only_creates = options.item.action == ACTION_CREATE;
    return ok;
}

static bool read_destination(JobSpec *spec, const Json *json, Error *err)
{
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        if (member->type != JSON_NULL && !read_destination_member(spec, member, err))
            return false;
    }
    return true;
}

static bool read_member(Reading *reading, const Json *member, Error *err)
{
    JobSpec *spec = &reading->spec;
    int64_t count;
    if (json_key_is(member, "conflicts"))
        return read_conflicts(spec, member->text, err);
    if (json_key_is(member, "max_docs"))
        return json_read_int64(member, &count, err) && set_max_docs(spec, count, err);
    if (json_key_is(member, "size"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "invalid parameter [size], use [max_docs] instead");
    if (json_key_is(member, "script") && spec->kind != JOB_DELETE) {
        ScriptSpec *script = arena_new(reading->arena, ScriptSpec);
        spec->script = script;
        return script_spec_parse(member, script, err);
    }
    if (spec->kind != JOB_REINDEX)
        return read_search_member(reading, member, err);
    if (json_key_is(member, "source"))
        return read_source(reading, member, err);
    if (json_key_is(member, "dest"))
        return read_destination(spec, member, err);
    return error_set(err, ERR_CONTENT_PARSE, "[reindex] unknown field [%.*s]",
                     STR_ARG(member->key));
}

static bool read_body(Reading *reading, Error *err)
{
    const Json *given = rest_body(reading->call, err);
    if (!given)
        return false;
    const Json *body = json_copy(reading->arena, given);
    JSON_FOR_EACH(member, body) {
        if (!read_member(reading, member, err))
            return false;
    }
    return true;
}

static bool read_params(Reading *reading, Error *err)
{
    RestCall *call = reading->call;
    JobSpec *spec = &reading->spec;
    Str conflicts = rest_param(call, "conflicts"), slices = rest_param(call, "slices");
    int64_t count = 0, unused; /* A local snapshot lasts as long as the job does. */
    if (rest_param(call, "pipeline").ptr)
        spec->pipeline = arena_copy_str(reading->arena, rest_param(call, "pipeline"));
    return (!conflicts.ptr || read_conflicts(spec, conflicts, err)) &&
           (!slices.ptr || read_slices(spec, slices, err)) &&
           (!rest_param(call, "max_docs").ptr ||
            (rest_param_int(call, "max_docs", &count, err) && set_max_docs(spec, count, err))) &&
           rest_param_rate(call, &spec->per_second, err) &&
           rest_param_bool(call, "refresh", &spec->refreshes, err) &&
           rest_param_bool(call, "require_alias", &spec->destination.require_alias, err) &&
           rest_param_millis(call, "scroll",
                             spec->remote ? &spec->remote->keep_alive_millis : &unused, err) &&
           rest_param_millis(call, "timeout", &spec->timeout_millis, err) &&
           rest_param_millis(call, "search_timeout", &reading->search_timeout_millis, err) &&
           rest_param_write_copies(call, &spec->required_copies, err);
}

/* The remote judges the search, which may use what Trawl lacks. The job needs only its size. */
static const Json *hand_to_remote(Reading *reading, const Json *body, Error *err)
{
    RemoteSource *remote = reading->spec.remote;
    JsonWriter sent = {0}, kept = {0};
    json_begin_object(&sent);
    json_begin_object(&kept);
    JSON_FOR_EACH(member, body) {
        if (json_key_is(member, "size") || json_key_is(member, "version") ||
            (json_key_is(member, "_source") && member->type == JSON_BOOL)) {
            json_key_str(&kept, member->key);
            json_value(&kept, member);
        }
        if (!json_key_is(member, "version")) {
            json_key_str(&sent, member->key);
            json_value(&sent, member);
        }
    }
    json_put_bool(&sent, "version", true);
    json_end_object(&sent);
    json_end_object(&kept);
    remote->search = buf_move_to_arena(&sent.buf, reading->arena);
    remote->keep_alive_millis = MAX(remote->keep_alive_millis, 0);
    return json_from_writer(reading->arena, &kept, err);
}

static bool read_search(Reading *reading, Error *err)
{
    int64_t size = DEFAULT_BATCH_DOCS;
    const Json *overrides;
    if (!rest_param_int(reading->call, "scroll_size", &size, err) ||
        !search_params_read(reading->call, &overrides, err))
        return false;
    if (!reading->has_size)
        json_put_int(&reading->search, "size", size);
    if (!reading->has_sort && !json_get(overrides, "sort"))
        json_put_text(&reading->search, "sort", "_doc");
    json_end_object(&reading->search);
    reading->has_query |= json_get(overrides, "query") != NULL;
    const Json *body = json_parse(reading->arena, buf_str(&reading->search.buf), err);
    if (body && reading->spec.remote)
        body = hand_to_remote(reading, body, err);
    SearchRequest *search = &reading->spec.search;
    if (!body ||
        !search_request_parse(reading->arena, body,
                              overrides ? json_copy(reading->arena, overrides) : NULL, search, err))
        return false;
    search->timeout_millis = reading->search_timeout_millis;
    return true;
}

static const char *find_problem(const Reading *reading)
{
    const JobSpec *spec = &reading->spec;
    const SourceFilter *source = &spec->search.fetch.source;
    const Destination *destination = &spec->destination;
    if (spec->kind == JOB_DELETE && !reading->has_query)
        return "query is missing";
    if (spec->kind != JOB_DELETE && source->hidden)
        return "_source:false is not supported in this context";
    if (spec->kind == JOB_UPDATE && source->includes.len + source->excludes.len > 0)
        return "filtering _source is not supported in this context";
    if (spec->search.size == 0)
        return "[size] cannot be [0] in a scroll context";
    if (spec->search.slicing.max && spec->slices != 1)
        return "can't specify both manual and automatic slicing at the same time";
    if (spec->max_docs != ALL_DOCS && spec->max_docs < MAX(spec->slices, 1))
        return "[max_docs] should be >= [slices]";
    if (spec->kind == JOB_REINDEX && destination->index.len == 0)
        return "index must be specified";
    if (spec->target.indices.len == 0)
        return "use _all if you really want to copy from all existing indexes";
    if (destination->only_creates && destination->version_type != CONDITION_NONE)
        return "create operations only support internal versioning. use index instead";
    if (spec->remote)
        return spec->slices > 1 ? "reindex from remote sources doesn't support slices > 1" : NULL;
    Error err;
    VEC_FOR_EACH(name, &spec->target.indices)
        if (!expression_check_local(*name, &err))
            return arena_copy_str(reading->arena, str_from(err.reason)).ptr;
    return NULL;
}

static bool open_job(RestCall *call, JobKind kind, Job *job, Error *err)
{
    Reading reading = {
        .call = call,
        .arena = job_arena(job),
        .spec = {.kind = kind,
                 .max_docs = ALL_DOCS,
                 .slices = 1,
                 .per_second = INFINITY,
                 .timeout_millis = DEFAULT_WRITE_TIMEOUT_MILLIS,
                 .opaque_id = arena_copy_str(job_arena(job), rest_opaque_id(call))},
        .search_timeout_millis = -1,
    };
    json_begin_object(&reading.search);
    bool ok = search_target_read(call, &reading.spec.target, err) && read_body(&reading, err) &&
              read_params(&reading, err) && read_search(&reading, err);
    buf_free(&reading.search.buf);
    if (!ok)
        return false;
    const char *problem = find_problem(&reading);
    return problem ? error_invalid_request(err, "%s", problem) : job_open(job, &reading.spec, err);
}

static bool run_job(RestCall *call, JobKind kind, Error *err)
{
    bool waits = true;
    int64_t id;
    Job *job = job_create(call->node);
    bool ok = rest_param_bool(call, "wait_for_completion", &waits, err) &&
              open_job(call, kind, job, err) &&
              (waits ? job_run(job, &call->out, &call->status, err) : job_detach(job, &id, err));
    if (!ok || waits) {
        job_free(job);
        return ok;
    }
    json_begin_object(&call->out);
    json_put_string(&call->out, "task", task_id_text(call->arena, str_from(call->node->id), id));
    json_end_object(&call->out);
    return true;
}

static bool update_by_query(RestCall *call, Error *err)
{
    return run_job(call, JOB_UPDATE, err);
}

static bool delete_by_query(RestCall *call, Error *err)
{
    return run_job(call, JOB_DELETE, err);
}

static bool reindex(RestCall *call, Error *err)
{
    return run_job(call, JOB_REINDEX, err);
}

#define JOB_PARAMS                                                                           \
    "refresh timeout wait_for_active_shards wait_for_completion requests_per_second scroll " \
    "slices max_docs "
#define BY_QUERY_PARAMS                                                                    \
    JOB_PARAMS "conflicts scroll_size routing preference search_type search_timeout sort " \
               "stats terminate_after version request_cache " QUERY_PARAMS " " REST_INDICES_PARAMS

ROUTE_LIST(by_query_routes,
           {HTTP_POST, "/{index}/_update_by_query", update_by_query, BODY_OPTIONAL,
            BY_QUERY_PARAMS " pipeline", NEED_READ},
           {HTTP_POST, "/{index}/_delete_by_query", delete_by_query, BODY_OPTIONAL, BY_QUERY_PARAMS,
            NEED_READ},
           {HTTP_POST, "/_reindex", reindex, BODY_REQUIRED, JOB_PARAMS "require_alias",
            NEED_CREATE_DOC});
