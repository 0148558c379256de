#include "agg/wire.h"
#include "mapping/format_wire.h"

void agg_transfer_list(Transfer *t, AggList list, void ***results)
{
    if (list.len == 0)
        return;
    void **items = transfer_object(t, (void *)results, list.len * sizeof *items);
    for (size_t i = 0; i < list.len; i++) {
        if (transfer_presence(t, items && items[i]))
            list.items[i]->type->transfer(list.items[i], &items[i], t);
    }
}

static void transfer_shape(Transfer *t, AggShape *shape)
{
    transfer_up_to(t, &shape->knowledge, SHAPE_MAPPED);
    transfer_position(t, &shape->shard);
    transfer_value_format(t, &shape->format);
    transfer_length(t, (void *)&shape->limits, &shape->limit_count, sizeof(double), SIZE_MAX);
    transfer_bytes(t, (void *)shape->limits, shape->limit_count * sizeof(double));
    transfer_require(t, shape->limit_count % 2 == 0);
}

void agg_partial_transfer(Transfer *t, const Aggs *aggs, AggPartial **partial, bool total_as_int)
{
    AggPartial *own = transfer_object(t, (void *)partial, sizeof *own);
    transfer_object(t, (void *)&own->shapes, aggs->all.len * sizeof(AggShape));
    for (size_t id = 0; id < aggs->all.len; id++)
        transfer_shape(t, &own->shapes[id]);
    AggTransfer transfer = {*t, total_as_int, arena_array(t->arena, void *, aggs->all.len)};
    agg_transfer_list(&transfer.base, aggs->top, &own->results);
    *t = transfer.base;
}
