/* Work on a repository that may outlast its request. All without a CPU slot.
 *
 * A snapshot or a restore is entered in the cluster's metadata under its id, as {restores,
 * repository, snapshot, policy, node, session, start_millis}. It is live while that entry exists
 * and the session is a member. Removing the entry stops it. */
#pragma once
#include "node/backup/repository/format.h"
#include "node/backup/repository/repository.h"
#include "node/tasks/registry.h"
#include "node/transport/transport.h"

typedef enum RunKind { RUN_SNAPSHOT, RUN_RESTORE, RUN_SWEEP } RunKind;

typedef struct Run {
    Node *node;
    RunKind kind;
    Task task;
    char id[UUID_LEN + 1];
    Repository repository;
    Str snapshot;
    int64_t revision;       /* From which the metadata has its entry. */
    const Backup *progress; /* Of a snapshot, under the lock of the node's backups. */

    /* Private. */
    _Atomic bool is_entered;
    ListedTask listed;
} Run;

typedef struct RunEntry {
    Str id, repository, snapshot, policy, node, session;
    bool restores;
    int64_t start_millis;
} RunEntry;

typedef VEC(RunEntry) RunEntries;

/* Opens the repository. NULL on failure. */
Run *run_create(Node *node, RunKind kind, Str repository, Str snapshot, Error *err);
/* Refuses a snapshot whose name another under way has. */
bool run_enter(Run *run, Str policy, Error *err);
/* Removes the entry, and lets the task work on, to clear up. False if another had removed it. */
bool run_leave(Run *run);
/* Leaves if it has not. */
void run_free(Run *run);
/* Runs `work` on a thread that the node's stop waits for. */
void run_in_background(Node *node, void (*work)(void *subject), void *subject);

bool run_is_live(const ClusterState *state, Str id);
/* The live ones on a repository. They point into the state. */
RunEntries runs_on(const ClusterState *state, Str repository, Arena *arena);
/* Appends the summaries of the snapshots under way, as their nodes report them. */
void runs_report(Node *node, Str repository, Task *task, BackupList *backups);

/* Entries that nothing works on: this node's own, and for the leader those of lost sessions. */
bool runs_have_strays(Node *node, const ClusterState *state, bool leads);
bool runs_remove_strays(Node *node, bool leads, void (*note)(Node *node, const RunEntry *entry));

extern const PeerAction backup_report_action;
