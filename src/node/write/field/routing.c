#include "node/write/field/routing.h"
#include "node/node.h"
#include "node/search/placement.h"
#include "node/write/field/look.h"
#include "node/write/field/look_log.h"
#include "shard/get.h"
#include "shard/sift.h"

/* Few enough that the announcements of many bulks at once fit a node's log. */
enum { SPANNING_IDS_MAX = 8192 };

/* One id in one round. */
typedef struct IdCourse {
    Sighting seen;
    bool is_new; /* No shard of a node that is alone knows it. */
    bool is_placed;
    bool may_create;
    bool waits;       /* Its later items do. */
    Str routing;      /* That its document has after the items placed so far. */
    ShardWork *shard; /* Of those. */
} IdCourse;

typedef struct RoutedItem {
    BulkItem *item;
    Str given_routing;
    IdCourse *course;
} RoutedItem;

struct FieldRouter {
    Plan *plan;
    IndexWork *target;
    const IndexMeta *meta;
    Arena *arena, *scratch;
    DocReader *reader;
    VEC(RoutedItem) items;
    StrMap courses; /* By id. */
};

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
static bool read_routing(const BulkItem *item, Arena *scratch, Arena *arena, Str *routing,
                         Error *err)
{
    *routing = STR_NONE;
    if (item->action == ACTION_DELETE)
        return true;
    const Json *document = json_parse_padded(scratch, item->body, err);
    if (!document)
        return false;
    if (item->action == ACTION_UPDATE) {
        const Json *flag = json_get(document, "doc_as_upsert");
        document = json_get(document, flag && str_is(flag->text, "true") ? "doc" : "upsert");
    }
    Routing rule = item->target->meta->routing;
    const Json *value = find_path(document, rule.field);
    if (!value && item->action == ACTION_UPDATE)
        return true;
    if (!routing_of_value(rule, value, scratch, routing, err))
        return false;
    *routing = arena_copy_str(arena, *routing);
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

bool field_route_new(Works *works, BulkItem *item, Arena *scratch, Error *err)
{
    const IndexMeta *meta = item->target->meta;
    Str own;
    if (!read_routing(item, scratch, works->arena, &own, err) ||
        !check_given(meta, item->routing, own, err))
        return false;
    item->routing = own;
    item->shard = works_shard(works, item->target, routing_shard(meta->routing, item->id, own));
    return true;
}

/* A search must not see a deleted copy beside its successor on another shard. */
static bool hide_deleted(FieldRouter *router, Str id, Shard *shard, Error *err)
{
    StoredDoc visible;
    return shard_get(shard, id, 0, router->reader, &visible, err) &&
           (visible.state.presence != DOC_LIVE || shard_refresh(shard, err));
}

/* On a node that is alone, starting with the shard that the item names. */
static bool look_here(FieldRouter *router, const BulkItem *item, int first, Sighting *seen,
                      Error *err)
{
    int count = router->meta->shard_count;
    for (int step = 0; step < count; step++) {
        int at = (first + step) % count;
        Shard *shard = router->target->shards[at]->round.shard;
        StoredDoc doc;
        if (!shard)
            continue;
        if (!shard_get(shard, item->id, GET_REALTIME, router->reader, &doc, err))
            return false;
        if (doc.state.presence == DOC_LIVE) {
            seen->live_on = at;
            seen->routing = arena_copy_str(router->arena, doc.routing);
            return true;
        }
        if (doc.state.presence != DOC_DELETED || step == 0 || item->action == ACTION_DELETE)
            continue;
        sighting_note_deleted(seen, doc.state);
        if (!hide_deleted(router, item->id, shard, err))
            return false;
    }
    return true;
}

/* An external version must be above that of a deleted copy, wherever that was. */
static bool check_deleted(const BulkItem *item, const Sighting *seen, Error *err)
{
    ConditionKind kind = item->condition.kind;
    return seen->live_on >= 0 || item->action == ACTION_DELETE ||
           (kind != CONDITION_EXTERNAL && kind != CONDITION_EXTERNAL_GTE) ||
           condition_holds(&item->condition, &seen->deleted) ||
           condition_conflict(&item->condition, &seen->deleted, item->id, err);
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

/* One on which ids could not be looked for, or NULL. An item that is sent there shares its fate. */
static ShardWork *silent_shard(const FieldRouter *router)
{
    for (int number = 0; number < router->meta->shard_count; number++)
        if (router->target->shards[number]->round.fate != FATE_OPEN)
            return router->target->shards[number];
    return NULL;
}

static bool place_first(FieldRouter *router, BulkItem *item, Str own, IdCourse *course, Error *err)
{
    Routing rule = router->meta->routing;
    Sighting *seen = &course->seen;
    int number = routing_shard(rule, item->id, own.len ? own : item->routing);
    if (!router->target->by_call && !course->is_new && !look_here(router, item, number, seen, err))
        return false;
    bool is_live = seen->live_on >= 0;
    if (!is_live && (course->shard = silent_shard(router))) {
        course->is_placed = course->waits = true;
        return true;
    }
    if (!check_deleted(item, seen, err) || !settle_routing(router, item, own, seen->routing, err))
        return false;
    seen->bound_for = number = is_live ? seen->live_on : number;
    course->is_placed = true;
    course->shard = router->target->shards[number];
    course->routing = item->routing;
    course->may_create = !is_live && item->action != ACTION_DELETE;
    course->waits = number != routing_shard(rule, item->id, item->routing) ||
                    (is_live && !str_equals(seen->routing, item->routing));
    return true;
}

static bool place_item(FieldRouter *router, BulkItem *item, IdCourse *course, Error *err)
{
    if (course->waits)
        return true;
    arena_reset(router->scratch);
    Str own;
    if (!task_check(router->plan->task, err) ||
        !read_routing(item, router->scratch, router->arena, &own, err) ||
        !check_given(router->meta, item->routing, own, err))
        return false;
    if (course->is_placed) {
        Str named = own.len ? own : item->routing;
        if ((course->waits = named.len && !str_equals(named, course->routing)))
            return true;
        item->routing = course->routing;
        course->may_create |= course->seen.live_on < 0 && item->action != ACTION_DELETE;
    } else if (!place_first(router, item, own, course, err)) {
        return false;
    }
    item->shard = course->shard;
    return true;
}

static void look_everywhere(FieldRouter *router, bool announces)
{
    Sightings ids = {0};
    VEC_FOR_EACH(entry, &router->courses) {
        IdCourse *course = entry->value;
        if (!announces || course->may_create)
            vec_push(router->arena, &ids, &course->seen);
    }
    look_for_ids(router->plan->works, router->target, ids, announces, router->plan->task,
                 router->arena);
}

/* An id that has appeared since the first look is placed again in the next round. */
static void announce_new_ids(FieldRouter *router)
{
    look_everywhere(router, true);
    ShardWork *silent = silent_shard(router);
    VEC_FOR_EACH(routed, &router->items) {
        BulkItem *item = routed->item;
        if (!item->shard || !routed->course->may_create)
            continue;
        if (silent)
            item->shard = silent;
        else if (routed->course->seen.live_on >= 0)
            item->stage = ITEM_BOUNCED;
    }
}

/* The ids are claimed, so no write can come between this and their placing. */
static void sift_here(FieldRouter *router)
{
    VEC(Shard *) shards = {0};
    for (int number = 0; number < router->meta->shard_count; number++)
        if (router->target->shards[number]->round.shard)
            vec_push(router->scratch, &shards, router->target->shards[number]->round.shard);
    size_t count = router->courses.len;
    Str *ids = arena_array(router->scratch, Str, count);
    bool *known = arena_array(router->scratch, bool, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = router->courses.items[i].key;
    shards_sift_ids(shards.items, shards.len, ids, count, known);
    for (size_t i = 0; i < count; i++)
        ((IdCourse *)router->courses.items[i].value)->is_new = !known[i];
}

static void route_items(FieldRouter *router)
{
    Plan *plan = router->plan;
    for (int number = 0; number < router->meta->shard_count; number++)
        plan_open_shard(plan, works_shard(plan->works, router->target, number), 0);
    if (router->target->by_call)
        look_everywhere(router, false);
    else
        sift_here(router);
    VEC_FOR_EACH(routed, &router->items) {
        Error err;
        if (place_item(router, routed->item, routed->course, &err))
            continue;
        routed->item->error = item_error_pack(plan->task->arena, &err);
        routed->item->stage = ITEM_SENT;
    }
    if (router->target->by_call)
        announce_new_ids(router);
}

static FieldRouter *router_of(FieldRound *round, Plan *plan, IndexWork *target)
{
    if (target->router)
        return target->router;
    if (!round->arena)
        round->arena = arena_create_child(plan->task->arena);
    FieldRouter router = {.plan = plan,
                          .target = target,
                          .meta = target->meta,
                          .arena = round->arena,
                          .scratch = arena_create_child(round->arena),
                          .reader = doc_reader_create(round->arena)};
    target->router = arena_copy(round->arena, &router, sizeof router);
    vec_push(round->arena, &round->routers, target->router);
    return target->router;
}

static void add_item(FieldRouter *router, BulkItem *item)
{
    if (router->target->by_call && router->courses.len == SPANNING_IDS_MAX &&
        !str_map_get(&router->courses, item->id))
        return;
    StrMapEntry *entry = str_map_entry(router->arena, &router->courses, item->id);
    if (!entry->value)
        entry->value = arena_copy(
            router->arena, &(IdCourse){.seen = {.id = item->id, .live_on = -1}}, sizeof(IdCourse));
    vec_push(router->arena, &router->items, (RoutedItem){item, item->routing, entry->value});
}

static void claim_ids(Plan *plan, const FieldRound *round)
{
    VEC_FOR_EACH(router, &round->routers) {
        uint64_t seed = id_key_seed((*router)->meta->uuid);
        VEC_FOR_EACH(entry, &(*router)->courses)
            vec_push(plan->holder, &plan->claim, id_key(seed, entry->key));
    }
    id_claims_take(&plan->works->node->id_claims, &plan->claim, plan->holder);
}

static bool has_routing_field(const Works *works)
{
    VEC_FOR_EACH(entry, &works->indices)
        if (((const IndexWork *)entry->value)->meta->routing.field.len)
            return true;
    return false;
}

FieldRound field_round_begin(Plan *plan, Bulk *bulk)
{
    FieldRound round = {0};
    if (!has_routing_field(plan->works))
        return round;
    VEC_FOR_EACH(item, bulk)
        if (item->stage == ITEM_PENDING && !item->shard && item->target->meta->routing.field.len)
            add_item(router_of(&round, plan, item->target), item);
    if (node_is_alone(plan->works->node))
        claim_ids(plan, &round);
    VEC_FOR_EACH(router, &round.routers)
        route_items(*router);
    return round;
}

void field_round_end(FieldRound *round)
{
    VEC_FOR_EACH(router, &round->routers) {
        VEC_FOR_EACH(routed, &(*router)->items) {
            routed->item->routing = routed->given_routing;
            if (routed->item->stage == ITEM_PENDING)
                routed->item->shard = NULL;
        }
        (*router)->target->router = NULL;
    }
    if (round->arena)
        arena_free(round->arena);
}

bool field_routing_check(const IndexMeta *meta, const Document *document, Arena *arena, Error *err)
{
    Str actual;
    return routing_of_document(meta->routing, document, arena, &actual, err) &&
           (str_equals(actual, document->routing) ||
            refuse_change(meta, document->id, document->routing, actual, err));
}
