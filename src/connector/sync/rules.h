/* Basic sync rules: which of a source's documents are wanted. The first rule that matches decides,
 * and a document that none matches is included. */
#pragma once
#include "json/json.h"

/* Constant, and shared between threads. */
typedef struct SyncRules SyncRules;

/* `json` is NULL, or an array of `{id, order, policy, field, rule, value}`; other members are not
 * looked at. The result is in `arena` and borrows `json`. NULL if one of them makes no sense. */
const SyncRules *sync_rules_compile(const Json *json, Arena *arena, Error *err);
/* Whether any document may be excluded. */
bool sync_rules_exclude_any(const SyncRules *rules);
/* Of what decides, so not of a rule's id or dates. */
uint64_t sync_rules_digest(const SyncRules *rules);
/* Fails if a pattern runs away. */
bool sync_rules_judge(const SyncRules *rules, const Json *document, Arena *scratch, bool *included,
                      Error *err);
