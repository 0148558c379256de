#include "rest/ingest/refusal.h"
#include "ingest/pipeline.h"

/* The reason of a fault in one option opens with its name in brackets. */
static Str option_at_fault(const Error *err)
{
    Str reason = str_from(err->reason);
    size_t end = str_find(reason, ']');
    if (err->kind != ERR_PARSE || !str_starts_with(reason, STR("[")) || end == STR_NOT_FOUND)
        return STR_NONE;
    Str name = str_slice(reason, 1, end);
    bool names_owner = str_starts_with(str_skip(reason, end), STR("] doesn't support"));
    return names_owner ? STR_NONE : name;
}

static void put_members(JsonWriter *out, const Error *err, const Json *culprit)
{
    const Json *tag = json_get(culprit, "tag");
    Str option = option_at_fault(err);
    json_error_members(out, err);
    if (culprit)
        json_put_string(out, "processor_type", culprit->key);
    if (tag)
        json_put_string(out, "processor_tag", tag->text);
    if (option.len)
        json_put_string(out, "property_name", option);
}

bool refuse_pipeline(RestCall *call, const Error *err)
{
    const Json *culprit = pipeline_culprit(call->arena);
    if (error_kind_status(err->kind) != 400 || !(culprit || err->kind == ERR_PARSE))
        return false;
    JsonWriter *out = &call->out;
    json_rewind(out, (JsonMark){0});
    json_begin_object(out);
    json_put_object(out, "error");
    json_put_array(out, "root_cause");
    json_begin_object(out);
    put_members(out, err, culprit);
    json_end_object(out);
    json_end_array(out);
    put_members(out, err, culprit);
    json_end_object(out);
    json_put_int(out, "status", call->status = 400);
    json_end_object(out);
    return true;
}
