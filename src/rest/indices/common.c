#include "rest/indices/common.h"
#include "base/clock.h"
#include "node/health.h"
#include "node/node.h"
#include "rest/documents/write_options.h"
#include "security/warrant.h"

bool selection_read(const RestCall *call, IndicesOptions defaults, IndexSelection *selection,
                    Error *err)
{
    *selection = (IndexSelection){rest_param_list(call, "index"), defaults};
    return rest_param_indices_options(call, &selection->options, err);
}

bool selection_check_named(const RestCall *call, const IndexSelection *selection, Error *err)
{
    const StrList *names = &selection->expressions;
    bool wildcards = names->len == 0;
    VEC_FOR_EACH(name, names)
        wildcards |= expression_is_wildcard(*name);
    /* `*,-*` is how clients say "no index". */
    bool nothing = names->len == 2 && str_is(names->items[0], "*") && str_is(names->items[1], "-*");
    return !wildcards || nothing ||
           !node_setting_bool(call->node, &setting_destructive_requires_name) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Wildcard expressions or all indices are not allowed");
}

bool rest_alias_holders(RestCall *call, IndicesOptions defaults, AliasHolders *holders, Error *err)
{
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    IndexSelection selection;
    IndexMetaList indices;
    if (!selection_read(call, defaults, &selection, err) ||
        !resolve_indices(state, selection.expressions, selection.options, call->arena, &indices,
                         err))
        return false;
    StrMap seen = {0};
    *holders = (AliasHolders){0};
    VEC_FOR_EACH(meta, &indices) {
        const DataStream *owner = cluster_state_owner(state, (*meta)->name);
        AliasHolder holder = owner ? (AliasHolder){owner->name, &owner->aliases}
                                   : (AliasHolder){(*meta)->name, &(*meta)->aliases};
        holder.aliases = warrant_visible_aliases(state, holder.name, holder.aliases, call->arena);
        if (!str_map_get(&seen, holder.name))
            vec_push(call->arena, holders, holder);
        str_map_put(call->arena, &seen, holder.name, meta);
    }
    return true;
}

bool recipe_from_body(const Json *body, const char *other, const char *api, Arena *arena,
                      IndexRecipe *recipe, Error *err)
{
    JSON_FOR_EACH(member, body) {
        if (other && json_key_is(member, other))
            continue;
        if (!recipe_has_member(member))
            return error_set(err, ERR_PARSE, "unknown key [%.*s] for %s", STR_ARG(member->key),
                             api);
        if (!recipe_read_member(recipe, member, arena, err))
            return false;
    }
    return true;
}

bool wanted_copies_read(const RestCall *call, int *copies, Error *err)
{
    Str text = rest_param(call, "wait_for_active_shards");
    if (str_is(text, "index-setting"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "The 'index-setting' value for parameter 'wait_for_active_shards' is the "
                         "default behaviour and this configuration value is not supported anymore. "
                         "Please remove 'wait_for_active_shards=index-setting'");
    int64_t timeout_millis;
    return rest_param_millis(call, "timeout", &timeout_millis, err) &&
           read_required_copies(text, copies, err);
}

static bool has_copies(Index *index, int copies, Arena *arena)
{
    for (int number = 0; number < index_shard_count(index); number++) {
        Health health = {0};
        health_add(&health, index, number, arena);
        if (copies == ALL_COPIES ? health.status != HEALTH_GREEN
                                 : health.active < copies || (copies && !health.active_primaries))
            return false;
    }
    return true;
}

bool wanted_copies_await(RestCall *call, int copies, const IndexMeta *meta)
{
    Node *node = call->node;
    Error ignored;
    int64_t timeout_millis = HEALTH_WAIT_MILLIS;
    rest_param_millis(call, "timeout", &timeout_millis, &ignored);
    int64_t spent_millis = (clock_nanos() - call->task.start_nanos) / NANOS_PER_MILLI;
    HealthWait wait = health_wait_begin(
        node, timeout_millis < 0 ? timeout_millis : MAX(timeout_millis - spent_millis, 0));
    Arena *scratch = arena_create_child(call->arena);
    const Member *self =
        members_find(cluster_state(node->cluster, scratch)->members, str_from(node->id));
    /* No other copy can come to a node that has no cluster. */
    bool may_come = copies <= 1 + meta->replica_count && (!self || self->transport_url.len);
    Index *index;
    bool met;
    do {
        arena_reset(scratch);
        index = node_index(node, meta->name, scratch, &ignored);
        met = index && has_copies(index, copies, scratch);
    } while (index && !met && may_come && task_check(&call->task, &ignored) &&
             health_wait_more(&wait));
    arena_free(scratch);
    return met;
}

bool reply_created(RestCall *call, const IndexMeta *meta, int copies)
{
    json_begin_object(&call->out);
    json_put_bool(&call->out, "acknowledged", true);
    json_put_bool(&call->out, "shards_acknowledged", wanted_copies_await(call, copies, meta));
    json_put_string(&call->out, "index", meta->name);
    json_end_object(&call->out);
    return true;
}
