#include "node/backup/repositories.h"
#include "base/cpu.h"
#include "cluster/names.h"
#include "node/admin/sealing.h"
#include "node/backup/request.h"
#include "node/backup/run.h"
#include "node/change.h"

enum { REPOSITORIES_MAX = 1000 };

static Str probe_name(Str id, Str writer, Arena *arena)
{
    return arena_format(arena, "%.*s.%.*s.probe", STR_ARG(id), STR_ARG(writer));
}

static bool probe(const Repository *repository, Str id, Error *err)
{
    Arena *arena = repository->task->arena;
    Blobs blobs;
    if (!repository_list(repository, FOLDER_SNAPSHOTS, arena, &blobs, err))
        return false;
    if (repository->readonly)
        return true;
    Str own = probe_name(id, str_from(repository->node->id), arena);
    bool exists;
    return repository_has(repository, FOLDER_SNAPSHOTS, probe_name(id, id, arena), &exists, err) &&
           (exists || error_set(err, ERR_REPOSITORY_CHECK,
                                "it does not see a file that another node wrote, so the "
                                "repository is not shared")) &&
           repository_put(repository, FOLDER_SNAPSHOTS, own, id, err) &&
           repository_remove(repository, FOLDER_SNAPSHOTS, own, err);
}

static bool on_verify(PeerRequest *request, Error *err)
{
    Transfer in = transfer_begin_reading(&request->in, request->task->arena, err);
    Repository repository = {0};
    Str id = STR_NONE;
    transfer_repository(&in, &repository);
    transfer_id(&in, &id);
    bool held = cpu_pause();
    bool ok = transfer_end(&in, "a repository") &&
              repository_connect(&repository, request->node, request->task, err) &&
              probe(&repository, id, err);
    cpu_resume(held);
    return ok;
}

const PeerAction backup_verify_action = {"backup/verify", on_verify, 0};

static bool refuse(const Repository *repository, Str node, Error cause, Error *err)
{
    return error_set(err, ERR_REPOSITORY_CHECK, "[%.*s] cannot be used by node [%.*s]: %s",
                     STR_ARG(repository->name), STR_ARG(node), cause.reason);
}

static bool ask_members(Repository repository, const Members *members, Str id, Error *err)
{
    Arena *arena = repository.task->arena;
    Buf bytes = {0};
    Transfer out = transfer_begin_writing(&bytes, arena, err);
    transfer_repository(&out, &repository);
    transfer_id(&out, &id);
    transfer_end(&out, "a repository");
    Str body = buf_move_to_arena(&bytes, arena);
    PeerCall *calls = arena_array(arena, PeerCall, members->len);
    for (size_t i = 0; i < members->len; i++)
        calls[i] = (PeerCall){members->items[i].id, &backup_verify_action, .body = body,
                              .task = repository.task};
    peer_call_all(repository.node, calls, members->len, arena, NULL, NULL);
    for (size_t i = 0; i < members->len; i++)
        if (calls[i].error)
            return refuse(&repository, members->items[i].name, *calls[i].error, err);
    return true;
}

bool repository_verify(const Repository *repository, const Members *members, Error *err)
{
    char text[UUID_LEN + 1];
    random_uuid(text);
    Str id = str_from(text), name = probe_name(id, id, repository->task->arena);
    if (!repository->readonly && !repository_put(repository, FOLDER_SNAPSHOTS, name, id, err))
        return refuse(repository, repository->node->name, *err, err);
    bool ok = ask_members(*repository, members, id, err);
    Error removal;
    if (repository->readonly || repository_remove(repository, FOLDER_SNAPSHOTS, name, &removal))
        return ok;
    return ok && refuse(repository, repository->node->name, removal, err);
}

static bool check_unused(const Change *change, Str name, Error *err)
{
    RunEntries runs = runs_on(change->state, name, change->scratch);
    return runs.len == 0 ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[%.*s] trying to modify or unregister repository that is currently used "
                     "(snapshot [%.*s] is being %s)",
                     STR_ARG(name), STR_ARG(runs.items[0].snapshot),
                     runs.items[0].restores ? "restored" : "taken");
}

static bool commit_repository(const Change *change, const Repository *repository, Error *err)
{
    const Definitions *all = change->state->definitions[DEFINITION_REPOSITORY];
    const Definition *old = definitions_find(all, repository->name);
    if (!old && all->len >= REPOSITORIES_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "at most [%d] repositories may be registered",
                         REPOSITORIES_MAX);
    return (old && str_equals(old->body->text, repository->definition)) ||
           (check_unused(change, repository->name, err) &&
            cluster_commit_definition(change->node->cluster, DEFINITION_REPOSITORY,
                                      repository->name, repository->definition, err));
}

bool repositories_put(Node *node, Str name, const Json *body, bool verifies, Task *task, Error *err)
{
    Repository repository = {.name = name};
    if (!alias_name_check(name, err))
        return error_wrap(err, ERR_ILLEGAL_ARGUMENT, "invalid repository name [%.*s]",
                          STR_ARG(name));
    if (!repository_define(node, name, body, task->arena, &repository.definition, err) ||
        !repository_connect(&repository, node, task, err))
        return false;
    if (*repository.store->type->secrets)
        node_share_keys(node);
    if (verifies &&
        !repository_verify(&repository, cluster_state(node->cluster, task->arena)->members, err))
        return false;
    Change change = change_begin(node);
    bool ok = commit_repository(&change, &repository, err);
    change_end(&change);
    return ok;
}

bool repositories_select(const ClusterState *state, StrList patterns, Arena *arena, StrList *names,
                         Error *err)
{
    const Definitions *all = state->definitions[DEFINITION_REPOSITORY];
    VEC_FOR_EACH(pattern, &patterns)
        if (pattern_is_name(*pattern) && !definitions_find(all, *pattern))
            return error_repository_missing(err, *pattern);
    *names = (StrList){arena_array(arena, Str, all->len), 0};
    VEC_FOR_EACH(definition, all)
        if (names_select(patterns, (*definition)->name))
            names->items[names->len++] = (*definition)->name;
    return true;
}

static bool remove_repositories(const Change *change, StrList patterns, Error *err)
{
    StrList names = {0};
    MetadataEdits edits = {0};
    if (!repositories_select(change->state, patterns, change->scratch, &names, err))
        return false;
    VEC_FOR_EACH(name, &names) {
        if (!check_unused(change, *name, err))
            return false;
        vec_push(change->scratch, &edits.definitions,
                 (DefinitionEdit){DEFINITION_REPOSITORY, *name, STR_NONE});
    }
    return names.len == 0 || cluster_commit_edits(change->node->cluster, &edits, err);
}

bool repositories_delete(Node *node, StrList patterns, Error *err)
{
    if (patterns.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "no repository is named");
    Change change = change_begin(node);
    bool ok = remove_repositories(&change, patterns, err);
    change_end(&change);
    return ok;
}
