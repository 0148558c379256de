#include "node/write/id_claims.h"
#include "base/cpu.h"
#include "codec/sort.h"
#include <stdlib.h>

static bool overlap(const IdClaim *a, const IdClaim *b)
{
    for (size_t i = 0, j = 0; i < a->len && j < b->len;) {
        if (a->items[i] == b->items[j])
            return true;
        if (a->items[i] < b->items[j])
            i++;
        else
            j++;
    }
    return false;
}

static bool is_free(const IdClaims *claims, const IdClaim *claim)
{
    VEC_FOR_EACH(held, &claims->held) {
        if (overlap(*held, claim))
            return false;
    }
    return true;
}

void id_claims_take(IdClaims *claims, IdClaim *claim, Arena *arena)
{
    if (claim->len == 0)
        return;
    sort_keys(claim->items, claim->len, 0, arena_array(arena, int64_t, claim->len));
    bool held = cpu_pause();
    pthread_mutex_lock(&claims->lock);
    while (!is_free(claims, claim))
        pthread_cond_wait(&claims->released, &claims->lock);
    vec_push(NULL, &claims->held, claim);
    pthread_mutex_unlock(&claims->lock);
    cpu_resume(held);
}

void id_claims_release(IdClaims *claims, const IdClaim *claim)
{
    if (claim->len == 0)
        return;
    pthread_mutex_lock(&claims->lock);
    size_t at = 0;
    while (claims->held.items[at] != claim)
        at++;
    claims->held.items[at] = claims->held.items[--claims->held.len];
    if (claims->held.len == 0) {
        free(claims->held.items);
        memset(&claims->held, 0, sizeof claims->held);
    }
    pthread_cond_broadcast(&claims->released);
    pthread_mutex_unlock(&claims->lock);
}
