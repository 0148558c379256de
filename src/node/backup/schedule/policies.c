#include "node/backup/schedule/policies.h"
#include "base/clock.h"
#include "base/units.h"
#include "cluster/names.h"
#include "node/backup/settings.h"
#include "node/change.h"
#include "json/compose.h"

/* {stopped, since_millis} */
#define SWITCH STR("slm_switch")

enum { POLICIES_MAX = 1000, POLICY_MAX_BYTES = 64 << 10 };

const char *const policy_count_names[POLICY_COUNTS] = {
    "snapshots_taken", "snapshots_failed", "snapshots_deleted", "snapshot_deletion_failures"};

StoredPolicy stored_policy_of(const Definition *definition)
{
    const Json *body = definition->body;
    StoredPolicy stored = {definition->name,
                           json_get(body, "policy"),
                           json_get(body, "version")->integer,
                           json_get(body, "modified_millis")->integer,
                           json_get(body, "served_millis")->integer,
                           json_get(body, "unfinished") != NULL,
                           json_get(body, "last_success"),
                           .last_failure = json_get(body, "last_failure")};
    for (size_t i = 0; i < POLICY_COUNTS; i++)
        stored.counts[i] = json_get(body, policy_count_names[i])->integer;
    return stored;
}

static bool commit_policy(Node *node, const StoredPolicy *stored, Error *err)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_value(&out, "policy", stored->body);
    json_put_int(&out, "version", stored->version);
    json_put_int(&out, "modified_millis", stored->modified_millis);
    json_put_int(&out, "served_millis", stored->served_millis);
    if (stored->is_unfinished)
        json_put_bool(&out, "unfinished", true);
    json_put_value(&out, "last_success", stored->last_success);
    json_put_value(&out, "last_failure", stored->last_failure);
    for (size_t i = 0; i < POLICY_COUNTS; i++)
        json_put_int(&out, policy_count_names[i], stored->counts[i]);
    json_end_object(&out);
    bool ok = cluster_commit_definition(node->cluster, DEFINITION_SNAPSHOT_POLICY, stored->id,
                                        buf_str(&out.buf), err);
    buf_free(&out.buf);
    return ok;
}

bool stored_policy_find(const ClusterState *state, Str id, StoredPolicy *stored, Error *err)
{
    const Definition *found = definitions_find(state->definitions[DEFINITION_SNAPSHOT_POLICY], id);
    if (!found) {
        error_set(err, ERR_NOT_FOUND, "snapshot lifecycle policy [%.*s] not found", STR_ARG(id));
        return false;
    }
    *stored = stored_policy_of(found);
    return true;
}

static const Json *switch_member(const ClusterState *state, const char *name)
{
    const Definition *found = definitions_find(state->definitions[DEFINITION_SETTINGS], SWITCH);
    return found ? json_get(found->body, name) : NULL;
}

int64_t stored_policy_due(const StoredPolicy *stored, const ClusterState *state)
{
    Arena *scratch = arena_create(NULL);
    const Json *since = switch_member(state, "since_millis");
    BackupPolicy policy;
    Error unused; /* It was checked before it was stored. */
    int64_t due = backup_policy_read(stored->body, scratch, &policy, &unused)
                      ? backup_policy_next(&policy, stored->modified_millis,
                                           MAX(stored->served_millis, since ? since->integer : 0))
                      : INT64_MAX;
    arena_free(scratch);
    return due;
}

bool policies_amend(Node *node, Str id, PolicyAmendment amend, void *context)
{
    StoredPolicy stored;
    Error ignored;
    Change change = change_begin(node);
    bool ok = stored_policy_find(change.state, id, &stored, &ignored) &&
              amend(&stored, change.state, context, change.scratch) &&
              commit_policy(node, &stored, &ignored);
    change_end(&change);
    return ok;
}

static bool check_frequency(Node *node, const BackupPolicy *policy, Error *err)
{
    int64_t now = clock_epoch_millis(), least = node_setting_int(node, &setting_slm_interval);
    int64_t first = backup_policy_next(policy, now, now);
    return first == INT64_MAX || backup_policy_next(policy, now, first) - first >= least ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "invalid schedule: it would be too frequent, executing more than every [%s]; "
                     "see [%s]",
                     units_format_millis(least).text, setting_slm_interval.name);
}

static bool put_policy(const Change *change, Str id, const Json *body, Error *err)
{
    const ClusterState *state = change->state;
    BackupPolicy policy;
    Str name;
    if (!backup_policy_read(body, change->scratch, &policy, err) ||
        !backup_policy_name(&policy, change->scratch, &name, err) ||
        !check_frequency(change->node, &policy, err))
        return false;
    if (!definitions_find(state->definitions[DEFINITION_REPOSITORY], policy.repository))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "no such repository [%.*s]",
                         STR_ARG(policy.repository));
    StoredPolicy stored = {.id = id};
    if (!stored_policy_find(state, id, &stored, err) &&
        state->definitions[DEFINITION_SNAPSHOT_POLICY]->len >= POLICIES_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "at most [%d] policies may be stored",
                         POLICIES_MAX);
    /* A tool that puts the same policy each hour must not put off a daily interval for ever. */
    JsonWriter out = {0};
    json_value(&out, body);
    const Json *compact = json_from_writer(change->scratch, &out, err);
    if (!compact)
        return false;
    if (stored.body && str_equals(stored.body->text, compact->text))
        return true;
    stored.body = compact;
    stored.version++;
    stored.is_unfinished = false;
    stored.modified_millis = clock_epoch_millis();
    stored.served_millis = MAX(stored.served_millis, stored.modified_millis);
    return commit_policy(change->node, &stored, err);
}

bool policies_put(Node *node, Str id, const Json *body, Error *err)
{
    if (!alias_name_check(id, err))
        return error_wrap(err, ERR_ILLEGAL_ARGUMENT, "invalid policy id [%.*s]", STR_ARG(id));
    if (body->text.len > POLICY_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a policy may take %d bytes", POLICY_MAX_BYTES);
    Change change = change_begin(node);
    bool ok = put_policy(&change, id, body, err);
    change_end(&change);
    return ok;
}

bool policies_delete(Node *node, Str id, Error *err)
{
    Change change = change_begin(node);
    bool ok =
        stored_policy_find(change.state, id, &(StoredPolicy){0}, err) &&
        cluster_commit_definition(node->cluster, DEFINITION_SNAPSHOT_POLICY, id, STR_NONE, err);
    change_end(&change);
    return ok;
}

bool policies_are_stopped(const ClusterState *state)
{
    const Json *stopped = switch_member(state, "stopped");
    return stopped && stopped->boolean;
}

bool policies_set_stopped(Node *node, bool stopped, Error *err)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_bool(&out, "stopped", stopped);
    json_put_int(&out, "since_millis", clock_epoch_millis());
    json_end_object(&out);
    Change change = change_begin(node);
    bool ok = policies_are_stopped(change.state) == stopped ||
              cluster_commit_definition(node->cluster, DEFINITION_SETTINGS, SWITCH,
                                        buf_str(&out.buf), err);
    change_end(&change);
    buf_free(&out.buf);
    return ok;
}
