/* The rules of the ua-parser project, read once from where its package `uap-core` puts them. */
#pragma once
#include "base/regex.h"
#include "base/vec.h"

typedef enum AgentAspect { AGENT_PROGRAM, AGENT_SYSTEM, AGENT_DEVICE, AGENT_ASPECTS } AgentAspect;

/* A name and the numbers of its version, which by default are a match's groups in order. */
enum { AGENT_PARTS = 5 };

typedef struct AgentRule {
    const Regex *regex;
    Str replacements[AGENT_PARTS]; /* Each may be empty, and may refer to groups. */
} AgentRule;

/* In each list, the first that matches counts. */
typedef struct AgentRules {
    VEC(AgentRule) of[AGENT_ASPECTS];
} AgentRules;

/* They last as long as the process. NULL on failure, after which the next call tries again. */
const AgentRules *agent_rules(Error *err);
