#include "node/transport/actions.h"
#include "node/admin/borrowed_view.h"
#include "node/admin/quiesce.h"
#include "node/copy/messages.h"
#include "node/follow.h"
#include "node/lifecycle/report.h"
#include "node/monitor/examine.h"
#include "node/monitor/inquiry.h"
#include "node/shard_read.h"
#include "node/tasks/across.h"
#include "node/term_vectors.h"
#include "node/write/field/look.h"
#include "node/write/remote/forward.h"
#include "node/write/remote/refresh.h"

static bool answer_ping(PeerRequest *request, Error *err)
{
    return peer_check_read(&request->in, err);
}

const PeerAction ping_action = {"ping", answer_ping, PEER_RESERVED | PEER_NO_SLOT};

static const PeerAction *const actions[] = {
    &ping_action,
    &follow_action,
    &survey_action,
    &inquiry_action,
    &task_query_action,
    &copy_greet_action,
    &copy_ship_action,
    &copy_install_begin_action,
    &copy_install_piece_action,
    &copy_install_end_action,
    &write_action,
    &write_refresh_action,
    &look_action,
    &read_action,
    &term_vectors_action,
    &quiesce_action,
    &lend_view_action,
    &lifecycle_report_action,
};

PeerActionTable peer_action_table(void)
{
    return (PeerActionTable){actions, COUNT_OF(actions)};
}
