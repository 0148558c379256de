#include "ingest/processor.h"

typedef struct Call {
    TextTemplate name;
    bool ignore_missing;
} Call;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Call *call = config;
    return ingest_option_template(options, "name", &call->name, arena, err) &&
           ingest_option_bool(options, "ignore_missing_pipeline", &call->ignore_missing, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Call *call = config;
    Str name;
    if (!text_template_render(&call->name, run->doc, &name, err))
        return false;
    if (!run->store.find(run->store.context, name)) {
        if (!call->ignore_missing || run->trace)
            error_set(err, run->trace ? ERR_ILLEGAL_ARGUMENT : ERR_INTERNAL,
                      "Pipeline processor configured for non-existent pipeline [%.*s]",
                      STR_ARG(name));
        run->missed_call = true;
        return call->ignore_missing;
    }
    const Pipeline *pipeline = ingest_run_find(run, name, err);
    return pipeline && pipeline_run(pipeline, run, err);
}

const ProcessorType pipeline_processor = {"pipeline", "name ignore_missing_pipeline", sizeof(Call),
                                          compile, apply};
