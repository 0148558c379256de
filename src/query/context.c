#include "query/context.h"

void context_fail(const ShardContext *shard, const Error *err)
{
    ShardFault *fault = (ShardFault *)&context_root(shard)->fault;
    if (atomic_exchange(&fault->claimed, true))
        return;
    Arena *arena = arena_create_child(shard->arena);
    atomic_store(&fault->error, arena_copy(arena, err, sizeof *err));
}

bool context_check(const ShardContext *shard, Error *err)
{
    const Error *fault = atomic_load(&context_root(shard)->fault.error);
    if (fault)
        *err = *fault;
    return !fault && task_check(shard->task, err);
}

bool error_expensive(Error *err, const char *kind)
{
    return error_set(
        err, ERR_ILLEGAL_ARGUMENT,
        "[%s] queries cannot be executed when 'search.allow_expensive_queries' is set to false.",
        kind);
}
