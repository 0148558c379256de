/* The field type `completion`. */
#include "analysis/unicode.h"
#include "mapping/completion/entry.h"
#include "mapping/geo/geohash.h"
#include "mapping/types/analyzed.h"

enum { MAX_CONTEXTS = 10, DEFAULT_PRECISION = 6, MAX_ENTRIES = 100000, ALWAYS_SHOWN_PARAMS = 4 };

/* One value of a document, while it is indexed. */
typedef struct Suggestion {
    const Field *field;
    ValueSink *sink;
    uint32_t weight;
    StrVec heads; /* Of its contexts. */
    size_t entries;
    Error *err;
} Suggestion;

static bool check_characters(Str text, Error *err)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] == 0 || text.ptr[i] == 0x1E || text.ptr[i] == 0x1F)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Illegal input: the character [0x%x] at position %zu is reserved",
                             text.ptr[i], i);
    return true;
}

static bool add_context(Suggestion *suggestion, size_t place, const Json *value)
{
    const CompletionContext *context = &suggestion->field->completion->contexts.items[place];
    Arena *arena = suggestion->sink->arena;
    if (value->type == JSON_NULL)
        return true;
    if (value->type == JSON_ARRAY && !(context->is_geo && geo_is_one_point(value))) {
        JSON_FOR_EACH(element, value)
            if (!add_context(suggestion, place, element))
                return false;
        return true;
    }
    Str text;
    if (!(context->is_geo ? geohash_read(value, context->precision, arena, &text, suggestion->err)
                          : json_read_string(value, &text, suggestion->err)) ||
        !check_characters(text, suggestion->err))
        return false;
    vec_push(arena, &suggestion->heads, completion_context_head(arena, place, text));
    return true;
}

/* Adds what the source has at `path` below `value`. */
static bool add_contexts_at(Suggestion *suggestion, size_t place, const Json *value, Str path)
{
    JSON_FOR_EACH(child, value) {
        bool ok = true;
        if (value->type == JSON_ARRAY)
            ok = add_contexts_at(suggestion, place, child, path);
        else if (str_equals(child->key, path))
            ok = add_context(suggestion, place, child);
        else if (str_starts_with(path, child->key) && path.ptr[child->key.len] == '.')
            ok = add_contexts_at(suggestion, place, child, str_skip(path, child->key.len + 1));
        if (!ok)
            return false;
    }
    return true;
}

static bool read_contexts(Suggestion *suggestion, const Json *given)
{
    const CompletionField *completion = suggestion->field->completion;
    Error *err = suggestion->err;
    size_t place;
    if (given) {
        if (!json_expect(given, JSON_OBJECT, err))
            return false;
        JSON_FOR_EACH(member, given)
            if (!completion_find_context(completion, member->key, &place, err) ||
                !add_context(suggestion, place, member))
                return false;
    }
    for (place = 0; suggestion->sink->source && place < completion->contexts.len; place++) {
        Str path = completion->contexts.items[place].path;
        if (path.len && !add_contexts_at(suggestion, place, suggestion->sink->source, path))
            return false;
    }
    if (completion->contexts.len == 0)
        vec_push(suggestion->sink->arena, &suggestion->heads, STR(""));
    return suggestion->heads.len ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Contexts are mandatory in context enabled completion field [%.*s]",
                     STR_ARG(suggestion->field->path));
}

static bool add_input(Suggestion *suggestion, const Json *value)
{
    const Field *field = suggestion->field;
    ValueSink *sink = suggestion->sink;
    Error *err = suggestion->err;
    Str input;
    StrVec keys = {0};
    if (!json_read_string(value, &input, err))
        return false;
    if (str_trim(input).len == 0)
        return value_sink_ignore(sink, field, err);
    input.len = unicode_prefix_len(input, field->completion->max_input_length);
    if (!check_characters(input, err) ||
        !value_sink_analyze(sink, field->completion->analyzer, input, err) ||
        !completion_keys(field->completion, &sink->tokens, sink->arena, &keys, err))
        return false;
    if ((suggestion->entries += keys.len * suggestion->heads.len) > MAX_ENTRIES)
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "the inputs and contexts of a completion may have at most [%d] combinations",
            MAX_ENTRIES);
    VEC_FOR_EACH(head, &suggestion->heads) {
        VEC_FOR_EACH(key, &keys) {
            Str term = completion_entry_encode(
                sink->arena, (CompletionEntry){*head, *key, input, suggestion->weight});
            if (!(term.len > TERM_MAX_BYTES ? value_sink_refuse_term(field, term, err)
                                            : value_sink_put(sink, field, term, 0, err)))
                return false;
        }
    }
    return true;
}

static const Json *inputs_of(const Json *value, Arena *arena UNUSED)
{
    return value->type == JSON_OBJECT ? json_get(value, "input") : value;
}

