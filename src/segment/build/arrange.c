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

static inline uint32_t new_doc(const Arrangement *arrangement, uint32_t doc)
{
    return arrangement->new_docs ? arrangement->new_docs[doc] : doc;
}

/* The points come in the reverse of their arrival, which is usually right already. */
static void sort_run(uint32_t *docs, uint32_t count, const int64_t *time_of)
{
    bool sorted = true;
    for (uint32_t i = 1; i < count; i++)
        sorted &= time_of[docs[i - 1]] > time_of[docs[i]];
    if (sorted)
        return;
    SortItem *items = memory_alloc(2 * (size_t)count * sizeof *items);
    for (uint32_t i = 0; i < count; i++)
        items[count - 1 - i] = (SortItem){key_to_unsigned(~time_of[docs[i]]), docs[i], 0};
    sort_items(items, items + count, count);
    for (uint32_t i = 0; i < count; i++)
        docs[i] = items[i].value;
    free(items);
}

Arrangement arrange_points(const Arrangement *runs, const uint32_t *series_of,
                           const int64_t *time_of, uint32_t doc_count, uint32_t *starts,
                           KeyRange *times)
{
    for (uint32_t doc = 0; doc < doc_count; doc++)
        starts[new_doc(runs, series_of[doc])]++;
    sum_counts(starts, runs->doc_count); /* Each is its run's end, until that is filled. */
    Arrangement result = arrangement_create(doc_count);
    for (uint32_t doc = 0; doc < doc_count; doc++)
        result.old_docs[--starts[new_doc(runs, series_of[doc])]] = doc;
    for (uint32_t run = 0; run < runs->doc_count; run++) {
        uint32_t *docs = result.old_docs + starts[run], count = starts[run + 1] - starts[run];
        sort_run(docs, count, time_of);
        times[run] = (KeyRange){time_of[docs[count - 1]], time_of[docs[0]]};
    }
    for (uint32_t at = 0; at < doc_count; at++)
        result.new_docs[result.old_docs[at]] = at;
    return result;
}

void arrangement_free(Arrangement *arrangement)
{
    free(arrangement->new_docs);
    free(arrangement->old_docs);
    arrangement->new_docs = arrangement->old_docs = NULL;
}
