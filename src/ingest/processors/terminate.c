#include "ingest/processor.h"

static bool apply(const void *config UNUSED, IngestRun *run, Error *err UNUSED)
{
    run->terminated = true;
    return true;
}

const ProcessorType terminate_processor = {"terminate", "", 0, NULL, apply};