static bool completion_index(const Field *field, const Json *value, ValueSink *sink, Error *err)
{
    Suggestion suggestion = {field, sink, .weight = 1, .err = err};
    JSON_FOR_EACH(member, value) {
        int64_t weight = 0;
        if (json_key_is(member, "input") || json_key_is(member, "contexts"))
            continue;
        if (!json_key_is(member, "weight"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "unknown field name [%.*s], must be one of [input, weight, contexts]",
                             STR_ARG(member->key));
        if (!str_to_int64(member->text, &weight) || weight < 0 || weight > INT32_MAX)
            return error_set(
                err, ERR_ILLEGAL_ARGUMENT,
                "weight must be an integer in the interval [0..2147483647], but was [%.*s]",
                STR_ARG(member->text));
        suggestion.weight = (uint32_t)weight;
    }
    const Json *inputs = inputs_of(value, sink->arena);
    if (!inputs)
        return true;
    if (!read_contexts(&suggestion, json_get(value, "contexts")))
        return false;
    if (inputs->type != JSON_ARRAY)
        return add_input(&suggestion, inputs);
    JSON_FOR_EACH(input, inputs)
        if (!add_input(&suggestion, input))
            return false;
    return true;
}

static bool is_object(const Json *container)
{
    return container->type == JSON_OBJECT;
}

static bool refuse_query(const Field *field, const Json *value UNUSED, Arena *arena UNUSED,
                         Str *term UNUSED, Error *err)
{
    return error_set(
        err, ERR_ILLEGAL_ARGUMENT,
        "field [%.*s] of type [completion] is searched by the completion suggester, not by queries",
        STR_ARG(field->path));
}

static size_t completion_fetch(const FieldFetch *fetch UNUSED, const Json *value,
                               Arena *scratch UNUSED, JsonWriter *out)
{
    json_value(out, value);
    return 1;
}

static CompletionField *completion_of(Field *field)
{
    if (!field->completion)
        field->completion = arena_new(field->arena, CompletionField);
    return field->completion;
}

static bool read_context_member(const Json *member, CompletionContext *context, Error *err)
{
    static const char *const types[] = {"category", "geo", NULL};
    int type = 0;
    if (json_key_is(member, "name"))
        return json_read_string(member, &context->name, err);
    if (json_key_is(member, "path"))
        return json_read_string(member, &context->path, err);
    if (json_key_is(member, "precision"))
        return geohash_read_precision(member, &context->precision, err);
    if (!json_key_is(member, "type"))
        return error_set(err, ERR_MAPPER_PARSING, "a context has no parameter [%.*s]",
                         STR_ARG(member->key));
    bool ok = json_read_choice(member, types, &type, err);
    context->is_geo = type == 1;
    return ok;
}

static bool define_context(Field *field, const Json *definition, Arena *arena, Error *err)
{
    CompletionField *completion = completion_of(field);
    CompletionContext context = {.precision = DEFAULT_PRECISION};
    size_t place;
    if (!json_get(definition, "name") || !json_get(definition, "type"))
        return error_set(err, ERR_MAPPER_PARSING, "a context needs a [name] and a [type]");
    JSON_FOR_EACH(member, definition)
        if (!read_context_member(member, &context, err))
            return false;
    if (completion_find_context(completion, context.name, &place, err))
        return error_set(err, ERR_MAPPER_PARSING, "the context [%.*s] is defined twice",
                         STR_ARG(context.name));
    if (completion->contexts.len == MAX_CONTEXTS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Limit of completion field contexts [%d] has been exceeded", MAX_CONTEXTS);
    context.name = arena_copy_str(arena, context.name);
    context.path = arena_copy_str(arena, context.path);
    vec_push(arena, &completion->contexts, context);
    return true;
}

static bool apply_contexts(Field *field, const Json *value, Arena *arena, Error *err)
{
    if (value->type != JSON_ARRAY)
        return value->type == JSON_NULL || define_context(field, value, arena, err);
    JSON_FOR_EACH(definition, value)
        if (!define_context(field, definition, arena, err))
            return false;
    return true;
}

static bool apply_search_analyzer(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return field_find_analyzer(field, value, &field->search_analyzer, err);
}

static bool apply_analyzer(Field *field, const Json *value, Arena *arena, Error *err)
{
    return param_analyzer.apply(field, value, arena, err);
}

static bool completion_finish(Field *field, Error *err)
{
    for (size_t i = 0; i < ALWAYS_SHOWN_PARAMS; i++)
        if (field->param_texts[i].len == 0)
            field->param_texts[i] = str_from(field->type->params[i]->fallback);
    if (!field->analyzer)
        field->analyzer = analyzer_builtin(STR("simple"));
    int64_t max_length = 0;
    if (!str_to_int64(field_param(field, "max_input_length"), &max_length) || max_length == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[max_input_length] must be > 0 but was [0]");
    if (!field_settle_analyzers(field, err))
        return false;
    CompletionField *completion = completion_of(field);
    completion->analyzer = field->analyzer;
    completion->search_analyzer = field->search_analyzer;
    completion->separators = str_is(field_param(field, "preserve_separators"), "true");
    completion->holes = str_is(field_param(field, "preserve_position_increments"), "true");
    completion->max_input_length = (size_t)max_length;
    /* To everything else it is not text. */
    field->analyzer = field->search_analyzer = field->quote_analyzer = NULL;
    return true;
}

static const Param analyzer = {"analyzer", PARAM_STRING, "\"simple\"", .apply = apply_analyzer};
static const Param separators = {"preserve_separators", PARAM_BOOL, "true", .change = PARAM_FIXED};
static const Param holes = {"preserve_position_increments", PARAM_BOOL, "true",
                            .change = PARAM_FIXED};
static const Param max_input_length = {"max_input_length", PARAM_COUNT, "50",
                                       .change = PARAM_UPDATABLE};
static const Param search_analyzer = {"search_analyzer", PARAM_STRING, "\"default\"",
                                      PARAM_UPDATABLE, .apply = apply_search_analyzer};
static const Param contexts = {"contexts", PARAM_ANY, "null", .apply = apply_contexts};
static const Param *const params[] = {&analyzer,        &separators, &holes,      &max_input_length,
                                      &search_analyzer, &contexts,   &param_meta, NULL};

const FieldType completion_field_type = {
    .name = "completion",
    .prototype = {.schema = {.column = COLUMN_ORDINAL, .postings = POSTINGS_DOCS},
                  .format = {.kind = VALUE_STRING},
                  .indexed = true},
    .params = params,
    .finish = completion_finish,
    .takes_whole = is_object,
    .plain_values = inputs_of,
    .index = completion_index,
    .term = refuse_query,
    .fetch = completion_fetch,
};
