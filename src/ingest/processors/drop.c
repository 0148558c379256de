#include "ingest/processor.h"

static bool apply(const void *config UNUSED, IngestRun *run, Error *err UNUSED)
{
    run->doc->dropped = true;
    return true;
}

const ProcessorType drop_processor = {"drop", "", 0, NULL, apply};
