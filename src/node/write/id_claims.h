/* Lets one bulk at a time write each id, where no one shard can see to that. */
#pragma once
#include "base/vec.h"
#include <pthread.h>

/* Hashes of ids. */
typedef VEC(int64_t) IdClaim;

/* Starts as ID_CLAIMS_INIT. */
typedef struct IdClaims {
    pthread_mutex_t lock;
    pthread_cond_t released;
    VEC(const IdClaim *) held;
} IdClaims;

#define ID_CLAIMS_INIT \
    ((IdClaims){.lock = PTHREAD_MUTEX_INITIALIZER, .released = PTHREAD_COND_INITIALIZER})

/* Waits until no other claim has any of its ids, and takes them all at once, so that bulks cannot
 * deadlock. Sorts the claim, which must not move until it is released. */
void id_claims_take(IdClaims *claims, IdClaim *claim, Arena *arena);
void id_claims_release(IdClaims *claims, const IdClaim *claim);
