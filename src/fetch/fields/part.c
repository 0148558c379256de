#include "fetch/fields/part.h"
#include "fetch/fields/from_columns.h"
#include "fetch/fields/from_scripts.h"
#include "fetch/fields/from_source.h"
#include "fetch/fields/request.h"
#include "fetch/options.h"

const Setting setting_max_docvalue_fields = {.name = "index.max_docvalue_fields_search",
                                             .type = SETTING_INT,
                                             .fallback = "100",
                                             .flags = SETTING_DYNAMIC,
                                             .max = INT32_MAX};
const Setting setting_max_script_fields = {.name = "index.max_script_fields",
                                           .type = SETTING_INT,
                                           .fallback = "32",
                                           .flags = SETTING_DYNAMIC,
                                           .max = INT32_MAX};

typedef struct FieldsSpec {
    FieldRequests fields, doc_values;
    ScriptFieldList scripts;
} FieldsSpec;

typedef struct FieldsState {
    const FetchScope *scope; /* While it is bound. */
    SourceFields *from_source, *stored;
    ColumnFields columns;
    ScriptFields *scripts;
} FieldsState;

static bool read(Arena *arena, const Json *member, void **slot, Error *err)
{
    FieldsSpec *spec = *slot = *slot ? *slot : arena_new(arena, FieldsSpec);
    if (json_key_is(member, "script_fields"))
        return script_fields_read(arena, member, &spec->scripts, err);
    return field_requests_read(
        arena, member, json_key_is(member, "fields") ? &spec->fields : &spec->doc_values, err);
}

void *fields_spec_inherit(void *own, const void *outer, Arena *arena)
{
    FieldsSpec spec = own ? *(FieldsSpec *)own : (FieldsSpec){0};
    if (!outer || spec.fields.len)
        return own;
    spec.fields = ((const FieldsSpec *)outer)->fields;
    return arena_copy(arena, &spec, sizeof spec);
}

static bool check_count(const Setting *setting, const char *option, size_t count,
                        const ShardContext *shard, Error *err)
{
    int64_t limit = count ? setting_int(setting, shard->settings) : 0;
    return (int64_t)count <= limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Trying to retrieve too many %s. Must be less than or equal to: [%lld] but "
                     "was [%zu]. This limit can be set by changing the [%s] index level setting.",
                     option, (long long)limit, count, setting->name);
}

/* The fields that a request names, by name. A later request for a field replaces an earlier one. */
typedef struct Wanted {
    const Field *field;
    const FieldRequest *request;
} Wanted;

static bool expand(const FieldRequests *requests, const ShardContext *shard, StrMap *wanted,
                   Error *err)
{
    VEC_FOR_EACH(request, requests) {
        FieldList found = mapping_match_fields(shard->mapping, request->pattern, shard->arena);
        bool is_glob = str_find(request->pattern, '*') != STR_NOT_FOUND;
        VEC_FOR_EACH(field, &found) {
            Str name = is_glob ? (*field)->path : request->pattern;
            StrMapEntry *entry = str_map_entry(shard->arena, wanted, name);
            if (!entry->value)
                entry->value = arena_new(shard->arena, Wanted);
            *(Wanted *)entry->value = (Wanted){*field, request};
        }
        if (!task_check(shard->task, err))
            return false;
    }
    return true;
}

static bool is_internal(Str name)
{
    static const char *const names[] = {"_seq_no", "_source", "_feature", "_nested_path",
                                        "_field_names"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is(name, names[i]))
            return true;
    return false;
}

static bool is_metadata(const Field *field, const ShardContext *shard)
{
    return field->schema.id < FIRST_MAPPED_FIELD ||
           field == mapping_field(shard->mapping, STR("_ignored"));
}

static SourceFields *from_source(FieldsState *state)
{
    const ShardContext *shard = state->scope->shard;
    if (!state->from_source)
        state->from_source = source_fields_create(shard->mapping, shard->arena);
    return state->from_source;
}

static bool add_field(FieldsState *state, Str name, const Wanted *wanted, Error *err)
{
    const ShardContext *shard = state->scope->shard;
    FieldFetch fetch;
    if (!field_fetch_prepare(&fetch, wanted->field, wanted->request->format, shard->arena, err))
        return false;
    if (is_metadata(wanted->field, shard) || wanted->field->is_constant)
        return column_fields_add(&state->columns, name, wanted->field, STR_NONE, shard, err);
    source_fields_add(from_source(state), name, fetch);
    return true;
}

