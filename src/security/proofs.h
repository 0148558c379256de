/* Remembers that a password matched a hash, so that Argon2id need not run again. It keeps only
 * digests under a key of its own. A new password has a new hash, so nothing is ever stale; old
 * proofs make way for new ones. Safe from any thread. */
#pragma once
#include "base/arena.h"

typedef struct Proofs Proofs;

typedef struct Proof {
    uint64_t words[2];
} Proof;

Proofs *proofs_create(Arena *arena);
/* `peer` is the address that offered the password, or empty for any. */
Proof proof_of(const Proofs *proofs, Str hash, Str password, Str peer);
bool proofs_have(Proofs *proofs, Proof proof);
void proofs_add(Proofs *proofs, Proof proof);
