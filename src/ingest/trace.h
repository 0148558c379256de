/* The outcome of each processor, for a verbose simulation. Each call returns whether the processor
 * succeeded. */
#pragma once
#include "ingest/steps.h"

/* Runs a processor whose condition holds. */
bool trace_run(const Processor *processor, IngestRun *run, Error *err);
/* For one that did not run: because of `failure`, or because its condition is false. */
bool trace_unrun(const Processor *processor, IngestRun *run, const Error *failure, Error *err);
