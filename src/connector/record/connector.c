#include "connector/record/connector.h"
#include "cluster/groups.h"
#include "cluster/names.h"
#include "connector/record/configuration.h"
#include "connector/record/filtering.h"
#include "security/warrant.h"

#define NATIVE_INDEX_PREFIX "content-"
#define NO_SCHEDULE "{\"enabled\":false,\"interval\":\"0 0 0 * * ?\"}"

static const char blank[] =
    "{\"id\":null,\"name\":\"\",\"description\":null,\"index_name\":null,\"service_type\":null,"
    "\"language\":null,\"is_native\":false,\"status\":\"created\",\"error\":null,"
    "\"deleted\":false,\"configuration\":{},\"change_detection\":{\"mode\":\"default\","
    "\"fields\":[]},\"scheduling\":{\"access_control\":" NO_SCHEDULE ",\"full\":" NO_SCHEDULE
    ",\"incremental\":" NO_SCHEDULE "},\"custom_scheduling\":{},\"sync_now\":false,"
    "\"sync_cursor\":null,\"last_seen\":null,\"last_synced\":null,\"last_sync_status\":null,"
    "\"last_sync_error\":null}";

const Json *connector_find(const ClusterState *state, Str id, Error *err)
{
    const Json *connector = record_find(state, DEFINITION_CONNECTOR, id, err);
    if (!json_is_true(json_get(connector, "deleted")))
        return connector;
    error_set(err, ERR_NOT_FOUND, "connector [%.*s] not found", STR_ARG(id));
    return NULL;
}

const SourceType *connector_source(const Json *connector)
{
    return source_type_find(json_get_text(connector, "service_type"));
}

Draft connector_blank(Arena *arena, Str id)
{
    Draft connector = draft_of(arena, json_known(arena, blank));
    draft_set_str(&connector, "id", id);
    draft_set(&connector, "filtering", filtering_default(arena));
    return connector;
}

void connector_reset_configuration(Draft *connector)
{
    Arena *arena = connector->arena;
    const SourceType *source = source_type_find(json_text_of(draft_get(connector, "service_type")));
    draft_set(connector, "configuration",
              source ? configuration_of_source(source, arena) : json_known(arena, "{}"));
    Draft internal = draft_within(connector, RECORD_INTERNAL);
    draft_set(&internal, "sealed", NULL);
    draft_nest(connector, RECORD_INTERNAL, &internal);
    bool waits = source || json_is_true(draft_get(connector, "is_native"));
    draft_set_text(connector, "status", waits ? "needs_configuration" : "created");
}

/* Trawl's own sources mark their documents, so they can share an index. */
static bool check_index_is_free(const Records *records, const Json *connector, Error *err)
{
    Str index = json_get_text(connector, "index_name");
    VEC_FOR_EACH(other, records_all(records, DEFINITION_CONNECTOR)) {
        const Json *body = (*other)->body;
        if (str_equals(index, json_get_text(body, "index_name")) &&
            !str_equals((*other)->name, json_get_text(connector, "id")) &&
            !json_is_true(json_get(body, "deleted")) &&
            !(connector_source(body) && connector_source(connector)))
            return error_set(err, ERR_STATUS, "Index name [%.*s] is used by another connector.",
                             STR_ARG(index));
    }
    return true;
}

static bool check_index(const Records *records, const Json *connector, Error *err)
{
    Str index = json_get_text(connector, "index_name");
    if (!index.ptr || json_is_true(json_get(connector, "deleted")))
        return true;
    if (json_is_true(json_get(connector, "is_native")) &&
        !str_starts_with(index, STR(NATIVE_INDEX_PREFIX)))
        return error_set(err, ERR_STATUS,
                         "the index [%.*s] of a native connector must begin with [%s]",
                         STR_ARG(index), NATIVE_INDEX_PREFIX);
    return index_name_check(index, err) && check_index_is_free(records, connector, err);
}

/* An incremental sync lists only what has changed at the source, and so would miss these. */
static bool syncs_alike(const Json *a, const Json *b)
{
    static const char *const members[] = {"configuration", "index_name", "service_type", "pipeline",
                                          "change_detection"};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!json_is_same(json_get(a, members[i]), json_get(b, members[i])))
            return false;
    return json_is_same(record_internal(a, "sealed"), record_internal(b, "sealed")) &&
           json_is_same(filtering_active(json_get(a, "filtering")),
                        filtering_active(json_get(b, "filtering")));
}

bool connector_authorize(const ClusterState *state, const Json *connector, Error *err)
{
    Str index = json_get_text(connector, "index_name");
    return index.len == 0 ||
           (warrant_check(state, NEED_INDEX_DOC, index, err) &&
            warrant_check(state, NEED_DELETE_DOC, index, err) &&
            (cluster_state_index(state, index) || cluster_state_group(state, index) ||
             warrant_check(state, NEED_AUTO_CONFIGURE, index, err)));
}

/* Whether the change leaves alone what is written to the index, and when. */
static bool writes_alike(const Json *a, const Json *b)
{
    return syncs_alike(a, b) &&
           json_is_same(json_get(a, "scheduling"), json_get(b, "scheduling")) &&
           json_is_same(json_get(a, "features"), json_get(b, "features"));
}

bool connector_settle(Records *records, Draft *connector, Error *err)
{
    const Json *after = draft_finish(connector);
    Str id = json_get_text(after, "id");
    const Definition *before = definitions_find(records_all(records, DEFINITION_CONNECTOR), id);
    if (after->text.len > RECORD_BYTES_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "connector [%.*s] would be larger than %d KB",
                         STR_ARG(id), RECORD_BYTES_MAX / 1024);
    bool harmless =
        json_is_true(json_get(after, "deleted")) || (before && writes_alike(before->body, after));
    if (!harmless && !connector_authorize(records->change.state, after, err))
        return false;
    bool grows = !before || after->text.len > before->body->text.len;
    if (!check_index(records, after, err) ||
        (grows && !records_check_room(records, DEFINITION_CONNECTOR, after, err)))
        return false;
    if (!before || !record_internal(after, "epoch") || !syncs_alike(before->body, after)) {
        Draft internal = draft_within(connector, RECORD_INTERNAL);
        draft_set_str(&internal, "epoch", record_new_id(records->arena));
        draft_nest(connector, RECORD_INTERNAL, &internal);
        draft_set_text(connector, "sync_cursor", NULL);
    }
    return true;
}

bool connector_save(Records *records, Draft *connector, Error *err)
{
    return connector_settle(records, connector, err) &&
           records_put(records, DEFINITION_CONNECTOR, json_text_of(draft_get(connector, "id")),
                       connector, err);
}
