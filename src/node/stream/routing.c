#include "node/stream/routing.h"
#include "base/map.h"
#include "cluster/names.h"
#include "cluster/resolve.h"
#include "cluster/stream/backing.h"
#include "mapping/preaggregated.h"
#include "mapping/series.h"
#include "node/admin/create.h"
#include "node/admin/rollover.h"
#include "node/node.h"
#include "node/stream/coverage.h"

enum { MAX_NEW_PAST_INDICES = 32, ITEMS_PER_CHECK = 256 };

/* What one name in the bulk stands for. */
typedef struct Destination {
    Str given, name;
    bool exists, is_alias;
    const ClusterState *state;
    const DataStream *stream;      /* That it names, */
    const DataStream *owner;       /* or whose backing index it names. */
    const ItemError *growth_error; /* Once an index could not be added, no other is tried. */
    const DateFormat *format;      /* Of the timestamp; NULL unless it is a time series. */
    const IndexMeta *recent;       /* That took the last point, */
    TimeSpan recent_span;          /* and what it covers. */
    Str recent_text;
} Destination;

typedef struct StreamRouter {
    Node *node;
    Arena *arena, *scratch;
    StrMap destinations;
    Destination *last;
    int past_indices;
} StreamRouter;

static void look_up(StreamRouter *router, Destination *to)
{
    const ClusterState *state = to->state = cluster_state(router->node->cluster, router->arena);
    const IndexGroup *group = cluster_state_group(state, to->name);
    to->exists = group || cluster_state_index(state, to->name);
    to->is_alias = group && group->items[0].alias;
    to->stream = group && group->writer ? group->writer->stream : NULL;
    to->owner = cluster_state_owner(state, to->name);
    to->recent = NULL;
    to->format = NULL;
    TimeSpan span;
    if (to->stream && index_time_span(group->writer->index, &span))
        to->format = mapping_timestamp(group->writer->index->mapping)->format.date;
}

static Destination *destination_of(StreamRouter *router, Str name)
{
    if (router->last && str_equals(router->last->given, name))
        return router->last;
    StrMapEntry *entry = str_map_entry(router->arena, &router->destinations, name);
    if (!entry->value) {
        Destination *to = entry->value = arena_new(router->arena, Destination);
        Error later; /* Planning reports it. */
        to->given = to->name = name;
        name_expand_dates(&to->name, clock_epoch_millis(), router->arena, &later);
        look_up(router, to);
    }
    return router->last = entry->value;
}

/* The timestamp without parsing, if its name occurs just once. Should that be inside an object,
 * the document has no timestamp, and any index refuses it. */
static Str guess_timestamp(Str body)
{
    const Str key = STR("\"" STREAM_TIMESTAMP "\":");
    const char *end = body.ptr + body.len, *at = memmem(body.ptr, body.len, key.ptr, key.len - 1);
    if (!at || at[key.len - 1] != ':' || memchr(body.ptr, '\\', body.len))
        return STR_NONE;
    at += key.len;
    if (at >= end || memmem(at, (size_t)(end - at), key.ptr, key.len - 1))
        return STR_NONE;
    at += *at == ' ';
    const char *stop = at;
    if (at < end && *at == '"')
        stop = memchr(++at, '"', (size_t)(end - stop) - 1);
    else
        while (stop < end && *stop >= '0' && *stop <= '9')
            stop++;
    return stop && (*stop == '"' || *stop == ',' || *stop == '}') ? (Str){at, (size_t)(stop - at)}
                                                                  : STR_NONE;
}

static bool read_timestamp(const Destination *to, Str body, Arena *scratch, Instant *instant,
                           Error *err)
{
    const Json *document = json_parse_padded(scratch, body, err);
    if (!document)
        return error_wrap(err, ERR_DOCUMENT_PARSING, "%s", err->reason);
    const Json *value = json_get(document, STREAM_TIMESTAMP);
    if (value && value->type == JSON_ARRAY && value->len == 1)
        value++;
    if (!value || value->type == JSON_NULL || json_is_container(value))
        return error_set(err, ERR_TIMESTAMP,
                         "Error extracting data stream timestamp field: Failed to parse object: "
                         "it must have exactly one [" STREAM_TIMESTAMP "]");
    return date_parse(&(DateReading){.format = to->format}, value->text, instant, err) ||
           error_wrap(err, ERR_TIMESTAMP, "Error extracting data stream timestamp field: %s",
                      err->reason);
}

static bool find_index(Destination *to, int64_t millis)
{
    if (to->recent && to->recent_span.start <= millis && millis < to->recent_span.end)
        return true;
    return (to->recent = stream_index_at(to->stream, millis, &to->recent_span)) != NULL;
}

static bool make_room(StreamRouter *router, Destination *to, int64_t millis, BulkItem *item,
                      Error *err)
{
    Coverage coverage;
    if (!stream_plan_coverage(router->node, to->state, to->stream, millis, router->scratch,
                              &coverage, err))
        return false;
    if (!coverage.extends && router->past_indices >= MAX_NEW_PAST_INDICES)
        return error_set(err, ERR_REJECTED,
                         "one request may add at most [%d] past backing indices; send the points "
                         "that were refused again",
                         MAX_NEW_PAST_INDICES);
    if (!to->growth_error && !node_stream_cover(router->node, to->stream->name, millis, err))
        to->growth_error = item_error_pack(router->arena, err);
    if ((item->error = to->growth_error))
        return false;
    router->past_indices += !coverage.extends;
    look_up(router, to);
    return (to->format && find_index(to, millis)) || error_index_not_found(err, to->name);
}

