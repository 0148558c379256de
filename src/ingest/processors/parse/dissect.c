#include "ingest/patterns/dissect.h"
#include "ingest/field.h"

typedef struct DissectStep {
    FieldOptions field;
    Dissect pattern;
    Str separator;
} DissectStep;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    DissectStep *step = config;
    Str pattern;
    return field_options_compile(config, options, arena, err) &&
           ingest_option_text(options, "pattern", &pattern, err) &&
           ingest_option_string(options, "append_separator", &step->separator, err) &&
           dissect_compile(&step->pattern, pattern, arena, err);
}

static bool join_parts(const DissectField *field, const Str *values, Str separator, Arena *arena,
                       Str *joined, Error *err)
{
    *joined = values[field->parts.items[0]];
    if (field->parts.len == 1)
        return true;
    size_t len = 0;
    VEC_FOR_EACH(part, &field->parts)
        len += values[*part].len + separator.len;
    char *text = arena_try_alloc_raw(arena, len + 1, "dissect", err), *at = text;
    if (!text)
        return false;
    VEC_FOR_EACH(part, &field->parts) {
        at = mempcpy(at, values[*part].ptr, values[*part].len);
        at = separator.len ? mempcpy(at, separator.ptr, separator.len) : at;
    }
    *joined = (Str){text, len - separator.len};
    return len <= UINT32_MAX ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] would be too long", STR_ARG(field->name));
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const DissectStep *step = config;
    IngestDoc *doc = run->doc;
    ScriptValue source;
    if (!ingest_read_as(doc, step->field.source, SCRIPT_STRING, step->field.ignore_missing, &source,
                        err))
        return false;
    if (source.type == SCRIPT_NULL)
        return true;
    Str *values = arena_local(run->arena, step, step->pattern.keys.len * sizeof(Str));
    if (!dissect_match(&step->pattern, script_str(source), values))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Unable to find match for dissect pattern: %.*s against source: %.*s",
                         STR_ARG(step->pattern.pattern), STR_ARG(script_str(source)));
    VEC_FOR_EACH(field, &step->pattern.fields) {
        Str name = field->name_key < 0 ? field->name : values[field->name_key], value;
        if (!join_parts(field, values, step->separator, doc->scratch, &value, err) ||
            !ingest_set(doc, name, script_string(value), err))
            return false;
    }
    return true;
}

const ProcessorType dissect_processor = {"dissect", "field pattern append_separator ignore_missing",
                                         sizeof(DissectStep), compile, apply};
