/* Taking, cloning, deleting and restoring snapshots. */
#include "base/clock.h"
#include "cluster/names.h"
#include "node/backup/catalog.h"
#include "node/backup/restore/restore.h"
#include "node/backup/take.h"
#include "rest/snapshots/common.h"
#include "json/compose.h"

/* `task` is empty for a snapshot, whose outcome the repository keeps. */
static bool accept(RestCall *call, Str task)
{
    json_begin_object(&call->out);
    json_put_bool(&call->out, "accepted", true);
    if (task.len)
        json_put_string(&call->out, "task", task);
    json_end_object(&call->out);
    return true;
}

static bool read_request(RestCall *call, bool restores, BackupRequest *request, bool *waits,
                         Error *err)
{
    const Json *body = rest_body(call, err);
    return body && rest_param_bool(call, "wait_for_completion", waits, err) &&
           backup_request_read(body, restores, call->arena, request, err);
}

WAITING_HANDLER(create_snapshot)
{
    Str repository = rest_param(call, "repository"), name = rest_param(call, "snapshot");
    BackupRequest request;
    bool waits = false;
    if (str_is(name, "_analyze"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] is not supported", STR_ARG(name));
    if (!read_request(call, false, &request, &waits, err) ||
        !name_expand_dates(&name, clock_epoch_millis(), call->arena, err))
        return false;
    Taking *taking = backup_begin(call->node, repository, name, &request, STR_NONE, err);
    Backup summary;
    if (taking && !waits) {
        backup_finish_in_background(taking);
        return accept(call, STR_NONE);
    }
    if (!taking || !backup_finish(taking, call->arena, &summary, err))
        return false;
    json_begin_object(&call->out);
    json_key(&call->out, "snapshot");
    rest_write_backup(call, (FoundBackup){repository, &summary},
                      (BackupDetail){.verbose = true, .index_names = true, .repository = true});
    json_end_object(&call->out);
    return true;
}

WAITING_HANDLER(clone_snapshot)
{
    const Json *body = rest_body(call, err);
    Str name = rest_param(call, "target");
    BackupRequest request;
    if (!body)
        return false;
    if (body->len != 1 || !json_get(body, "indices"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a clone takes [indices], and nothing else");
    if (!backup_request_read(body, false, call->arena, &request, err) ||
        !name_expand_dates(&name, clock_epoch_millis(), call->arena, err))
        return false;
    Taking *taking = backup_begin_clone(call->node, rest_param(call, "repository"), name,
                                        rest_param(call, "snapshot"), request.indices, err);
    return taking && backup_finish(taking, call->arena, &(Backup){0}, err) &&
           rest_acknowledge(call);
}

WAITING_HANDLER(delete_snapshots)
{
    bool waits = true;
    return rest_param_bool(call, "wait_for_completion", &waits, err) &&
           backups_delete(call->node, rest_param(call, "repository"),
                          rest_param_list(call, "snapshot"), waits, err) &&
           rest_acknowledge(call);
}

WAITING_HANDLER(restore_snapshot)
{
    Str name = rest_param(call, "snapshot");
    BackupRequest request;
    bool waits = false;
    if (!read_request(call, true, &request, &waits, err))
        return false;
    Restoring *restoring =
        restore_begin(call->node, rest_param(call, "repository"), name, &request, err);
    if (restoring && !waits)
        return accept(call, restore_finish_in_background(restoring, call->arena));
    return restoring && restore_finish(restoring, &call->out, err);
}

#define PARAMS "wait_for_completion master_timeout"

ROUTE_LIST(snapshot_routes,
           {HTTP_PUT | HTTP_POST, "/_snapshot/{repository}/{snapshot}", create_snapshot,
            BODY_OPTIONAL, PARAMS, NEED_CREATE_SNAPSHOTS},
           {HTTP_PUT, "/_snapshot/{repository}/{snapshot}/_clone/{target}", clone_snapshot,
            BODY_REQUIRED, REST_TIMEOUT_PARAMS, NEED_MANAGE},
           {HTTP_DELETE, "/_snapshot/{repository}/{snapshot}", delete_snapshots, BODY_NONE, PARAMS,
            NEED_MANAGE},
           {HTTP_POST, "/_snapshot/{repository}/{snapshot}/_restore", restore_snapshot,
            BODY_OPTIONAL, PARAMS, NEED_MANAGE});
