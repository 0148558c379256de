#pragma once
#include "ingest/user_agent/rules.h"

/* What is unknown is empty. */
typedef struct AgentFacts {
    struct {
        Str name, version;
    } of[AGENT_ASPECTS];
} AgentFacts;

/* Any thread may call it. The facts live in `arena`. */
bool agent_recognize(const AgentRules *rules, Str text, Arena *arena, AgentFacts *facts,
                     Error *err);
