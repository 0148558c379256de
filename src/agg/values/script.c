#include "agg/values/script.h"
#include "agg/values/memo.h"
#include "agg/values/reader.h"
#include "mapping/values/address.h"
#include "query/script/doc_script.h"
#include <math.h>

typedef struct ScriptDeriver {
    Deriver base;
    const DocScript *script;
    ValueKind kind;
    const ValuesSource *input; /* Of `_value`; NULL for none. */
    bool input_is_whole;
    bool fails_at_once;
} ScriptDeriver;

typedef struct ScriptState {
    const ScriptDeriver *deriver;
    DocScriptRun *run;
    ValuesReader input;
    Arena *arena; /* For one value. */
    Buf text;
    bool gives_more_than_numbers;
    DerivedSink *sink;
    ScriptMemo memo; /* Made on first use. */
    uint32_t segment_docs;
    Arena *lasting;
} ScriptState;

static void free_text(void *text)
{
    buf_free(text);
}

static void *open_script(const Deriver *base, const ViewSegment *segment, Arena *arena)
{
    const ScriptDeriver *deriver = (const ScriptDeriver *)base;
    ScriptState *state = arena_new(arena, ScriptState);
    *state = (ScriptState){.deriver = deriver,
                           .run = doc_script_open(deriver->script, arena),
                           .input = {deriver->input, arena},
                           .segment_docs = segment->doc_count,
                           .lasting = arena,
                           .arena = arena_create_child(arena)};
    arena_defer(arena, free_text, &state->text);
    doc_script_enter(state->run, segment);
    if (deriver->input)
        values_enter(&state->input, segment);
    return state;
}

static inline int64_t key_of_number(ValueKind kind, double number)
{
    if (kind == VALUE_DOUBLE)
        return key_from_double(isnan(number) ? NAN : number);
    return isnan(number) ? 0 : values_convert_key(KEYS_REAL_TO_LONG, key_from_double(number));
}

static bool add_element(ScriptState *state, uint32_t row, ScriptValue value, Error *err)
{
    ValueKind kind = state->deriver->kind;
    ScriptRun *run = doc_script_run(state->run);
    if (value.type == SCRIPT_NULL)
        return true;
    if (value_kind_has_terms(kind)) {
        Str text;
        if (kind == VALUE_IP)
            arena_reset(state->arena);
        return script_text(run, value, &text, err) &&
               (kind != VALUE_IP || address_parse(text, state->arena, &text, err)) &&
               derived_add_term(state->sink, row, text, err);
    }
    if (kind != VALUE_DOUBLE && script_is_integer(value))
        return derived_add_key(state->sink, row, value.integer, err);
    double number;
    return script_to_double(run, value, &number, err) &&
           derived_add_key(state->sink, row, key_of_number(kind, number), err);
}

static bool add_result(ScriptState *state, uint32_t row, ScriptValue result, Error *err)
{
    const ScriptList *list;
    if (result.type <= SCRIPT_STRING)
        return add_element(state, row, result, err);
    if (!script_elements(doc_script_run(state->run), result, &list, err))
        return false;
    for (uint32_t i = 0; i < list->len; i++) {
        if (!add_element(state, row, list->items[i], err))
            return false;
    }
    return true;
}

static ScriptMemo memo_of(ScriptState *state)
{
    if (!state->memo.entries)
        state->memo = memo_create(state->segment_docs, state->lasting);
    return state->memo;
}

static bool is_one_value(ScriptValue result)
{
    return result.type != SCRIPT_NULL && result.type <= SCRIPT_STRING;
}

/* A parent may keep the document from the aggregation, so an exception counts only once the two
 * meet. A script that runs into a limit would make that slow for every document. */
static bool postpone_failure(ScriptState *state, uint32_t row, const Error *err)
{
    if (state->deriver->fails_at_once || err->kind != ERR_SCRIPT ||
        script_run_is_exhausted(doc_script_run(state->run)))
        return false;
    derived_fail_row(state->sink, row, err);
    return true;
}

/* Sets `done` unless some result is no number, or a long that a double may have rounded. */
static bool derive_numbers(ScriptState *state, const DocBatch *batch, const float *scores,
                           bool *done, Error *err)
{
    ValueKind kind = state->deriver->kind;
    double numbers[WINDOW_DOCS];
    if (!doc_script_doubles(state->run, batch, scores, numbers, err))
        return err->kind == ERR_SCRIPT && !script_run_is_exhausted(doc_script_run(state->run));
    for (uint32_t i = 0; kind != VALUE_DOUBLE && i < batch->count; i++) {
        if (fabs(numbers[i]) >= 0x1p53)
            return true;
    }
    int64_t *keys = derived_add_one_each(state->sink, err);
    for (uint32_t i = 0; keys && i < batch->count; i++)
        keys[i] = key_of_number(kind, numbers[i]);
    *done = true;
    return keys != NULL;
}

