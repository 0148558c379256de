#include "ingest/processor.h"

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    return ingest_option_template(options, "message", config, arena, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    Str message;
    return text_template_render(config, run->doc, &message, err) &&
           error_set(err, ERR_FAIL_PROCESSOR, "%.*s", STR_ARG(message));
}

const ProcessorType fail_processor = {"fail", "message", sizeof(TextTemplate), compile, apply};
