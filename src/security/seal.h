/* Secrets at rest: encrypted and authenticated with a key that the metadata store never sees.
 *
 *   sealed text = base64(u8 format, key id[8], nonce[24], XSalsa20-Poly1305 box)
 *   key file    = u8 format, key[32]*, u64 XXH3 of all before. The first key seals
 *
 * A ring seals with the key that it derives from the cluster's secret, if it has one, and otherwise
 * with a key from its file. It opens with any of them, so what a node sealed while it was alone
 * stays readable in a cluster. Safe from any thread. */
#pragma once
#include "base/arena.h"

typedef struct KeyRing KeyRing;

/* Lives in `arena`. The file is in `folder`, and both are made when a key is first needed.
 * `shared_secret` may be empty. NULL on failure. */
KeyRing *key_ring_open(const char *folder, Str shared_secret, Arena *arena, Error *err);
/* The keys of the file, for another node's key_ring_import. Empty if there are none. */
Str key_ring_export(KeyRing *ring, Arena *arena);
/* Durably adds those that it lacks. */
bool key_ring_import(KeyRing *ring, Str keys, Error *err);

/* `purpose` says whose secret it is. A text opens only for the purpose that it was sealed for. */
bool seal(KeyRing *ring, Str purpose, Str secret, Arena *arena, Str *sealed, Error *err);
/* Fails with ERR_NOT_FOUND if the ring lacks the key, and otherwise with ERR_CORRUPT or
 * ERR_NEWER_FORMAT. The secret is terminated, and wiped when `arena` goes. */
bool unseal(KeyRing *ring, Str purpose, Str sealed, Arena *arena, Str *secret, Error *err);
