/* Binds a thread to a caller. While it is bound:
 *
 * - cluster/resolve.h reaches only the names on which the caller has the request's need, and for
 *   documents always `read`. A need on the cluster leaves metadata open.
 * - Each item of a bulk, and each new index or alias, is checked.
 * - Calls to other nodes carry the caller, and bind their handlers.
 * - Pins, asynchronous searches and tasks are the caller's own.
 *
 * Each function that returns a Warrant is undone by giving that to warrant_swap. */
#pragma once
#include "base/task.h"
#include "cluster/alias.h"
#include "cluster/permit.h"
#include "security/caller.h"

Warrant warrant_begin(const Caller *caller, Need need);
/* For the server's own records, such as `.tasks`. */
Warrant warrant_suspend(void);
/* Keeps the caller and their limits on documents, for names that have been checked under another,
 * such as the indices of a search. */
Warrant warrant_trust_names(void);
/* task_end, with the clean-ups run for the task's caller. */
void warrant_end_task(Task *task);

/* authorize_index for the thread's caller. `name` may hold date math. */
bool warrant_check(const ClusterState *state, Need need, Str name, Error *err);
/* Before `name` comes to stand for the documents of `source`, as an alias, a stream or a copy. The
 * caller must manage both, see all of `source`, and gain no privilege by it, nor may a key's
 * owner. */
bool warrant_check_new_name(const ClusterState *state, Str source, Str name, Error *err);
bool warrant_check_aliases(const ClusterState *state, Str index, const Aliases *aliases,
                           Error *err);
/* Before a restore gives the saved documents of `source` another name. Whoever could read them by
 * that name must be allowed all of `source`. */
bool warrant_check_restored_name(const ClusterState *state, Str source, Str name, Error *err);
/* For every index that a template's `pattern` may come to match. */
bool warrant_check_pattern(Need need, Str pattern, Error *err);
/* As warrant_check_new_name, for those indices and an alias that may hold placeholders. */
bool warrant_check_future_alias(Str pattern, Str alias, Error *err);
/* Those of an index's or a stream's aliases that the caller may know of. */
const Aliases *warrant_visible_aliases(const ClusterState *state, Str holder,
                                       const Aliases *aliases, Arena *arena);
/* Whether what `maker` made is the thread's caller's. The server may have anyone's. */
bool warrant_owns(const Caller *maker);
