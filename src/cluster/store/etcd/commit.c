/* A commit is this transaction:
 *
 *   if the epoch is ours, etcd has the last commit we saw, and the lane's receipt is unchanged
 *       if the guards hold   make the changes, and write the receipt "TOKEN made"
 *       else                 write the receipt "TOKEN refused"
 *   else read the receipt
 *
 * So however often it is delivered it counts once, and a later delivery learns what became of the
 * first. And as even a conflict writes a key, every watcher reaches the revision it reports. */
#include "base/wait.h"
#include "cluster/store/etcd/guards.h"
#include "cluster/store/etcd/internal.h"
#include "cluster/store/etcd/protocol/value.h"

enum { COMMIT_MILLIS = 4000, MIRROR_MILLIS = 5000, STRICT_ROUNDS_MAX = 8 };

typedef struct Committing {
    EtcdStore *store;
    const StoreCommit *commit;
    Arena *arena;
    Lane *lane;
    int64_t deadline, lease;
    Witness witness;
    bool removes, needs_lease;
    Str made, refused; /* The two receipts. */
} Committing;

/* With the lock held. */
static bool check_membership(const EtcdStore *store, Error *err)
{
    if (store->has_halted)
        return error_set(err, ERR_NO_LEADER, "%s", store->halt.reason);
    return !store->has_left || error_set(err, ERR_NO_LEADER, "this node is stopping");
}

static bool take_lane(Committing *work, Error *err)
{
    EtcdStore *store = work->store;
    int64_t start = clock_millis();
    pthread_mutex_lock(&store->lock);
    while (check_membership(store, err)) {
        bool lacks_lease = work->needs_lease && !store->lease.id;
        /* A queue that moves is no outage. */
        work->deadline = MAX(start, lacks_lease ? 0 : store->last_commit_millis) + COMMIT_MILLIS;
        if (clock_millis() >= work->deadline) {
            error_set(err, ERR_NO_LEADER, "etcd is not available");
            break;
        }
        for (size_t i = 0; i < LANE_COUNT && !work->lane && !lacks_lease; i++)
            if (!store->lanes[i].is_busy)
                work->lane = &store->lanes[i];
        if (work->lane) {
            work->lane->is_busy = true;
            work->lease = store->lease.id;
            work->witness = store->witness;
            break;
        }
        timed_condition_wait(&store->changed, &store->lock, work->deadline);
    }
    pthread_mutex_unlock(&store->lock);
    return work->lane != NULL;
}

static void write_guarded(const Committing *work, const GuardPlan *plan, EtcdRequest *request)
{
    const StoreEntries *entries = &work->commit->entries;
    JsonWriter *out = &request->out;
    request_begin_nested(request);
    json_put_array(out, "compare");
    VEC_FOR_EACH(comparison, &plan->comparisons)
        request_if_revision(request, comparison->keys, comparison->relation, comparison->revision);
    json_end_array(out);
    json_put_array(out, "success");
    request_put(request, work->lane->receipt_key, work->made);
    if (work->removes)
        request_put(request, REMOVAL_KEY, STR(""));
    request_changes(request, KEYS_FOLDER, entries->items, entries->len, work->lease);
    json_end_array(out);
    json_put_array(out, "failure");
    request_put(request, work->lane->receipt_key, work->refused);
    json_end_array(out);
    request_end_nested(request);
}

static Str write_transaction(const Committing *work, const GuardPlan *plan)
{
    const Lane *lane = work->lane;
    EtcdRequest request = request_begin(lane->link.prefix, work->arena);
    json_put_array(&request.out, "compare");
    request_if_value(&request, EPOCH_KEY, work->store->epoch_value);
    if (work->witness.revision)
        request_if_revision(&request, one_key(str_from(work->witness.key)), "GREATER",
                            work->witness.revision - 1);
    request_if_revision(&request, one_key(lane->receipt_key), "EQUAL", lane->receipt_revision);
    json_end_array(&request.out);
    json_put_array(&request.out, "success");
    if (plan->has_failed)
        request_put(&request, lane->receipt_key, work->refused);
    else
        write_guarded(work, plan, &request);
    /* etcd's check of its quota overlooks what nested transactions write. */
    request_put(&request, QUOTA_KEY, STR(""));
    json_end_array(&request.out);
    json_put_array(&request.out, "failure");
    request_get(&request, one_key(lane->receipt_key), RANGE_VALUES);
    json_end_array(&request.out);
    return request_end(&request);
}