/* Goes on from `*next` for as long as the script reads no further field. */
static bool derive_rows(ScriptState *state, uint32_t *next, uint32_t end, const float *scores,
                        Error *err)
{
    ScriptColumn columns[MEMO_INPUTS_MAX];
    size_t count = doc_script_input_count(state->run);
    bool remembers = count <= MEMO_INPUTS_MAX;
    for (size_t i = 0; remembers && i < count; i++)
        columns[i] = doc_script_input(state->run, i);
    ScriptMemo memo = remembers ? memo_of(state) : (ScriptMemo){0};
    for (uint32_t row = *next; row < end; row++) {
        MemoInputs inputs;
        MemoEntry *entry = remembers && memo_read_inputs(columns, count, row, &inputs)
                               ? memo_place(memo, &inputs)
                               : NULL;
        if (entry && memo_holds(entry, &inputs)) {
            if (!derived_add_key(state->sink, row, entry->key, err))
                return false;
            continue;
        }
        ScriptValue result;
        bool ok = doc_script_row(state->run, row, scores ? scores[row] : 0, &result, err) &&
                  add_result(state, row, result, err);
        if (!ok && !postpone_failure(state, row, err))
            return false;
        if (doc_script_input_count(state->run) != count) {
            *next = row + 1;
            return true;
        }
        if (ok && entry && is_one_value(result))
            *entry = (MemoEntry){inputs, derived_last_key(state->sink)};
    }
    *next = end;
    return true;
}

static bool derive_documents(void *context, const DocBatch *batch, const float *scores,
                             DerivedSink *sink, Error *err)
{
    ScriptState *state = context;
    state->sink = sink;
    if (!state->gives_more_than_numbers && !value_kind_has_terms(state->deriver->kind)) {
        bool done = false, ok = derive_numbers(state, batch, scores, &done, err);
        if (done || !ok)
            return ok;
        state->gives_more_than_numbers = true;
    }
    doc_script_enter_batch(state->run, batch);
    for (uint32_t row = 0; row < batch->count;) {
        if (!derive_rows(state, &row, batch->count, scores, err))
            return false;
    }
    return true;
}

static ScriptValue input_value(ScriptState *state, ColumnValues values, uint32_t i)
{
    const ValuesSource *input = state->deriver->input;
    if (!values_have_terms(input)) {
        if (state->deriver->input_is_whole)
            return script_long(values.keys[i]);
        return script_double(values.doubles[i]);
    }
    state->text.len = 0;
    value_format_term(&input->format, values_terms_get(&state->input.terms, values.ordinals[i]),
                      &state->text);
    return script_string(buf_str(&state->text));
}

static bool derive_values(void *context, const DocBatch *batch, const float *scores,
                          DerivedSink *sink, Error *err)
{
    ScriptState *state = context;
    const ScriptDeriver *deriver = state->deriver;
    ColumnValues values;
    state->sink = sink;
    if (!(values_have_terms(deriver->input) ? values_read_ordinals
          : deriver->input_is_whole         ? values_read_keys
                                    : values_read_doubles)(&state->input, batch, &values, err))
        return false;
    ScriptMemo memo = memo_of(state);
    bool has_terms = values_have_terms(deriver->input);
    for (uint32_t i = 0; i < values.count; i++) {
        uint32_t row = values.rows ? values.rows[i] : i;
        MemoInputs inputs = {.form = 1};
        if (has_terms)
            inputs.values[0] = values.ordinals[i];
        else
            memcpy(inputs.values, &values.keys[i], sizeof(int64_t));
        MemoEntry *entry = memo_place(memo, &inputs);
        if (memo_holds(entry, &inputs)) {
            if (!derived_add_key(sink, row, entry->key, err))
                return false;
            continue;
        }
        ScriptValue result;
        bool ok = doc_script_value(state->run, window_base(batch->window) + batch->offsets[row],
                                   scores ? scores[row] : 0, input_value(state, values, i), &result,
                                   err) &&
                  add_result(state, row, result, err);
        if (!ok && !postpone_failure(state, row, err))
            return false;
        if (ok && is_one_value(result) && doc_script_input_count(state->run) == 0)
            *entry = (MemoEntry){inputs, derived_last_key(sink)};
    }
    return true;
}

/* As in Elasticsearch, a script over numbers gives doubles, unless dates are wanted. */
static ValueKind result_kind(const ValuesSource *input, const ValuesSpec *spec, ValuesUse use)
{
    ValueKind kind = input->format.kind;
    if (value_kind_has_terms(kind))
        return kind == VALUE_IP ? VALUE_IP : VALUE_STRING;
    if (use == VALUES_WHOLE_DATES || spec->field.len == 0)
        return kind == VALUE_LONG && use == VALUES_NUMBERS ? VALUE_DOUBLE : kind;
    return kind == VALUE_DATE && use == VALUES_DATES ? VALUE_DATE : VALUE_DOUBLE;
}

bool values_script_bind(ValuesSource *source, const ValuesSpec *spec, ValuesUse use,
                        bool keeps_repeats, const ShardContext *shard, Error *err)
{
    ScriptSpec script;
    ScriptDeriver deriver = {.kind = result_kind(source, spec, use),
                             .input = spec->field.len ? source : NULL,
                             .input_is_whole = use == VALUES_WHOLE_DATES,
                             .fails_at_once = spec->sees_all_matches};
    if (!script_spec_parse(spec->script, &script, err) ||
        !(deriver.script = doc_script_bind(&script, SCRIPT_FOR_AGGREGATION, shard, err)))
        return false;
    if (deriver.input && !source->field && !source->has_missing)
        return true;
    deriver.base = (Deriver){.needs_scores = doc_script_needs_score(deriver.script),
                             .reads_all = spec->sees_all_documents,
                             .keeps_repeats = keeps_repeats,
                             .open = open_script,
                             .derive = deriver.input ? derive_values : derive_documents};
    return values_source_derive(source, &deriver.base, deriver.kind, shard, err);
}