/* Sets `to->recent` to the index for this point. */
static bool place_point(StreamRouter *router, Destination *to, BulkItem *item, Error *err)
{
    Str text = guess_timestamp(item->body);
    Instant instant = {};
    if (text.len && to->recent && str_equals(text, to->recent_text))
        return true;
    to->recent_text = text;
    if (text.len && date_try_parse(&(DateReading){.format = to->format}, text, &instant) &&
        find_index(to, instant.millis))
        return true;
    to->recent_text = STR_NONE;
    arena_reset(router->scratch);
    return read_timestamp(to, item->body, router->scratch, &instant, err) &&
           (find_index(to, instant.millis) || make_room(router, to, instant.millis, item, err));
}

static bool check_not_downsampled(const Destination *to, Error *err)
{
    return !(to->recent->blocks & ACCESS_WRITE) ||
           !settings_find(&to->recent->settings, str_from(setting_downsample_interval.name)) ||
           error_set(err, ERR_TIMESTAMP,
                     "the document timestamp is outside of ranges of currently writable indices of "
                     "data stream [%.*s]: that time has been downsampled, into [%.*s]",
                     STR_ARG(to->stream->name), STR_ARG(to->recent->name));
}

static bool only_adds(const BulkItem *item)
{
    return item->action == ACTION_CREATE || (item->action == ACTION_INDEX && !item->id.ptr);
}

static bool roll_over(StreamRouter *router, Destination *to, BulkItem *item, Error *err)
{
    Rollover rollover = {.target = to->stream->name,
                         .only_index = stream_write_index(to->stream)->uuid};
    if (!to->growth_error && !node_rollover(router->node, &rollover, router->scratch, err))
        to->growth_error = item_error_pack(router->arena, err);
    if ((item->error = to->growth_error))
        return false;
    look_up(router, to);
    return to->stream || error_index_not_found(err, to->name);
}

static bool enter_stream(StreamRouter *router, Destination *to, BulkItem *item, Error *err)
{
    if (!only_adds(item))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "only write ops with an op_type of create are allowed in data streams");
    if (item->routing.len && !to->stream->allow_custom_routing)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "index request targeting data stream [%.*s] specifies a custom routing "
                         "but the [allow_custom_routing] setting was not enabled in the data "
                         "stream's template",
                         STR_ARG(to->stream->name));
    if (to->stream->rollover_on_write && !roll_over(router, to, item, err))
        return false;
    if (to->format && !(place_point(router, to, item, err) && check_not_downsampled(to, err)))
        return false;
    item->index = (to->format ? to->recent : stream_write_index(to->stream))->name;
    item->condition.kind = CONDITION_ABSENT;
    item->require_alias = false;
    item->through_stream = true;
    return true;
}

/* A document may be changed or deleted there, but not added. */
static bool check_direct(const Destination *to, const BulkItem *item, Error *err)
{
    bool creates = item->action == ACTION_CREATE;
    if (!creates && (item->action != ACTION_INDEX || item->condition.kind == CONDITION_SEQ_NO))
        return true;
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "index request with op_type=%s targeting backing indices is disallowed, "
                     "target corresponding data stream [%.*s] instead",
                     creates ? "create" : "index and no if_primary_term and if_seq_no set",
                     STR_ARG(to->owner->name));
}

static bool create_if_stream(StreamRouter *router, Destination *to, const BulkItem *item,
                             Error *err)
{
    Catalog catalog = catalog_of(to->state);
    if (!stream_template(&catalog, to->name)) {
        to->exists = !item->require_stream; /* Or it will, so the templates are searched once. */
        return true;
    }
    if (item->action == ACTION_DELETE)
        return error_index_not_found(err, to->name);
    if (!node_auto_create_index(router->node, to->name, err))
        return false;
    look_up(router, to);
    return true;
}

static bool refuse_plain(const Destination *to, Error *err)
{
    bool exists = to->is_alias || cluster_state_index(to->state, to->name);
    error_set(err, exists ? ERR_NOT_FOUND : ERR_INDEX_NOT_FOUND,
              exists
                  ? "[require_data_stream] request flag is [true] and [%.*s] is not a data stream"
                  : "no such index [%.*s] and the index creation request requires a data "
                    "stream, but no matching index template with data stream template was "
                    "found for it",
              STR_ARG(to->name));
    return error_locate(err, to->name, -1);
}

static bool route_item(StreamRouter *router, BulkItem *item, Error *err)
{
    Destination *to = destination_of(router, item->index);
    if (item->require_alias && !to->is_alias && item->action != ACTION_DELETE)
        return true; /* Planning refuses it. */
    if (!to->exists && !create_if_stream(router, to, item, err))
        return false;
    if (to->stream)
        return enter_stream(router, to, item, err);
    if (item->require_stream && item->action != ACTION_DELETE)
        return refuse_plain(to, err);
    return !to->owner || check_direct(to, item, err);
}

void route_to_streams(Node *node, Bulk *bulk, Task *task)
{
    StreamRouter router = {
        .node = node, .arena = task->arena, .scratch = arena_create_child(task->arena)};
    const ItemError *stopped = NULL;
    for (size_t i = 0; i < bulk->len; i++) {
        BulkItem *item = &bulk->items[i];
        Error err;
        if (!stopped && (i + 1) % ITEMS_PER_CHECK == 0 && !task_check(task, &err))
            stopped = item_error_pack(task->arena, &err);
        if (item->error || (item->error = stopped))
            continue;
        if (!route_item(&router, item, &err) && !item->error)
            item->error = item_error_pack(task->arena, &err);
    }
    arena_free(router.scratch);
}
