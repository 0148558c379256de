/* Where in a completion field's dictionary the entries lie that a request asks for. */
#pragma once
#include "codec/automaton.h"
#include "codec/pattern/levenshtein.h"
#include "suggest/completion/ranking.h"

/* What keys begin with: something that `automaton` or `near` accepts, or else `prefix`. */
typedef struct KeyStart {
    Str prefix;
    const Automaton *automaton;
    const Levenshtein *near;
} KeyStart;

typedef struct ContextChoice {
    Str head; /* As entries begin; empty for a field without contexts. */
    bool is_prefix;
    float boost;
} ContextChoice;

typedef VEC(ContextChoice) ContextChoices;

/* `json` is the suggester's `contexts`, or NULL. Gives at least one choice. */
bool completion_read_contexts(const Field *field, const Json *json, Arena *arena,
                              ContextChoices *choices, Error *err);
/* Adds to `runs`. */
bool completion_find_runs(const RankingScope *scope, const ContextChoice *context,
                          const KeyStart *start, EntryRuns *runs, Error *err);
