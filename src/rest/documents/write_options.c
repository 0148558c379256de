#include "rest/documents/write_options.h"
#include "base/vec.h"
#include <inttypes.h>
#include <limits.h>

enum { ID_BYTES_SHOWN = 600 };

static bool read_op_type(BulkItem *item, Str text, Error *err)
{
    bool create = str_equals_ignoring_case(text, STR("create"));
    if (!create && !str_equals_ignoring_case(text, STR("index")))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "opType must be 'create' or 'index', found: [%.*s]", STR_ARG(text));
    if (create && item->action == ACTION_INDEX)
        item->action = ACTION_CREATE;
    return true;
}

static bool read_not_negative(const Json *option, const char *what, int64_t *value, Error *err)
{
    return json_read_int64(option, value, err) &&
           (*value >= 0 || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                     "%s must be non negative. got [%" PRId64 "].", what, *value));
}

/* A bare parameter is true. */
static bool read_flag(const Json *option, bool *value, Error *err)
{
    *value = true;
    return option->text.len == 0 || json_read_bool(option, value, err);
}

bool write_options_read(WriteOptions *options, const Json *option, bool *known, Error *err)
{
    BulkItem *item = &options->item;
    DocStamp *wanted = &item->condition.stamp;
    *known = true;
    if (json_key_is(option, "_id"))
        return json_read_string(option, &item->id, err);
    if (json_key_is(option, "_index"))
        return json_read_string(option, &item->index, err);
    if (json_key_is(option, "routing"))
        return json_read_string(option, &item->routing, err);
    if (json_key_is(option, "pipeline"))
        return json_read_string(option, &item->pipeline, err);
    if (json_key_is(option, "op_type"))
        return read_op_type(item, option->text, err);
    if (json_key_is(option, "version"))
        return options->has_version = json_read_int64(option, &wanted->version, err);
    if (json_key_is(option, "version_type"))
        return version_type_parse(option->text, &options->version_type, err);
    if (json_key_is(option, "if_seq_no"))
        return options->has_seq_no =
                   read_not_negative(option, "sequence numbers", &wanted->seq_no, err);
    if (json_key_is(option, "if_primary_term"))
        return read_not_negative(option, "primary term", &wanted->primary_term, err);
    if (json_key_is(option, "retry_on_conflict"))
        return json_read_int(option, 0, INT_MAX, &item->retries, err);
    if (json_key_is(option, "require_alias"))
        return read_flag(option, &item->require_alias, err);
    if (json_key_is(option, "require_data_stream"))
        return read_flag(option, &item->require_stream, err);
    if (json_key_is(option, "list_executed_pipelines"))
        return read_flag(option, &item->lists_pipelines, err);
    *known = false;
    return true;
}

bool write_options_from_params(WriteOptions *options, const RestCall *call, Error *err)
{
    options->item.index = rest_param(call, "index");
    options->item.id = rest_param(call, "id");
    VEC_FOR_EACH(param, &call->request->params) {
        Json option = json_of_string(param->name, param->value);
        bool known;
        if (!write_options_read(options, &option, &known, err))
            return false;
    }
    if (!str_is_utf8(options->item.id) || !str_is_utf8(options->item.routing))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "an id and a routing value must be UTF-8");
    SourceFilter filter = {0};
    if (rest_param_source(call, &filter))
        options->item.fetch = arena_copy(call->arena, &filter, sizeof filter);
    bool quotes_source = true; /* Parse errors never do. */
    return rest_param_bool(call, "include_source_on_error", &quotes_source, err);
}

static const char *find_action_problem(const WriteOptions *options)
{
    const BulkItem *item = &options->item;
    bool external = options->version_type != CONDITION_NONE;
    if (item->index.len == 0)
        return "index is missing";
    if (item->id.len == 0 && (item->action == ACTION_UPDATE || item->action == ACTION_DELETE))
        return "id is missing";
    if (item->action == ACTION_CREATE && external)
        return "create operations only support internal versioning. use index instead";
    if (item->action == ACTION_CREATE && options->has_version)
        return "create operations do not support explicit versions. use index instead";
    if (item->action == ACTION_CREATE && options->has_seq_no)
        return "create operations do not support compare and set. use index instead";
    if (!item->id.ptr && (external || options->has_version || options->has_seq_no))
        return "an id must be provided if version type or value are set";
    if (item->action == ACTION_UPDATE && options->has_seq_no && item->retries > 0)
        return "compare and write operations can not be retried";
    if (item->pipeline.ptr && item->pipeline.len == 0)
        return "pipeline cannot be an empty string";
    if (item->routing.len > TERM_MAX_BYTES)
        return "routing is too long, must be no longer than 32766 bytes";
    return NULL;
}

