#include "cli/sync/setup.h"
#include "cli/sync/origin.h"
#include "connector/record/draft.h"
#include "http/url.h"

/* The bodies of PUTs, by the last part of their path. */
typedef struct Update {
    const char *part;
    Str body;
} Update;

typedef VEC(Update) Updates;

const Json *session_call(SyncSession *session, Arena *arena, const char *method, Str target,
                         Str body, Error *err)
{
    HttpCall call = {method, target, body.len ? "application/json" : NULL, .body = body};
    HttpReply reply = {0};
    bool ok = http_client_call(session->client, &call, &reply, err);
    session->status = ok ? reply.status : 0;
    if (!ok)
        return NULL;
    char *copy = arena_alloc(arena, reply.body.len + JSON_PADDING);
    if (reply.body.len)
        reply.body.ptr = memcpy(copy, reply.body.ptr, reply.body.len);
    return api_read_reply(arena, reply, err);
}

static Str finish_body(JsonWriter *body, Arena *arena)
{
    json_end_object(body);
    Str text = buf_move_to_arena(&body->buf, arena);
    *body = (JsonWriter){0};
    return text;
}

/* An existing connector is never turned into another one: its documents would be left behind. */
static bool check_existing(const SyncSession *session, const Json *connector, Origin *origin,
                           Error *err)
{
    Str index = json_text_of(json_get(connector, "index_name")),
        type = json_text_of(json_get(connector, "service_type"));
    if (!str_is(index, session->index) || (origin->type && !str_is(type, origin->type->name)))
        return error_set(err, ERR_IO,
                         "the connector [%s] syncs [%.*s] to the index [%.*s]; name another with "
                         "--connector",
                         session->connector_id, STR_ARG(type), STR_ARG(index));
    origin->type = source_type_find(type);
    return origin->type ||
           error_set(err, ERR_IO, "the connector [%s] is of type [%.*s], which Trawl does not run",
                     session->connector_id, STR_ARG(type));
}

static Str pipeline_body(const char *name, const Json *old, Arena *arena)
{
    static const char *const flags[] = {"extract_binary_content", "reduce_whitespace",
                                        "run_ml_inference"};
    JsonWriter body = {0};
    json_begin_object(&body);
    if (!*name) {
        json_put_null(&body, "pipeline");
        return finish_body(&body, arena);
    }
    json_put_object(&body, "pipeline");
    json_put_text(&body, "name", name);
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        const Json *flag = json_get(old, flags[i]);
        json_put_bool(&body, flags[i], flag ? flag->boolean : i == 0);
    }
    json_end_object(&body);
    return finish_body(&body, arena);
}

static Str detection_body(const char *list, Arena *arena)
{
    StrList fields = arena_split(arena, str_from(list), ',');
    JsonWriter body = {0};
    json_begin_object(&body);
    json_put_object(&body, "change_detection");
    json_put_text(&body, "mode", fields.len ? "fields" : "default");
    json_put_array(&body, "fields");
    VEC_FOR_EACH(field, &fields)
        json_string(&body, *field);
    json_end_array(&body);
    json_end_object(&body);
    return finish_body(&body, arena);
}

static Updates plan_updates(const SyncSession *session, const Origin *origin, const Json *connector)
{
    Arena *arena = session->arena;
    Updates updates = {0};
    if (origin->values.len) {
        JsonWriter body = {0};
        json_begin_object(&body);
        origin_put_values(origin, &body);
        vec_push(arena, &updates, (Update){"_configuration", finish_body(&body, arena)});
    }
    const char *pipeline = arguments_get(session->arguments, "pipeline");
    if (pipeline)
        vec_push(
            arena, &updates,
            (Update){"_pipeline", pipeline_body(pipeline, json_get(connector, "pipeline"), arena)});
    const char *fields = arguments_get(session->arguments, "change-fields");
    if (fields)
        vec_push(arena, &updates, (Update){"_change_detection", detection_body(fields, arena)});
    return updates;
}

