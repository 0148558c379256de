#include "node/transport/actions.h"

static bool answer_ping(PeerRequest *request, Error *err)
{
    return peer_check_read(&request->in, err);
}

const PeerAction ping_action = {"ping", answer_ping, PEER_RESERVED | PEER_NO_SLOT};

static const PeerAction *const actions[] = {
    &ping_action,
};

PeerActionTable peer_action_table(void)
{
    return (PeerActionTable){actions, COUNT_OF(actions)};
}