static const char *find_condition_problem(const WriteOptions *options, Arena *arena)
{
    const DocStamp *wanted = &options->item.condition.stamp;
    bool external = options->version_type != CONDITION_NONE;
    if (external ? options->item.action == ACTION_UPDATE : options->has_version)
        return "internal versioning can not be used for optimistic concurrency control. Please use "
               "`if_seq_no` and `if_primary_term` instead";
    if (external && (!options->has_version || wanted->version < 0))
        return arena_format(arena, "illegal version value [%" PRId64 "] for version type [%s]",
                            options->has_version ? wanted->version : -3,
                            options->version_type == CONDITION_EXTERNAL ? "EXTERNAL"
                                                                        : "EXTERNAL_GTE")
            .ptr;
    if (external && options->has_seq_no)
        return "compare and write operations can not use versioning";
    if (options->has_seq_no && wanted->primary_term == 0)
        return "ifSeqNo is set, but primary term is [0]";
    if (!options->has_seq_no && wanted->primary_term != 0)
        return arena_format(arena, "ifSeqNo is unassigned, but primary term is [%" PRId64 "]",
                            wanted->primary_term)
            .ptr;
    return NULL;
}

static bool check_item(const WriteOptions *options, Error *err)
{
    const BulkItem *item = &options->item;
    if (item->id.ptr && item->id.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "if _id is specified it must not be empty");
    return true;
}

bool write_options_finish(WriteOptions *options, Arena *arena, Error *err)
{
    BulkItem *item = &options->item;
    const char *problem = find_action_problem(options);
    if (problem || (problem = find_condition_problem(options, arena)))
        return error_invalid_request(err, "%s", problem);
    if (item->id.len > ID_BYTES_MAX)
        return error_invalid_request(err,
                                     "id [%.*s] is too long, must be no longer than %d "
                                     "bytes but was: %zu",
                                     (int)MIN(item->id.len, ID_BYTES_SHOWN), item->id.ptr,
                                     ID_BYTES_MAX, item->id.len);
    item->condition.kind = item->action == ACTION_CREATE ? CONDITION_ABSENT
                           : options->has_seq_no         ? CONDITION_SEQ_NO
                                                         : options->version_type;
    if (!check_item(options, err))
        item->error = item_error_pack(arena, err);
    return true;
}

bool rest_param_write_copies(const RestCall *call, int *copies, Error *err)
{
    Str text = rest_param(call, "wait_for_active_shards");
    if (!read_required_copies(text, copies, err))
        return false;
    *copies = !text.ptr ? INDEX_COPIES : *copies == 0 ? 1 : *copies;
    return true;
}

bool bulk_read_params(Bulk *bulk, RestCall *call, Error *err)
{
    bulk->only_waiting = &call->reads_only;
    Str refresh = rest_param(call, "refresh");
    if (!refresh.ptr || str_is(refresh, "false"))
        bulk->refresh = REFRESH_NONE;
    else if (refresh.len == 0 || str_is(refresh, "true"))
        bulk->refresh = REFRESH_NOW;
    else if (str_is(refresh, "wait_for"))
        bulk->refresh = REFRESH_WAIT;
    else
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown value for refresh: [%.*s].",
                         STR_ARG(refresh));
    bulk->timeout_millis = DEFAULT_WRITE_TIMEOUT_MILLIS;
    if (!rest_param_millis(call, "timeout", &bulk->timeout_millis, err))
        return false;
    bulk->timeout_millis = MAX(bulk->timeout_millis, 1);
    return rest_param_write_copies(call, &bulk->required_copies, err);
}
