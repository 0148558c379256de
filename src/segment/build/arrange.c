#include "segment/build/arrange.h"
#include "base/memory.h"
#include "segment/build/sort.h"

typedef struct KeyRanks {
    const OrderKey *key;
    int64_t *ranks;
} KeyRanks;

static void take_values(void *context, const uint32_t *docs, const int64_t *keys, size_t count)
{
    const KeyRanks *target = context;
    order_rank_values(target->key, docs, keys, count, target->ranks);
}

static Arrangement arrangement_create(uint32_t doc_count)
{
    size_t size = doc_count * sizeof(uint32_t);
    return (Arrangement){doc_count, memory_alloc(size), memory_alloc(size)};
}

/* A stable sort for each key, the last one first. */
Arrangement arrange_by_order(SegmentOrder order, const FieldBuffer *const *fields,
                             uint32_t doc_count)
{
    SortItem *items = memory_alloc(2 * (size_t)doc_count * sizeof *items);
    int64_t *ranks = memory_alloc(doc_count * sizeof *ranks);
    for (uint32_t doc = 0; doc < doc_count; doc++)
        items[doc].value = doc;
    for (size_t i = order.len; i-- > 0;) {
        if (!fields[i])
            continue;
        for (uint32_t doc = 0; doc < doc_count; doc++)
            ranks[doc] = order_missing_rank(&order.items[i]);
        field_buffer_scan(fields[i], (ValueSink){take_values, &(KeyRanks){&order.items[i], ranks}});
        for (uint32_t at = 0; at < doc_count; at++)
            items[at].key = (uint64_t)ranks[items[at].value] ^ 1ULL << 63;
        sort_items(items, items + doc_count, doc_count);
    }
    free(ranks);

    Arrangement result = arrangement_create(doc_count);
    bool moved = false;
    for (uint32_t at = 0; at < doc_count; at++) {
        result.old_docs[at] = items[at].value;
        result.new_docs[items[at].value] = at;
        moved |= items[at].value != at;
    }
    free(items);
    if (!moved)
        arrangement_free(&result);
    return result;
}

Arrangement arrange_children(const Arrangement *above, const uint32_t *parents, uint32_t doc_count,
                             uint32_t *starts)
{
    const uint32_t *new_parents = above->new_docs;
    for (uint32_t doc = 0; doc < doc_count; doc++)
        starts[(new_parents ? new_parents[parents[doc]] : parents[doc]) + 1]++;
    sum_counts(starts, above->doc_count);
    if (!new_parents)
        return (Arrangement){.doc_count = doc_count};
    Arrangement result = arrangement_create(doc_count);
    for (uint32_t doc = 0, at = 0; doc < doc_count; doc++) {
        at = doc > 0 && parents[doc] == parents[doc - 1] ? at + 1
                                                         : starts[new_parents[parents[doc]]];
        result.new_docs[doc] = at;
        result.old_docs[at] = doc;
    }
    return result;
}

void arrangement_free(Arrangement *arrangement)
{
    free(arrangement->new_docs);
    free(arrangement->old_docs);
    arrangement->new_docs = arrangement->old_docs = NULL;
}
