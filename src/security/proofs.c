#include "security/proofs.h"
#include "base/random.h"
#include <pthread.h>
#include <sodium.h>

enum { BUCKET_COUNT = 4096, BUCKET_LEN = 8 };

struct Proofs {
    pthread_mutex_t lock;
    uint8_t key[crypto_generichash_KEYBYTES];
    Proof buckets[BUCKET_COUNT][BUCKET_LEN]; /* The latest used comes first. */
};

Proofs *proofs_create(Arena *arena)
{
    Proofs *proofs = arena_new(arena, Proofs);
    pthread_mutex_init(&proofs->lock, NULL);
    random_bytes(proofs->key, sizeof proofs->key);
    return proofs;
}

Proof proof_of(const Proofs *proofs, Str hash, Str password, Str peer)
{
    const Str parts[] = {hash, password, peer};
    crypto_generichash_state state;
    Proof proof;
    crypto_generichash_init(&state, proofs->key, sizeof proofs->key, sizeof proof);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        crypto_generichash_update(&state, (const uint8_t *)&parts[i].len, sizeof parts[i].len);
        crypto_generichash_update(&state, (const uint8_t *)parts[i].ptr, parts[i].len);
    }
    crypto_generichash_final(&state, (uint8_t *)&proof, sizeof proof);
    return proof;
}

static bool bring_forward(Proofs *proofs, Proof proof, bool adds)
{
    Proof *bucket = proofs->buckets[proof.words[0] % BUCKET_COUNT];
    pthread_mutex_lock(&proofs->lock);
    size_t at = 0;
    while (at < BUCKET_LEN && memcmp(&bucket[at], &proof, sizeof proof) != 0)
        at++;
    if (at < BUCKET_LEN || adds) {
        memmove(bucket + 1, bucket, MIN(at, (size_t)BUCKET_LEN - 1) * sizeof proof);
        bucket[0] = proof;
    }
    pthread_mutex_unlock(&proofs->lock);
    return at < BUCKET_LEN;
}

bool proofs_have(Proofs *proofs, Proof proof)
{
    return bring_forward(proofs, proof, false);
}

void proofs_add(Proofs *proofs, Proof proof)
{
    bring_forward(proofs, proof, true);
}
