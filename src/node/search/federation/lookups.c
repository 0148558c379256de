#include "node/search/federation/lookups.h"
#include "node/remote/remotes.h"
#include "node/search/federation/messages.h"
#include "node/search/lookups.h"

typedef struct Errand {
    const Remote *remote;
    LookupList written; /* As the queries have them. */
    LookupList asked;   /* The same, without the alias. */
} Errand;

static void transfer_asked(Transfer *t, LookupList *lookups)
{
    transfer_vec(t, lookups, SIZE_MAX);
    for (size_t i = 0; i < lookups->len && transfer_ok(t); i++) {
        Lookup *lookup = transfer_object(t, (void *)&lookups->items[i], sizeof *lookup);
        transfer_str(t, &lookup->index);
        transfer_str(t, &lookup->id);
        if (transfer_presence(t, lookup->routing.ptr))
            transfer_str(t, &lookup->routing);
        transfer_require(t, lookup->index.len > 0);
    }
}

static bool on_lookup(PeerRequest *request, Error *err)
{
    Task *task = request->task;
    LookupList lookups = {0};
    Transfer t = transfer_begin_reading(&request->in, task->arena, err);
    transfer_asked(&t, &lookups);
    if (!transfer_end(&t, SEARCH_MESSAGE) || !peer_check_read(&request->in, err) ||
        !lookups_fetch(request->node, &lookups, &(Snapshot){0}, task, task->arena, err))
        return error_keep_within_cluster(err);
    t = transfer_begin_writing(request->out, task->arena, err);
    transfer_lookups(&t, &lookups);
    return transfer_end(&t, SEARCH_MESSAGE) && task_check(task, err);
}

const PeerAction federated_lookup_action = {"federation/lookup", on_lookup, PEER_FOR_REMOTES};

/* `errands` go by alias. */
static bool sort_out(Node *node, Lookup *lookup, Arena *arena, StrMap *errands, Error *err)
{
    ClusterIndices split;
    if (!remotes_split(node, (StrList){&lookup->index, 1}, arena, &split, err))
        return false;
    if (split.has_local)
        return true;
    if (split.remotes.len != 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a document is looked up in one cluster, but [%.*s] names [%zu]",
                         STR_ARG(lookup->index), split.remotes.len);
    const RemoteIndices *part = split.remotes.items;
    StrMapEntry *entry = str_map_entry(arena, errands, part->remote->alias);
    if (!entry->value)
        entry->value = arena_copy(arena, &(Errand){.remote = part->remote}, sizeof(Errand));
    Errand *errand = entry->value;
    Lookup asked = {part->expressions.items[0], lookup->id, .routing = lookup->routing};
    vec_push(arena, &errand->written, lookup);
    vec_push(arena, &errand->asked, arena_copy(arena, &asked, sizeof asked));
    return true;
}

static bool read_documents(const Errand *errand, const PeerCall *call, Arena *arena, Error *err)
{
    if (call->error) {
        *err = *call->error;
        error_name_cluster(err, errand->remote->alias);
        return false;
    }
    WireReader in = wire_reader(call->reply);
    Transfer t = transfer_begin_reading(&in, arena, err);
    transfer_lookups(&t, &errand->asked);
    for (size_t i = 0; i < errand->asked.len; i++) {
        const Lookup *asked = errand->asked.items[i];
        Lookup *written = errand->written.items[i];
        str_map_put(arena, &written->sources, written->index,
                    str_map_get(&asked->sources, asked->index));
    }
    return transfer_end(&t, SEARCH_MESSAGE);
}

static bool run_errands(Node *node, const StrMap *errands, Task *task, Arena *scratch, Arena *arena,
                        Error *err)
{
    PeerCall *calls = arena_array(scratch, PeerCall, errands->len);
    for (size_t i = 0; i < errands->len; i++) {
        Errand *errand = errands->items[i].value;
        Buf body = {.budget = &task->budget};
        Transfer t = transfer_begin_writing(&body, scratch, err);
        transfer_asked(&t, &errand->asked);
        bool ok = transfer_end(&t, SEARCH_MESSAGE);
        calls[i] = (PeerCall){.action = &federated_lookup_action,
                              .body = buf_move_to_arena(&body, scratch),
                              .task = task,
                              .remote = errand->remote};
        if (!ok)
            return false;
    }
    peer_call_all(node, calls, errands->len, scratch, NULL, NULL);
    for (size_t i = 0; i < errands->len; i++)
        if (!read_documents(errands->items[i].value, &calls[i], arena, err))
            return false;
    return true;
}

bool lookups_fetch_remote(Node *node, const LookupList *lookups, Task *task, Arena *arena,
                          Error *err)
{
    if (lookups->len == 0)
        return true;
    Arena *scratch = arena_create_child(arena);
    StrMap errands = {0};
    bool ok = true;
    VEC_FOR_EACH(lookup, lookups)
        ok = ok && ((*lookup)->index.len == 0 || sort_out(node, *lookup, scratch, &errands, err));
    ok = ok && (errands.len == 0 || run_errands(node, &errands, task, scratch, arena, err));
    arena_free(scratch);
    return ok;
}
