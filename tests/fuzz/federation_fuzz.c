/* What one cluster reads of another's search, and the ids that list the clusters. */
#include "node/search/federation/parties.h"
#include "node/search/paging/pin_id.h"
#include <stdlib.h>

enum { MEMORY_BYTES = 64 << 20 };

static void read_id(Str message, Arena *arena)
{
    Buf id = {0};
    buf_append_str(&id, STR("ccs."));
    pin_id_append(&id, message);
    Federation first = {.arena = arena}, second = first;
    Error err;
    if (federation_read_id(&first, buf_move_to_arena(&id, arena), &err)) {
        federation_name(&first);
        if (federation_read_id(&second, first.id, &err) ? second.parties.len != first.parties.len
                                                        : err.kind != ERR_BREAKER)
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Task task;
    task_begin(&task, NULL, MEMORY_BYTES);
    Buf message = {0};
    wire_put_u64(&message, size);
    buf_append(&message, data, size);
    read_id(buf_str(&message), task.arena);

    Error err;
    WireReader in = wire_reader(buf_str(&message));
    Transfer t = transfer_begin_reading(&in, task.arena, &err);
    Mission mission = {0};
    transfer_mission(&t, &mission);
    if (transfer_ok(&t))
        transfer_wishes(&t, mission.order.scope.request, &(Wishes){0});

    in = wire_reader(buf_str(&message));
    t = transfer_begin_reading(&in, task.arena, &err);
    PartyAnswer answer = {0};
    transfer_party_answer(&t, &answer);
    if (transfer_ok(&t))
        shard_rolls_place((const ShardRoll *[]){&answer.roll, NULL, &answer.roll}, 3, task.arena);
    buf_free(&message);
    task_end(&task);
    return 0;
}
