#include "ingest/patterns/grok.h"
#include "ingest/field.h"
#include "ingest/patterns/bank.h"
#include "json/number.h"

typedef struct GrokStep {
    FieldOptions field;
    Grok *patterns;
    size_t count, most_captures;
    bool trace_match, validate_only;
} GrokStep;

/* One thread's. */
typedef struct Matching {
    RegexMatcher **matchers;
    ScriptValue *values; /* For each capture. */
} Matching;

static bool read_dictionary(GrokDictionary *dictionary, const Json *options, Arena *arena,
                            Error *err)
{
    Str mode = STR_NONE;
    if (!ingest_option_string(options, "ecs_compatibility", &mode, err) ||
        !grok_read_ecs_mode(mode, &dictionary->ecs, err))
        return false;
    const Json *own = json_get(options, "pattern_definitions");
    if (!own)
        return true;
    if (!json_expect(own, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(definition, own) {
        if (!json_expect(definition, JSON_STRING, err))
            return false;
        str_map_put(arena, &dictionary->own, definition->key, (void *)&definition->text);
    }
    return true;
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    enum { QUOTED_MAX = ERROR_TEXT_MAX / 3 };
    GrokStep *step = config;
    GrokDictionary dictionary = {0};
    const Json *patterns;
    if (!field_options_compile(config, options, arena, err) ||
        !(patterns = ingest_option_required(options, "patterns", err)) ||
        !json_expect(patterns, JSON_ARRAY, err) ||
        !ingest_option_bool(options, "trace_match", &step->trace_match, err) ||
        !ingest_option_bool(options, "validate_only", &step->validate_only, err) ||
        !read_dictionary(&dictionary, options, arena, err))
        return false;
    if (patterns->len == 0)
        return error_set(err, ERR_PARSE, "[patterns] List of patterns must not be empty");
    step->patterns = arena_array(arena, Grok, patterns->len);
    JSON_FOR_EACH(pattern, patterns) {
        Grok *grok = &step->patterns[step->count++];
        if (pattern->type != JSON_STRING)
            return error_set(err, ERR_PARSE, "[patterns] must hold strings");
        if (!grok_compile(grok, pattern->text, &dictionary, arena, err)) {
            Error cause = *err;
            return error_set(
                err, ERR_PARSE, "[patterns] Invalid regex pattern found in: [%.*s]. %s",
                (int)MIN(pattern->text.len, QUOTED_MAX), pattern->text.ptr, cause.reason);
        }
        step->most_captures = MAX(step->most_captures, grok->len);
    }
    return true;
}

static Matching *matching_of(const GrokStep *step, Arena *arena)
{
    Matching *matching = arena_local(arena, step, sizeof *matching);
    if (!matching->matchers) {
        matching->matchers = arena_array(arena, RegexMatcher *, step->count);
        matching->values = arena_array(arena, ScriptValue, step->most_captures + 1);
    }
    return matching;
}

/* The patterns are alternatives: the match that starts first wins, and then the earlier pattern.
 * Nearly always one matches at the start, so all are tried there before any is searched for.
 * `winner` is `step->count` if none matches. */
static bool choose(const GrokStep *step, Matching *matching, IngestRun *run, Str text,
                   size_t *winner, Error *err)
{
    *winner = step->count;
    for (int pass = 0; pass < 2 && *winner == step->count; pass++) {
        size_t last_start = pass == 0 ? 0 : text.len;
        for (size_t i = 0; i < step->count; i++) {
            if (!matching->matchers[i])
                matching->matchers[i] = regex_matcher_create(run->arena, step->patterns[i].regex);
            RegexMatcher *matcher = matching->matchers[i];
            regex_begin(matcher, text);
            RegexOutcome outcome = regex_find_until(matcher, last_start, err);
            if (!script_host_spend(run->doc->values, regex_steps(matcher), err))
                return false;
            if (outcome == REGEX_FAILED)
                return error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                                  "grok pattern [%zu] was stopped: it backtracks too much on a "
                                  "text of [%zu] bytes",
                                  i, text.len);
            if (outcome == REGEX_MATCH) {
                size_t start = (size_t)(regex_group(matcher, 0).ptr - text.ptr);
                *winner = i;
                if (start == 0)
                    return true;
                last_start = start - 1;
            }
            if (!task_check(run->doc->task, err))
                return false;
        }
    }
    return true;
}

static bool convert(Str text, CaptureType type, ScriptValue *value)
{
    int64_t integer = 0;
    double real = 0;
    float single = 0;
    bool ok = true;
    switch (type) {
    case CAPTURE_STRING:
        *value = script_string(text);
        break;
    case CAPTURE_INT:
        ok = str_to_int64(text, &integer) && integer == (int32_t)integer;
        *value = script_int((int32_t)integer);
        break;
    case CAPTURE_LONG:
        ok = str_to_int64(text, &integer);
        *value = script_long(integer);
        break;
    case CAPTURE_FLOAT:
        ok = number_parse_float(str_trim(text), &single);
        *value = (ScriptValue){.type = SCRIPT_FLOAT, .real = single};
        break;
    case CAPTURE_DOUBLE:
        ok = number_parse_double(str_trim(text), &real);
        *value = script_double(real);
        break;
    case CAPTURE_BOOLEAN:
        *value = script_boolean(str_equals_ignoring_case(text, STR("true")));
        break;
    }
    return ok;
}

/* Each field's value stands at its first capture: null, one value, or a list of several. */
static bool gather(const Grok *grok, const RegexMatcher *matcher, IngestDoc *doc,
                   ScriptValue *values, Error *err)
{
    for (uint32_t i = 0; i < grok->len; i++) {
        const GrokCapture *capture = &grok->items[i];
        Str text = regex_group(matcher, i + 1);
        ScriptValue value, *field = &values[capture->first];
        values[i] = script_null();
        if (!text.ptr)
            continue;
        if (!convert(text, capture->type, &value))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%.*s] is not a number of the type it was given. For input string: "
                             "\"%.*s\"",
                             STR_ARG(capture->field), STR_ARG(text));
        if (field->type == SCRIPT_NULL) {
            *field = value;
            continue;
        }
        if (field->type != SCRIPT_LIST)
            *field = script_new_list(doc->values, field, 1);
        script_list_add(doc->values, *field, value);
    }
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const GrokStep *step = config;
    IngestDoc *doc = run->doc;
    ScriptValue source;
    if (!ingest_read_as(doc, step->field.source, SCRIPT_STRING, step->field.ignore_missing, &source,
                        err))
        return false;
    if (source.type == SCRIPT_NULL)
        return true;
    Matching *matching = matching_of(step, run->arena);
    size_t winner;
    if (!choose(step, matching, run, script_str(source), &winner, err))
        return false;
    if (winner == step->count)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Provided Grok expressions do not match field value: [%.*s]",
                         STR_ARG(script_str(source)));
    if (step->validate_only)
        return true;
    const Grok *grok = &step->patterns[winner];
    if (!gather(grok, matching->matchers[winner], doc, matching->values, err))
        return false;
    for (size_t i = 0; i < grok->len; i++)
        if (matching->values[i].type != SCRIPT_NULL &&
            !ingest_set(doc, grok->items[i].field, matching->values[i], err))
            return false;
    return !step->trace_match ||
           ingest_set(doc, STR("_ingest._grok_match_index"),
                      script_string(arena_format(doc->scratch, "%zu", winner)), err);
}

const ProcessorType grok_processor = {
    "grok",
    "field patterns pattern_definitions ecs_compatibility trace_match validate_only ignore_missing",
    sizeof(GrokStep), compile, apply};
