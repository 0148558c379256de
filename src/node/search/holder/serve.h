/* A peer's side of each step: it reads the call into a local holder, and sends what that finds. */
#pragma once
#include "node/transport/transport.h"

extern const PeerAction search_survey_action, search_rank_action, search_groups_action,
    search_fetch_action;
/* On views that the peer has pinned. That work is under way, and no other copy could take it. */
extern const PeerAction search_rank_held_action;
