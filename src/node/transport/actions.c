#include "node/transport/actions.h"
#include "node/admin/borrowed_view.h"
#include "node/admin/quiesce.h"
#include "node/admin/sealing.h"
#include "node/async/access.h"
#include "node/backup/repositories.h"
#include "node/backup/restore/staging.h"
#include "node/backup/upload.h"
#include "node/copy/messages.h"
#include "node/field_caps/field_caps.h"
#include "node/follow.h"
#include "node/ledger/page.h"
#include "node/lifecycle/report.h"
#include "node/monitor/examine.h"
#include "node/monitor/inquiry.h"
#include "node/read/shard_read.h"
#include "node/read/term_vectors.h"
#include "node/remote/keeper.h"
#include "node/resolution.h"
#include "node/search/federation/lookups.h"
#include "node/search/federation/mailbox.h"
#include "node/search/federation/pins.h"
#include "node/search/federation/serve.h"
#include "node/search/holder/serve.h"
#include "node/search/inspect.h"
#include "node/search/paging/bookmark.h"
#include "node/search/paging/closing.h"
#include "node/search/paging/pinning.h"
#include "node/tasks/across.h"
#include "node/write/field/look.h"
#include "node/write/remote/forward.h"
#include "node/write/remote/refresh.h"

static bool answer_ping(PeerRequest *request, Error *err)
{
    return peer_check_read(&request->in, err);
}

const PeerAction ping_action = {"ping", answer_ping,
                                PEER_RESERVED | PEER_NO_SLOT | PEER_FOR_REMOTES};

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
    &take_keys_action,
    &lend_view_action,
    &backup_verify_action,
    &backup_upload_action,
    &backup_report_action,
    &backup_fill_action,
    &backup_keep_action,
    &ledger_action,
    &lifecycle_report_action,
    &search_survey_action,
    &search_rank_action,
    &search_groups_action,
    &search_fetch_action,
    &pin_take_action,
    &pin_close_action,
    &bookmark_load_action,
    &bookmark_store_action,
    &federated_search_action,
    &federated_pin_action,
    &federated_close_action,
    &federated_lookup_action,
    &mail_action,
    &explain_action,
    &validate_action,
    &field_caps_action,
    &async_access_action,
    &remote_greet_action,
    &resolve_index_action,
    &resolve_cluster_action,
    &cluster_field_caps_action,
    &search_rank_held_action,
};

PeerActionTable peer_action_table(void)
{
    return (PeerActionTable){actions, COUNT_OF(actions)};
}
