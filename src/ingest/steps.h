/* A compiled pipeline, for the code that runs or reports on it. */
#pragma once
#include "base/vec.h"
#include "ingest/processor.h"

typedef struct Processor Processor;
typedef VEC(Processor) Processors;

struct Processor {
    const ProcessorType *type;
    void *config;
    Str tag, description;
    IngestScript condition;
    Str condition_text;
    bool ignore_failure;
    Processors on_failure;
};

struct Pipeline {
    Str name;
    Processors processors, on_failure;
    bool flexible;
    Tally *tallies; /* NULL, or its own and then those of `processors`. */
};

/* Adds the members of `entry`, an object that gives the options for each type. */
bool processors_compile(Processors *list, const Json *entry, Arena *arena, Error *err);
/* For a processor that holds others. They are not traced. */
bool processors_run(const Processors *list, IngestRun *run, Error *err);

/* Whether no more processors of this pipeline are to run. */
static inline bool ingest_run_stopped(const IngestRun *run)
{
    return run->doc->dropped || run->terminated || run->rerouted;
}