static bool bind_fields(FieldsState *state, const FieldRequests *requests, Error *err)
{
    const ShardContext *shard = state->scope->shard;
    VEC_FOR_EACH(request, requests) {
        if (is_internal(request->pattern)) {
            error_set(err, ERR_ILLEGAL_ARGUMENT, "Cannot fetch values for internal field [%.*s].",
                      STR_ARG(request->pattern));
            return field_request_blame(request, request->pattern, err);
        }
        if (!column_fields_add_builtin(&state->columns, request->pattern, shard) &&
            request->include_unmapped)
            source_fields_add_unmapped(from_source(state), request->pattern);
    }
    StrMap wanted = {0};
    if (!expand(requests, shard, &wanted, err))
        return false;
    VEC_FOR_EACH(entry, &wanted)
        if (!add_field(state, entry->key, entry->value, err))
            return field_request_blame(((Wanted *)entry->value)->request, entry->key, err);
    return true;
}

static bool bind_doc_values(FieldsState *state, const FieldRequests *requests, Error *err)
{
    const ShardContext *shard = state->scope->shard;
    StrMap wanted = {0};
    if (!expand(requests, shard, &wanted, err) ||
        !check_count(&setting_max_docvalue_fields, "docvalue_fields", wanted.len, shard, err))
        return false;
    VEC_FOR_EACH(request, requests)
        column_fields_add_builtin(&state->columns, request->pattern, shard);
    VEC_FOR_EACH(entry, &wanted) {
        const Wanted *each = entry->value;
        if (!column_fields_add(&state->columns, entry->key, each->field, each->request->format,
                               shard, err))
            return false;
    }
    return true;
}

static bool bind_spec(FieldsState *state, const FieldsSpec *spec, Error *err)
{
    const ShardContext *shard = state->scope->shard;
    if (!bind_doc_values(state, &spec->doc_values, err) ||
        !bind_fields(state, &spec->fields, err) ||
        !check_count(&setting_max_script_fields, "script_fields", spec->scripts.len, shard, err))
        return false;
    return spec->scripts.len == 0 ||
           (state->scripts = script_fields_bind(&spec->scripts, shard, err));
}

static bool bind(const void *spec, const FetchScope *scope, void **result, Error *err)
{
    const ShardContext *shard = scope->shard;
    const FetchOptions *options = scope->options;
    Str collapse = options->collapse_field;
    if (!spec && !collapse.len && !options->stored_fields.len)
        return true;
    FieldsState state = {.scope = scope};
    const Field *collapsed =
        collapse.len ? mapping_resolve(shard->mapping, collapse, shard->arena) : NULL;
    if ((collapsed &&
         !column_fields_add(&state.columns, collapse, collapsed, STR_NONE, shard, err)) ||
        (spec && !bind_spec(&state, spec, err)))
        return false;
    state.stored =
        stored_fields_bind(shard->mapping, options->stored_fields, shard->level, shard->arena);
    state.scope = NULL;
    if (state.from_source || state.stored || state.columns.by_name.len || state.scripts)
        *result = arena_copy(shard->arena, &state, sizeof state);
    return true;
}

static bool write(void *bound, FetchedDoc *doc, JsonWriter *out, Error *err)
{
    FieldsState *state = bound;
    const Json *source = NULL, *kept = NULL;
    if ((state->from_source && !(source = fetched_source_json(doc, err))) ||
        (state->stored && !(kept = fetched_kept_json(doc, err))))
        return false;
    FieldsOutput output = fields_output_begin(out, "fields", doc->scratch);
    output.names_repeat =
        !!state->from_source + !!state->stored + !!state->columns.by_name.len + !!state->scripts >
        1;
    IgnoredValues ignored = {0};
    if (state->from_source)
        source_fields_write(state->from_source, source, &output, &ignored);
    column_fields_write(&state->columns, doc, &output);
    if (state->stored)
        source_fields_write(state->stored, kept, &output, NULL);
    if (state->scripts && !script_fields_write(state->scripts, doc, &output, err))
        return false;
    fields_output_end(&output);
    if (ignored.len)
        ignored_values_write(&ignored, doc->scratch, out);
    return true;
}

const FetchPart fields_part = {
    .options = (const char *const[]){"fields", "docvalue_fields", "script_fields", NULL},
    .read = read,
    .bind = bind,
    .write = write,
};
