#include "node/disk/watch.h"
#include "base/log.h"
#include "base/ticker.h"
#include "base/units.h"
#include "cluster/allocation/flood.h"
#include "cluster/allocation/settings.h"
#include "node/change.h"
#include "node/steward.h"
#include "shard/runtime.h"

enum { PAUSE_MILLIS = 250, RETRY_MILLIS = 2000, INDICES_PER_COMMIT = 50 };

struct DiskWatch {
    Node *node;
    DiskStage stage;
    bool is_flooded; /* From passing the flood stage until there is room again. */
    Ticker *ticker;
};

static void enter_stage(DiskWatch *watch, DiskStage stage, int64_t available, int64_t enough)
{
    watch->stage = stage;
    if (stage == DISK_FLOODED && !watch->is_flooded)
        log_warn("the disk is past its flood stage, with %s free: this node's indices refuse "
                 "writes until %s are free",
                 units_format_bytes(available).text, units_format_bytes(enough).text);
    if (stage == DISK_ROOMY && watch->is_flooded)
        log_info("the disk has room again, with %s free", units_format_bytes(available).text);
    if (stage != DISK_TIGHT)
        watch->is_flooded = stage == DISK_FLOODED;
}

static void measure(DiskWatch *watch, Arena *scratch)
{
    Node *node = watch->node;
    uint64_t total, space;
    Error ignored;
    if (!folder_space(node->data_path, &total, &space, &ignored))
        return;
    Settings settings = node_settings_now(node, scratch);
    int64_t available = (int64_t)space, flood = 0, high = 0;
    if (setting_bool(&setting_disk_threshold, &settings)) {
        flood = watermark_free_bytes(watermark_of(&setting_flood_stage, &settings), (int64_t)total);
        high =
            watermark_free_bytes(watermark_of(&setting_high_watermark, &settings), (int64_t)total);
    }
    /* Merges may go past the flood stage, as they are what frees the space of deleted documents. */
    runtime_set_disk_reserve(node->shard_runtime, (uint64_t)flood / 2);
    enter_stage(watch,
                available < flood  ? DISK_FLOODED
                : available < high ? DISK_TIGHT
                                   : DISK_ROOMY,
                available, MAX(flood, high));
}

static bool commit_blocks(Node *node, DiskStage stage, Error *err)
{
    Change change = change_begin(node);
    FloodEdits edits = flood_edits_due(change.state, str_from(node->id), stage, change.scratch);
    bool ok = true;
    for (size_t i = 0; ok && i < edits.len; i++) {
        const FloodEdit *edit = &edits.items[i];
        ok = change_put(&change, index_meta_with_settings(edit->meta, &edit->update, false, err)) &&
             ((i + 1) % INDICES_PER_COMMIT || change_commit(&change, err));
    }
    ok = ok && change_commit(&change, err);
    change_end(&change);
    return ok;
}

/* Returns how long to pause. */
static int64_t take_round(void *subject)
{
    DiskWatch *watch = subject;
    Node *node = watch->node;
    Arena *scratch = arena_create(NULL);
    measure(watch, scratch);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    bool is_due = !node->leaving && node_holds_lease(node) &&
                  flood_edits_due(state, str_from(node->id), watch->stage, scratch).len;
    arena_free(scratch);
    Error err;
    if (!is_due || commit_blocks(node, watch->stage, &err) || node->leaving)
        return PAUSE_MILLIS;
    log_warn("the blocks for a full disk stay as they are for now: %s", err.reason);
    return RETRY_MILLIS;
}

DiskWatch *disk_watch_start(Node *node)
{
    DiskWatch *watch = arena_new(node->arena, DiskWatch);
    *watch = (DiskWatch){.node = node, .stage = DISK_TIGHT};
    watch->ticker = ticker_start("disk", take_round, watch);
    return watch;
}

void disk_watch_stop(DiskWatch *watch)
{
    if (watch)
        ticker_stop(watch->ticker);
}
