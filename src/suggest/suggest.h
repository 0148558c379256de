/* The `suggest` part of a search: parsed once, run on each shard, merged, and finished once. */
#pragma once
#include "codec/transfer.h"
#include "fetch/hit_writer.h"

typedef struct Suggesters Suggesters;
typedef struct SuggestPartial SuggestPartial;

/* The result points into `json`. */
const Suggesters *suggesters_parse(Arena *arena, const Json *json, Error *err);
/* The result lives in the shard's arena. `fetch` must be bound by the time it is rendered or sent.
 */
SuggestPartial *suggesters_run(const Suggesters *suggesters, const ShardContext *shard,
                               const FetchPlan *fetch, Error *err);
/* Adds `other` to `into`, and uses it up. */
bool suggest_partial_merge(const Suggesters *suggesters, SuggestPartial *into,
                           SuggestPartial *other, Arena *arena, Error *err);
/* To or from another node. Writing fetches the documents of the completions that may be shown. */
void suggest_partial_transfer(Transfer *t, const Suggesters *suggesters, SuggestPartial **partial,
                              const FetchOptions *fetch, bool total_as_int);

typedef struct SuggestOutput {
    Task *task;
    Arena *arena;
    bool typed_keys, total_as_int;
    const FetchOptions *fetch;
} SuggestOutput;

/* Writes the object that is the reply's `suggest`. */
bool suggesters_render(const Suggesters *suggesters, SuggestPartial *partial,
                       const SuggestOutput *output, JsonWriter *out, Error *err);
