#include "node/lifecycle/report.h"
#include "codec/transfer.h"
#include "node/node.h"

static void transfer_report(Transfer *t, LifecycleReport *report)
{
    transfer_signed(t, &report->runs.count);
    transfer_signed(t, &report->runs.last_millis);
    transfer_signed(t, &report->runs.between_starts_millis);
    size_t count = transfer_number(t, report->failures.len, SIZE_MAX);
    for (size_t i = 0; i < count && transfer_ok(t); i++) {
        StrMapEntry entry = transfer_reads(t) ? (StrMapEntry){0} : report->failures.items[i];
        transfer_str(t, &entry.key);
        transfer_error(t, transfer_object(t, (void *)&entry.value, sizeof(Error)));
        if (transfer_reads(t))
            str_map_put(t->arena, &report->failures, entry.key, entry.value);
    }
}

static bool on_report(PeerRequest *request, Error *err)
{
    LifecycleReport report = lifecycle_own_report(request->node->lifecycle, request->task->arena);
    transfer_report(&(Transfer){.out = request->out}, &report);
    return peer_check_read(&request->in, err);
}

const PeerAction lifecycle_report_action = {"lifecycle/report", on_report, 0};

bool lifecycle_report(Node *node, Arena *arena, LifecycleReport *report, Error *err)
{
    const Member *leader = members_leader(cluster_state(node->cluster, arena)->members);
    if (!leader)
        return error_set(err, ERR_NO_LEADER, "the cluster has no leader to run lifecycles");
    PeerCall call = {.node = leader->id, .action = &lifecycle_report_action};
    if (!peer_call(node, &call, arena, err))
        return false;
    Transfer in = {.in = wire_reader(call.reply), .arena = arena, .err = err};
    *report = (LifecycleReport){0};
    transfer_report(&in, report);
    return transfer_end(&in, "the state of lifecycles");
}