static bool create_connector(SyncSession *session, const Origin *origin, Error *err)
{
    JsonWriter body = {0};
    json_begin_object(&body);
    json_put_text(&body, "index_name", session->index);
    json_put_text(&body, "service_type", origin->type->name);
    session->created = session_call(session, session->arena, "PUT", session->connector_path,
                                    finish_body(&body, session->arena), err);
    return session->created;
}

static bool apply_updates(SyncSession *session, const Updates *updates, Error *err)
{
    VEC_FOR_EACH(update, updates) {
        Str path = arena_format(session->arena, "%s/%s", session->connector_path.ptr, update->part);
        if (!session_call(session, session->arena, "PUT", path, update->body, err))
            return false;
    }
    return true;
}

static bool post_job(SyncSession *session, const char *type, const Updates *trial, Error *err)
{
    JsonWriter body = {0};
    json_begin_object(&body);
    json_put_text(&body, "id", session->connector_id);
    json_put_text(&body, "job_type", type);
    json_put_bool(&body, "force", arguments_get(session->arguments, "force"));
    json_put_bool(&body, "confirm_deletes", arguments_get(session->arguments, "confirm-deletes"));
    json_put_bool(&body, "dry_run", session->dry_run);
    if (trial->len) {
        json_put_object(&body, "assume");
        VEC_FOR_EACH(update, trial) {
            json_key(&body, update->part);
            json_raw(&body, update->body);
        }
        json_end_object(&body);
    }
    const Json *reply = session_call(session, session->arena, "POST", STR("/_connector/_sync_job"),
                                     finish_body(&body, session->arena), err);
    if (!reply)
        return false;
    session->job_id = json_text_of(json_get(reply, "id"));
    session->job_path = url_path(session->arena, "/_connector/_sync_job/", session->job_id, "");
    return true;
}

/* What the index holds is the best guess at what the source does. */
static void guess_total(SyncSession *session)
{
    Error unknown;
    const Json *reply =
        session_call(session, session->arena, "GET",
                     api_target(session->arena, session->index, "_count"), STR_NONE, &unknown);
    session->expected_documents = json_int_of(json_get(reply, "count"));
}

bool session_start_job(SyncSession *session, Error *err)
{
    static const char *const types[] = {"full", "incremental", "access_control", "shallow", NULL};
    const Arguments *arguments = session->arguments;
    Arena *arena = session->arena;
    int type = 0;
    Origin origin = {0};
    if (!arguments_choice(arguments, "type", types, &type, err) ||
        (arguments->operands.len > 1 &&
         !origin_parse(&origin, arguments->operands.items[1], arena, err)))
        return false;
    session->connector_path = url_path(arena, "/_connector/", str_from(session->connector_id), "");
    const Json *connector =
        session_call(session, arena, "GET", session->connector_path, STR_NONE, err);
    if (!connector && session->status != 404)
        return false;
    if (!connector && !origin.type)
        return error_set(err, ERR_VALIDATION, "there is no connector [%s] yet, so give a SOURCE",
                         session->connector_id);
    if ((connector && !check_existing(session, connector, &origin, err)) ||
        !origin_add_options(&origin, arguments, err))
        return false;
    Updates updates = plan_updates(session, &origin, connector);
    if (connector)
        guess_total(session);
    if (connector && session->dry_run)
        return post_job(session, types[type], &updates, err);
    return (connector || create_connector(session, &origin, err)) &&
           apply_updates(session, &updates, err) &&
           post_job(session, types[type], &(Updates){0}, err);
}

bool session_clean_up(SyncSession *session, Error *err)
{
    Arena *arena = session->arena;
    if (session->job_path.len &&
        !session_call(session, arena, "DELETE", session->job_path, STR_NONE, err))
        return false;
    return !session->created ||
           session_call(session, arena, "DELETE",
                        arena_format(arena, "%s?hard=true", session->connector_path.ptr), STR_NONE,
                        err);
}
