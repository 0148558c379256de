/* What a connector's syncs remember of the items that left no mark in its index. Each note is one
 * document of a hidden index. */
#pragma once
#include "node/node.h"

typedef enum NoteKind { NOTE_FAILURES, NOTE_IDENTITY_FAILURES, NOTE_DROPS, NOTE_KINDS } NoteKind;

/* These are called with a CPU slot. */

/* `note` is NULL if there is none. */
bool note_read(Node *node, Str connector_id, NoteKind kind, Arena *arena, const Json **note,
               Error *err);
/* `body` is padded for json_parse_padded. An empty one deletes the note. */
bool note_write(Node *node, Str connector_id, NoteKind kind, Str body, Error *err);
/* For when the connector is deleted. Needs no slot. */
bool notes_forget(Node *node, Str connector_id, Error *err);
