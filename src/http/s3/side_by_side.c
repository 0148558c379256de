#include "base/errand.h"
#include "http/s3/s3.h"
#include <stdatomic.h>

typedef struct Pieces {
    size_t count;
    S3Work work;
    void *context;
    Arena *arena;
    Error *err; /* Set by the first to fail. */
    _Atomic size_t next;
    _Atomic bool failed;
} Pieces;

static void take_pieces(void *context)
{
    Pieces *pieces = context;
    Arena *arena = arena_create_child(pieces->arena);
    Error err;
    for (size_t i; !pieces->failed && (i = pieces->next++) < pieces->count;)
        if (!pieces->work(pieces->context, i, arena, &err) &&
            !atomic_exchange(&pieces->failed, true))
            *pieces->err = err;
}

bool s3_side_by_side(size_t count, S3Work work, void *context, Arena *arena, Error *err)
{
    Pieces pieces = {count, work, context, arena, .err = err};
    Errands errands = ERRANDS_INIT;
    for (size_t i = 1; i < MIN(count, (size_t)S3_PARALLEL_CALLS); i++)
        errand_start(&errands, take_pieces, &pieces);
    take_pieces(&pieces);
    errands_await(&errands);
    return !pieces.failed;
}