/* Succeeds once the outcome is known. Its revision is then that of the lane's receipt. */
static bool decide(Committing *work, const GuardPlan *plan, bool *is_made, Error *err)
{
    Lane *lane = work->lane;
    for (;;) {
        EtcdCall call = {"kv/txn", write_transaction(work, plan), .deadline = work->deadline};
        const Json *reply = link_call(&lane->link, &call, work->arena, err);
        if (!reply)
            return false;
        if (json_get_flag(reply, "succeeded")) {
            lane->receipt_revision = etcd_revision(reply);
            *is_made = json_get_flag(etcd_response(reply, 0, "response_txn"), "succeeded");
            return true;
        }
        EtcdRecords found = {0};
        if (!etcd_read_range(etcd_response(reply, 0, "response_range"), lane->link.prefix,
                             work->arena, &found, err))
            return false;
        EtcdRecord receipt = found.len ? found.items[0] : (EtcdRecord){0};
        if (receipt.revision == lane->receipt_revision)
            return error_set(err, ERR_NO_LEADER, "etcd no longer holds this node's cluster");
        lane->receipt_revision = receipt.revision;
        *is_made = str_equals(receipt.value, work->made);
        if (*is_made || str_equals(receipt.value, work->refused))
            return true;
        /* It is an earlier commit's, which has made every delivery so far void. */
    }
}

/* Another member may have a higher limit, so only a receipt proves that no delivery will count. */
static bool settle_too_large(Committing *work, bool *is_made, Error *err)
{
    Error refusal = *err;
    work->deadline = clock_millis() + COMMIT_MILLIS;
    if (!decide(work, &(GuardPlan){.has_failed = true}, is_made, err))
        return false;
    if (*is_made)
        return true;
    *err = refusal;
    return error_wrap(err, ERR_TOO_LARGE,
                      "the change to the cluster's metadata is too large for etcd, even "
                      "compressed: make it in parts, or raise etcd's --max-request-bytes");
}

static bool run(Committing *work, bool *is_made, Error *err)
{
    for (int round = 1;; round++) {
        char token[UUID_LEN + 1];
        random_uuid(token);
        work->made = arena_format(work->arena, "%s made", token);
        work->refused = arena_format(work->arena, "%s refused", token);
        GuardPlan plan;
        if (!guards_plan(&work->lane->link, work->commit, work->deadline, work->arena, &plan, err))
            return false;
        if (!decide(work, &plan, is_made, err))
            return err->kind == ERR_TOO_LARGE && settle_too_large(work, is_made, err);
        if (*is_made || !plan.is_strict || plan.has_failed || round == STRICT_ROUNDS_MAX)
            return true;
    }
}

/* Nothing may depend on a commit that no disk would give back if etcd were lost. */
static bool await_mirror(EtcdStore *store, int64_t revision, Error *err)
{
    int64_t until = clock_millis() + MIRROR_MILLIS;
    bool ok = true;
    pthread_mutex_lock(&store->lock);
    while (ok && store->mirrored && store->mirrored < revision) {
        ok = check_membership(store, err) &&
             (clock_millis() < until ||
              error_set(err, ERR_NO_LEADER, "this node has lost track of etcd"));
        if (ok)
            timed_condition_wait(&store->changed, &store->lock, until);
    }
    pthread_mutex_unlock(&store->lock);
    return ok;
}

bool etcd_commit(Store *base, const StoreCommit *commit, int64_t *revision, Error *err)
{
    EtcdStore *store = (EtcdStore *)base;
    Committing work = {.store = store, .commit = commit};
    VEC_FOR_EACH(entry, &commit->entries) {
        work.removes |= !entry->value.ptr;
        work.needs_lease |= entry->value.ptr && entry->leased;
        if (entry->value.len > ETCD_VALUE_MAX)
            return error_set(err, ERR_TOO_LARGE, "metadata [%.*s] is too large for etcd",
                             STR_ARG(entry->key));
    }
    if (!take_lane(&work, err))
        return false;
    work.arena = arena_create(NULL);
    bool is_made = false, is_known = run(&work, &is_made, err);
    arena_free(work.arena);
    /* Whatever one member has said, a delivery to another may count. */
    if (!is_known && err->kind != ERR_TOO_LARGE)
        err->kind = ERR_NO_LEADER;

    pthread_mutex_lock(&store->lock);
    if (is_known) {
        *revision = work.lane->receipt_revision;
        store->last_commit_millis = clock_millis();
    }
    work.lane->is_busy = false;
    pthread_cond_broadcast(&store->changed);
    pthread_mutex_unlock(&store->lock);
    if (is_known && !is_made)
        return error_set(err, ERR_VERSION_CONFLICT, "the metadata was changed meanwhile");
    return is_known && await_mirror(store, *revision, err);
}
