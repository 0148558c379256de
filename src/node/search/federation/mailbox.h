/* How the caller of a stream tells its handler something more: by a second call, which any node of
 * the handler's cluster passes on. The handler so keeps its views and its place between the steps
 * of a search, and lets go of them the moment that its caller hangs up. */
#pragma once
#include "node/search/federation/messages.h"
#include "node/transport/transport.h"

typedef struct Mailbox Mailbox;

/* Open until the task's arena is freed. */
Mailbox *mailbox_open(Node *node, Task *task, MailAddress *address, Error *err);
/* Waits, without a CPU slot, for the next letter. It lasts as long as the mailbox. */
bool mailbox_read(Mailbox *mailbox, WireReader *letter, Error *err);

/* The opening of a call to mail_action. The letter follows. */
void mail_put_address(Buf *out, MailAddress address);

extern const PeerAction mail_action;
