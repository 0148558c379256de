#include "node/write/field_routing.h"
#include "node/copy/primary.h"

/* A name may stand with dots in it, at any level. */
static const Json *find_path(const Json *object, Str path)
{
    if (!object || object->type != JSON_OBJECT)
        return NULL;
    JSON_FOR_EACH(member, object) {
        if (!str_starts_with(path, member->key))
            continue;
        Str rest = str_skip(path, member->key.len);
        const Json *found = rest.len == 0        ? member
                            : rest.ptr[0] == '.' ? find_path(member, str_skip(rest, 1))
                                                 : NULL;
        if (found)
            return found;
    }
    return NULL;
}

/* The routing of the document that the item would create; empty if it would create none. */
static bool read_routing(FieldRouter *router, const BulkItem *item, Str *routing, Error *err)
{
    *routing = STR_NONE;
    if (item->action == ACTION_DELETE)
        return true;
    const Json *document = json_parse_padded(router->scratch, item->body, err);
    if (!document)
        return false;
    if (item->action == ACTION_UPDATE) {
        const Json *flag = json_get(document, "doc_as_upsert");
        document = json_get(document, flag && str_is(flag->text, "true") ? "doc" : "upsert");
    }
    Routing rule = router->meta->routing;
    const Json *value = find_path(document, rule.field);
    if (!value && item->action == ACTION_UPDATE)
        return true;
    if (!routing_of_value(rule, value, router->scratch, routing, err))
        return false;
    *routing = arena_copy_str(router->arena, *routing);
    return true;
}

static bool refuse_change(const IndexMeta *meta, Str id, Str from, Str to, Error *err)
{
    error_set(err, ERR_ILLEGAL_ARGUMENT,
              "[%.*s]: the routing field [%.*s] cannot change from [%.*s] to [%.*s]; delete the "
              "document first, which may be in the same bulk",
              STR_ARG(id), STR_ARG(meta->routing.field), STR_ARG(from), STR_ARG(to));
    return error_locate(err, meta->name, -1);
}

static bool check_given(const IndexMeta *meta, Str given, Str actual, Error *err)
{
    return given.len == 0 || actual.len == 0 || str_equals(given, actual) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[routing] is [%.*s], but the routing field [%.*s] has [%.*s]", STR_ARG(given),
                     STR_ARG(meta->routing.field), STR_ARG(actual));
}

/* A search must not see a deleted copy beside its successor on another shard, and an external
 * version must be above that copy's. */
static bool pass_deleted(FieldRouter *router, const BulkItem *item, Shard *shard, DocState deleted,
                         Error *err)
{
    ConditionKind kind = item->condition.kind;
    if ((kind == CONDITION_EXTERNAL || kind == CONDITION_EXTERNAL_GTE) &&
        !condition_holds(&item->condition, &deleted))
        return condition_conflict(&item->condition, &deleted, item->id, err);
    StoredDoc visible;
    return shard_get(shard, item->id, 0, router->reader, &visible, err) &&
           (visible.state.presence != DOC_LIVE || shard_refresh(shard, err));
}

/* Moves `number` to the shard where the id is live, if there is one, and then sets `stored` to its
 * routing. */
static bool find_home(FieldRouter *router, const BulkItem *item, int *number, Str *stored,
                      Error *err)
{
    *stored = STR_NONE;
    int count = router->meta->shard_count;
    for (int step = 0; step < count; step++) {
        int at = (*number + step) % count;
        Shard *shard = index_latest_shard(router->index, at, router->scratch, err);
        StoredDoc doc;
        if (!shard || !shard_get(shard, item->id, GET_REALTIME, router->reader, &doc, err))
            return false;
        if (doc.state.presence == DOC_LIVE) {
            *number = at;
            *stored = arena_copy_str(router->arena, doc.routing);
            return true;
        }
        if (doc.state.presence == DOC_DELETED && step > 0 && item->action != ACTION_DELETE &&
            !pass_deleted(router, item, shard, doc.state, err))
            return false;
    }
    return true;
}

/* `stored` is the routing of the id's live document, and empty if it has none. */
static bool settle_routing(FieldRouter *router, BulkItem *item, Str own, Str stored, Error *err)
{
    if (stored.len && item->action == ACTION_INDEX && item->condition.kind != CONDITION_ABSENT &&
        !str_equals(stored, own))
        return refuse_change(router->meta, item->id, stored, own, err);
    /* A create goes to the live copy, to meet its conflict there. */
    bool brings_document = item->action == ACTION_INDEX || item->action == ACTION_CREATE;
    if (!brings_document && !check_given(router->meta, item->routing, stored, err))
        return false;
    item->routing = stored.len && !brings_document ? stored : own;
    return true;
}

/* Where an id's writes went in this round, and the routing that its document has after them. */
typedef struct Placement {
    int shard; /* -1 once one of them waits. */
    Str routing;
} Placement;

bool field_router_place(FieldRouter *router, BulkItem *item, int *shard, Error *err)
{
    if (!router->scratch) {
        router->scratch = arena_create_child(router->writing);
        router->reader = doc_reader_create(router->arena);
    }
    arena_reset(router->scratch);
    Str own;
    if (!read_routing(router, item, &own, err) ||
        !check_given(router->meta, item->routing, own, err))
        return false;
    Str named = own.len ? own : item->routing;
    *shard = routing_shard(router->meta->routing, item->id, named);
    if (item->generated_id) {
        item->routing = own;
        return true;
    }
    Placement *last = str_map_get(&router->earlier, item->id);
    if (last) {
        if (named.len && !str_equals(named, last->routing))
            last->shard = -1;
        if ((*shard = last->shard) >= 0)
            item->routing = last->routing;
        return true;
    }
    Str stored;
    if (!find_home(router, item, shard, &stored, err) ||
        !settle_routing(router, item, own, stored, err))
        return false;
    bool is_astray = *shard != routing_shard(router->meta->routing, item->id, item->routing) ||
                     (stored.len && !str_equals(stored, item->routing));
    Placement placement = {is_astray ? -1 : *shard, item->routing};
    str_map_put(router->arena, &router->earlier, item->id,
                arena_copy(router->arena, &placement, sizeof placement));
    return true;
}

bool field_routing_check(const IndexMeta *meta, const Document *document, Arena *arena, Error *err)
{
    Str actual;
    return routing_of_document(meta->routing, document, arena, &actual, err) &&
           (str_equals(actual, document->routing) ||
            refuse_change(meta, document->id, document->routing, actual, err));
}
