/* Keeps a few batches in flight, each lane on its own thread and connection. An id always takes the
 * same lane, so its last record wins. The first batch goes alone, so that the first records decide
 * the fields' types. */
#pragma once
#include "cli/command.h"
#include "cli/load/bulk.h"

typedef struct Sender Sender;

/* `arguments` name the server. */
Sender *sender_start(const Arguments *arguments, BulkTarget target, Error *err);
/* Copies the record, and may wait for a lane. False once a delivery has failed. */
bool sender_add(Sender *sender, const Record *record, Error *err);
/* Delivers what is left and frees the sender. False if any delivery failed. */
bool sender_finish(Sender *sender, Error *err);
