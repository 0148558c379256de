#include "node/backup/catalog.h"
#include "base/log.h"
#include "cluster/names.h"
#include "node/backup/repository/records.h"
#include "node/backup/request.h"
#include "node/backup/run.h"
#include "node/backup/sweep.h"
#include "node/change.h"
#include <stdlib.h>

typedef struct Selection {
    Str repository;
    StrList patterns;
    Arena *arena;
    StrMap exact; /* The names among the patterns; the value is set for those that were met. */
} Selection;

static bool is_exact(Str pattern)
{
    return pattern_is_name(pattern) && !str_is(pattern, BACKUPS_UNDER_WAY);
}

static bool selects(Selection *selection, Str name, Str id, bool is_running)
{
    bool is_named = false;
    VEC_FOR_EACH(pattern, &selection->patterns) {
        is_named |= str_equals(*pattern, id) || (is_running && str_is(*pattern, BACKUPS_UNDER_WAY));
        if (str_equals(*pattern, id) || str_equals(*pattern, name))
            str_map_put(selection->arena, &selection->exact, *pattern, selection);
    }
    return is_named || names_select(selection->patterns, name);
}

static bool check_all_met(const Selection *selection, Error *err)
{
    VEC_FOR_EACH(pattern, &selection->patterns)
        if (is_exact(*pattern) && !str_map_get(&selection->exact, *pattern))
            return error_backup_missing(err, selection->repository, *pattern);
    return true;
}

static bool select_stored(const Repository *repository, Selection *selection, Records *chosen,
                          Error *err)
{
    Records records;
    if (!records_list(repository, selection->arena, &records, err))
        return false;
    VEC_FOR_EACH(record, &records)
        if (record->kind == RECORD_SUMMARY && selects(selection, record->name, record->run, false))
            vec_push(selection->arena, chosen, *record);
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    const Backup *first = a, *second = b;
    int order = COMPARE(first->start_millis, second->start_millis);
    return order ? order : str_compare(first->name, second->name);
}

/* Runs are asked first, since one that ends meanwhile has written its summary. */
bool backups_list(Node *node, Str name, StrList patterns, Task *task, BackupList *backups,
                  Error *err)
{
    Arena *arena = task->arena;
    Selection selection = {name, patterns, .arena = arena};
    BackupList running = {0};
    StrMap running_ids = {0};
    Records records = {0}, finished = {0};
    Repository repository;
    *backups = (BackupList){0};
    runs_report(node, name, task, &running);
    VEC_FOR_EACH(backup, &running) {
        str_map_put(arena, &running_ids, backup->uuid, backup);
        if (selects(&selection, backup->name, backup->uuid, true))
            vec_push(arena, backups, *backup);
    }
    bool wants_stored = patterns.len != 1 || !str_is(patterns.items[0], BACKUPS_UNDER_WAY);
    if (wants_stored && !(repository_open(&repository, node, name, task, err) &&
                          select_stored(&repository, &selection, &records, err)))
        return false;
    VEC_FOR_EACH(record, &records)
        if (!str_map_get(&running_ids, record->run))
            vec_push(arena, &finished, *record);
    if (finished.len && !records_read_summaries(&repository, finished, arena, backups, err))
        return false;
    if (backups->len)
        qsort(backups->items, backups->len, sizeof(Backup), compare_starts);
    return true;
}

static bool check_not_restored(const RunEntries *runs, const Record *record, Error *err)
{
    VEC_FOR_EACH(run, runs)
        if (run->restores && record_is_called(record, run->snapshot))
            return error_set(err, ERR_CONCURRENT_SNAPSHOT,
                             "[%.*s:%.*s] cannot delete snapshot during a restore in progress",
                             STR_ARG(run->repository), STR_ARG(record->name));
    return true;
}

/* A run that has lost its entry writes no summary, or takes it back. */
static bool stop_runs(Node *node, RunEntries runs, Error *err)
{
    if (runs.len == 0)
        return true;
    MetadataEdits edits = {0};
    Change change = change_begin(node);
    VEC_FOR_EACH(run, &runs)
        vec_push(change.scratch, &edits.definitions,
                 (DefinitionEdit){DEFINITION_SNAPSHOT_RUN, run->id, STR_NONE});
    bool ok = cluster_commit_edits(node->cluster, &edits, err);
    change_end(&change);
    return ok;
}

static bool remove_summaries(Run *own, StrList patterns, Error *err)
{
    const Repository *repository = &own->repository;
    Arena *arena = own->task.arena;
    Selection selection = {repository->name, patterns, .arena = arena};
    RunEntries runs = runs_on(cluster_state(own->node->cluster, arena), repository->name, arena);
    RunEntries stopped = {0};
    Records records = {0};
    VEC_FOR_EACH(run, &runs)
        if (!run->restores && selects(&selection, run->snapshot, run->id, true)) {
            vec_push(arena, &stopped, *run);
            vec_push(arena, &records, (Record){RECORD_SUMMARY, run->id, run->snapshot});
        }
    if (!repository_check_writable(repository, err) ||
        !select_stored(repository, &selection, &records, err) || !check_all_met(&selection, err))
        return false;
    VEC_FOR_EACH(record, &records)
        if (!check_not_restored(&runs, record, err))
            return false;
    if (!stop_runs(own->node, stopped, err))
        return false;
    VEC_FOR_EACH(record, &records) {
        if (!record_remove(repository, *record, err))
            return false;
        log_info("[%.*s:%.*s] snapshot deleted", STR_ARG(repository->name), STR_ARG(record->name));
    }
    return true;
}

static void sweep_and_free(void *subject)
{
    Run *run = subject;
    FileTally removed;
    Error err;
    if (!repository_sweep(&run->repository, &removed, &err))
        log_warn("[%.*s] unused blobs stay until the next deletion or cleanup: %s",
                 STR_ARG(run->repository.name), err.reason);
    run_free(run);
}

bool backups_delete(Node *node, Str repository, StrList patterns, bool waits, Error *err)
{
    if (patterns.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "no snapshot is named");
    Run *run = run_create(node, RUN_SWEEP, repository, patterns.items[0], err);
    if (!run)
        return false;
    if (!remove_summaries(run, patterns, err)) {
        run_free(run);
        return false;
    }
    if (waits)
        sweep_and_free(run);
    else
        run_in_background(node, sweep_and_free, run);
    return true;
}
