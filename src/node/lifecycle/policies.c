#include "node/lifecycle/policies.h"
#include "base/clock.h"
#include "cluster/names.h"
#include "node/admin/rollover.h"
#include "node/admin/template_reach.h"
#include "node/change.h"
#include "security/warrant.h"
#include "json/compose.h"

#define STOPPED STR("ilm_stopped")

static bool check_rollover(const Json *object, Arena *arena, Error *err)
{
    RolloverConditions conditions = {0};
    return !object || (rollover_conditions_read(object, arena, &conditions, err) &&
                       (conditions.len || error_set(err, ERR_ILLEGAL_ARGUMENT,
                                                    "At least one max_* rollover condition must "
                                                    "be set.")));
}

bool policy_check(Str name, const Json *object, Arena *arena, Policy *policy, Error *err)
{
    return (alias_name_check(name, err) ||
            error_wrap(err, ERR_ILLEGAL_ARGUMENT, "invalid policy name [%.*s]", STR_ARG(name))) &&
           policy_read(object, arena, policy, err) && check_rollover(policy->rollover, arena, err);
}

/* The server runs a policy as itself, so its author must be allowed all that it could do. */
static bool check_may_govern(const Change *change, Str policy, Error *err)
{
    const ClusterState *state = change->state;
    VEC_FOR_EACH(meta, state)
        if (index_uses_policy(*meta, policy) &&
            !warrant_check(state, NEED_MANAGE_INDEX, (*meta)->name, err))
            return false;
    Catalog catalog = catalog_of(state);
    return templates_check_policy_reach(&catalog, policy, change->scratch, err);
}

bool node_put_policy(Node *node, Str name, const Json *object, Arena *arena, Policy *policy,
                     Error *err)
{
    if (!policy_check(name, object, arena, policy, err))
        return false;
    Change change = change_begin(node);
    const Definition *old = definitions_find(change.state->definitions[DEFINITION_POLICY], name);
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_int(&out, "version", old ? json_get(old->body, "version")->integer + 1 : 1);
    json_put_int(&out, "modified_date_millis", clock_epoch_millis());
    json_put_value(&out, "policy", object);
    json_end_object(&out);
    bool ok =
        check_may_govern(&change, name, err) &&
        cluster_commit_definition(node->cluster, DEFINITION_POLICY, name, buf_str(&out.buf), err);
    buf_free(&out.buf);
    change_end(&change);
    return ok;
}

bool index_uses_policy(const IndexMeta *meta, Str name)
{
    return str_equals(setting_str(&setting_lifecycle_name, &meta->settings), name);
}

static bool delete_policy(Change *change, Str name, Error *err)
{
    const ClusterState *state = change->state;
    if (!definitions_find(state->definitions[DEFINITION_POLICY], name))
        return error_set(err, ERR_NOT_FOUND, "Lifecycle policy not found: %.*s", STR_ARG(name));
    for (size_t i = 0; i < state->len; i++)
        if (index_uses_policy(state->items[i], name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Cannot delete policy [%.*s]. It is in use by one or more indices: "
                             "[%.*s]",
                             STR_ARG(name), STR_ARG(state->items[i]->name));
    return cluster_commit_definition(change->node->cluster, DEFINITION_POLICY, name, STR_NONE, err);
}

bool node_delete_policy(Node *node, Str name, Error *err)
{
    Change change = change_begin(node);
    bool ok = delete_policy(&change, name, err);
    change_end(&change);
    return ok;
}

bool ilm_is_stopped(const ClusterState *state)
{
    return definitions_find(state->definitions[DEFINITION_SETTINGS], STOPPED) != NULL;
}

bool node_set_ilm_stopped(Node *node, bool stopped, Error *err)
{
    Change change = change_begin(node);
    bool ok = ilm_is_stopped(change.state) == stopped ||
              cluster_commit_definition(node->cluster, DEFINITION_SETTINGS, STOPPED,
                                        stopped ? STR("{}") : STR_NONE, err);
    change_end(&change);
    return ok;
}
