#include "cluster/store/etcd/guards.h"
#include "cluster/store/etcd/contents.h"
#include <stdlib.h>

enum { RANGE_COUNT_MAX = 16 };

/* Covers the sorted guards. */
static void add_ranges(const StoreGuard *guards, size_t count, Arena *arena, GuardPlan *plan)
{
    size_t share = (count + RANGE_COUNT_MAX - 1) / RANGE_COUNT_MAX;
    for (size_t i = 0; i < count; i += share) {
        Str end = guards[MIN(i + share, count) - 1].key;
        end.len++; /* With its terminator, it is the next key there can be. */
        vec_push(arena, &plan->comparisons, (Comparison){{guards[i].key, end}, "LESS", 0});
    }
}

/* Finds the EtcdRecord of each key in the ranges, and makes them hold while none is written. */
static bool read_ranges(EtcdLink *link, GuardPlan *plan, int64_t deadline, Arena *arena,
                        StrMap *found, Error *err)
{
    EtcdRequest request = request_begin(link->prefix, arena);
    json_put_array(&request.out, "success");
    VEC_FOR_EACH(range, &plan->comparisons)
        request_get(&request, range->keys, RANGE_KEYS);
    json_end_array(&request.out);
    const Json *reply = link_call(
        link, &(EtcdCall){"kv/txn", request_end(&request), .deadline = deadline}, arena, err);
    if (!reply)
        return false;
    EtcdRecords records = {0};
    for (size_t i = 0; i < plan->comparisons.len; i++) {
        plan->comparisons.items[i].revision = etcd_revision(reply) + 1;
        if (!etcd_read_range(etcd_response(reply, i, "response_range"), link->prefix, arena,
                             &records, err))
            return false;
    }
    VEC_FOR_EACH(record, &records)
        str_map_put(arena, found, record->key, record);
    /* A range does not show that one of its keys has gone. */
    vec_push(arena, &plan->comparisons,
             (Comparison){one_key(REMOVAL_KEY), "LESS", etcd_revision(reply) + 1});
    return true;
}

bool guards_plan(EtcdLink *link, const StoreCommit *commit, int64_t deadline, Arena *arena,
                 GuardPlan *plan, Error *err)
{
    size_t count = commit->guards.len;
    *plan = (GuardPlan){.is_strict = count > REQUEST_GUARDS_MAX};
    StoreGuard *guards = arena_array(arena, StoreGuard, count);
    for (size_t i = 0; i < count; i++) {
        guards[i] = commit->guards.items[i];
        guards[i].key = arena_format(arena, "%s%.*s", KEYS_FOLDER.ptr, STR_ARG(guards[i].key));
    }
    StrMap found = {0};
    if (plan->is_strict) {
        qsort(guards, count, sizeof *guards, str_compare_indirect);
        add_ranges(guards, count, arena, plan);
        if (!read_ranges(link, plan, deadline, arena, &found, err))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        const EtcdRecord *record = str_map_get(&found, guards[i].key);
        plan->has_failed |=
            plan->is_strict && (record ? record->revision : 0) != guards[i].revision;
        /* A leased key can go without any commit. */
        if (!plan->is_strict || (record && record->is_leased))
            vec_push(arena, &plan->comparisons,
                     (Comparison){one_key(guards[i].key), "EQUAL", guards[i].revision});
    }
    return plan->comparisons.len <= REQUEST_GUARDS_MAX ||
           error_set(err, ERR_TOO_LARGE, "the change depends on too many leased keys for etcd");
}
