/* Applies a run of operations that already have their stamps: those of a primary, or of the shard's
 * own log. Its batches are parsed and buffered side by side, and take effect in turn. */
#include "base/cpu.h"
#include "shard/reparse.h"
#include "shard/state.h"
#include <inttypes.h>

typedef struct Run {
    Shard *shard;
    const Mapping *mapping;
    WriteOrigin origin;
    VEC(Operation) operations;
    VEC(size_t) batch_ends;
    Turns turns;
} Run;

static bool check_operation(const Operation *operation, int64_t seq_no, int64_t least_term,
                            Error *err)
{
    if (operation->seq_no != seq_no)
        return error_set(err, ERR_CORRUPT, "the log lacks operation [%" PRId64 "]", seq_no);
    const Document *document = &operation->document;
    return (operation->stamp.primary_term >= MAX(least_term, 1) && operation->stamp.seq_no >= 0 &&
            operation->stamp.seq_no <= seq_no && document->id.len > 0 &&
            MAX(document->id.len, document->routing.len) <= TERM_MAX_BYTES) ||
           error_set(err, ERR_CORRUPT, "operation [%" PRId64 "] of the log is not valid", seq_no);
}

static bool cut_into_batches(Run *run, Str bytes, Arena *arena, Error *err)
{
    History history;
    int64_t seq_no = shard_position(run->shard, &history), term = history_last_term(&history);
    WriteBatch *batch = arena_alloc_raw(arena, sizeof *batch);
    write_batch_clear(batch);
    for (WireReader in = wire_reader(bytes); in.at < in.end;) {
        Operation operation;
        if (!operation_decode(wire_get_str(&in), &operation, err) ||
            !check_operation(&operation, ++seq_no, term, err))
            return false;
        term = operation.stamp.primary_term;
        if (write_batch_is_full(batch) || write_batch_has(batch, operation.document.id)) {
            vec_push(arena, &run->batch_ends, run->operations.len);
            write_batch_clear(batch);
        }
        write_batch_add(batch, &operation, (Condition){0});
        vec_push(arena, &run->operations, operation);
    }
    if (batch->len)
        vec_push(arena, &run->batch_ends, run->operations.len);
    return true;
}

static bool apply_piece(void *context, size_t number, Error *err)
{
    Run *run = context;
    Arena *arena = arena_create(NULL);
    WriteBatch *batch = arena_alloc_raw(arena, sizeof *batch);
    batch->len = batch->source_bytes = 0;
    for (size_t i = number ? run->batch_ends.items[number - 1] : 0;
         i < run->batch_ends.items[number]; i++) {
        Write *write = &batch->items[batch->len++];
        *write = (Write){.operation = run->operations.items[i]};
        if (write->operation.kind != OPERATION_DELETE)
            document_reparse(run->mapping, arena, &write->operation.document);
        batch->source_bytes += write->operation.document.source.len;
    }
    bool ok = shard_write_in_turn(run->shard, batch, run->origin, &run->turns, number, err);
    arena_free(arena);
    cpu_yield();
    return ok;
}

bool shard_apply_run(Shard *shard, const Mapping *mapping, Str bytes, WriteOrigin origin,
                     Error *err)
{
    Arena *arena = arena_create(NULL);
    Run run = {.shard = shard, .mapping = mapping, .origin = origin};
    bool ok = cut_into_batches(&run, bytes, arena, err) &&
              cpu_parallel(run.batch_ends.len, apply_piece, &run, err);
    arena_free(arena);
    return ok;
}
