/* Words to close a pin that did not reach their peer. They are repeated until they do, since the
 * pins of jobs are kept for hours, and keep merged segments on the peer's disk. */
#pragma once
#include "node/transport/transport.h"

typedef struct Reminders Reminders;

/* It goes with the node's arena. */
Reminders *reminders_create(Node *node);
/* Copies the call, which is made again as this thread's caller. */
void reminders_add(Reminders *reminders, const PeerCall *call);
/* Once the node is stopping, and nothing adds more. */
void reminders_stop(Reminders *reminders);
