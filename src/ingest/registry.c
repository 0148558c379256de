#include "ingest/processor.h"

extern const ProcessorType append_processor, drop_processor, fail_processor, pipeline_processor,
    remove_processor, rename_processor, script_processor, set_processor;

static const ProcessorType *const types[] = {
    &append_processor, &drop_processor,   &fail_processor,   &pipeline_processor,
    &remove_processor, &rename_processor, &script_processor, &set_processor,
};

const ProcessorType *processor_type_find(Str name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i]->name))
            return types[i];
    return NULL;
}

const ProcessorType *const *processor_types(size_t *count)
{
    *count = COUNT_OF(types);
    return types;
}
