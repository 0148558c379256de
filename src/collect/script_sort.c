#include "collect/script_sort.h"
#include <math.h>
#include <stdlib.h>

typedef struct DocString {
    Str text;
    uint32_t offset;
} DocString;

struct ScriptKeys {
    const BoundKey *key;
    DocScriptRun *run;
    bool failed;
    Arena *texts;
    const SortValue *worst;
    const uint16_t *offsets; /* Of the rows being run. */
    uint32_t count;
    DocString *strings; /* Distinct and ascending. */
    uint16_t *places;   /* By offset. */
};

bool script_sort_parse(Arena *arena, const Json *options, SortKey *key, Error *err)
{
    const Json *script = json_get(options, "script"), *type = json_get(options, "type");
    if (!script || !type)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a [_script] sort needs [script] and [type]");
    ScriptSort *sort = arena_new(arena, ScriptSort);
    int choice;
    if (!script_spec_parse(script, &sort->spec, err) ||
        !json_read_choice(type, (const char *const[]){"number", "string", NULL}, &choice, err))
        return false;
    sort->gives_strings = choice == 1;
    /* A script that does not compile fails again when it is bound, as a failure of the shard. */
    Error ignored;
    const Script *compiled = script_compile(&sort->spec, SCRIPT_FOR_SORT, arena, &ignored);
    sort->uses_score = compiled && script_uses(compiled, SCRIPT_VARIABLE_SCORE);
    key->source = SORT_BY_SCRIPT;
    key->script = sort;
    return true;
}

bool script_sort_bind(BoundKey *key, const ShardContext *shard, Error *err)
{
    bool strings = key->spec->script->gives_strings;
    if (strings && key->spec->mode > MODE_MAX)
        return error_set(err, ERR_QUERY_SHARD,
                         "a script sort of type [string] supports only the modes [min] and [max]");
    key->format = value_format_of(strings ? VALUE_STRING : VALUE_DOUBLE);
    key->missing = (SortValue){.type = strings ? SORT_NO_TERM : SORT_REAL};
    key->shard = shard;
    key->script = doc_script_bind(&key->spec->script->spec, SCRIPT_FOR_SORT, shard, err);
    return key->script != NULL;
}

ScriptKeys *script_keys_create(const BoundKey *key, Arena *arena)
{
    ScriptKeys *keys = arena_new(arena, ScriptKeys);
    keys->key = key;
    keys->run = doc_script_open(key->script, arena);
    if (key->spec->script->gives_strings) {
        keys->texts = arena_create_child(arena);
        keys->strings = arena_array(arena, DocString, WINDOW_DOCS);
        keys->places = arena_array(arena, uint16_t, WINDOW_DOCS);
    }
    return keys;
}

void script_keys_enter(ScriptKeys *keys, const ViewSegment *segment)
{
    doc_script_enter(keys->run, segment);
}

static void fail(ScriptKeys *keys, const Error *err)
{
    context_fail(keys->key->shard, err);
    keys->failed = true;
}

static bool keep_string(void *context, uint32_t row, ScriptValue value, Error *err)
{
    ScriptKeys *keys = context;
    Str text;
    if (value.type == SCRIPT_NULL)
        return error_set(err, ERR_NULL_POINTER, "a script sort of type [string] gave null");
    if (!script_text(doc_script_run(keys->run), value, &text, err))
        return false;
    int order = keys->worst ? str_compare(text, keys->worst->term) : 0;
    if (keys->key->spec->descending ? order < 0 : order > 0)
        return true;
    char *copy = arena_try_alloc_raw(keys->texts, text.len + 1, "script sort", err);
    if (copy)
        keys->strings[keys->count++] =
            (DocString){{memcpy(copy, text.ptr, text.len), text.len}, keys->offsets[row]};
    return copy != NULL;
}

/* NULL stays NULL. */
static const float *scores_by_row(const DocBatch *batch, const float *scores, float *rows)
{
    for (uint32_t i = 0; scores && i < batch->count; i++)
        rows[i] = scores[batch->offsets[i]];
    return scores ? rows : NULL;
}

void script_keys_prepare(ScriptKeys *keys, uint32_t window, WindowBits *docs, const float *scores,
                         const SortValue *worst)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    float row_scores[WINDOW_DOCS];
    DocBatch batch = {
        .window = window, .count = window_list(docs, offsets), .offsets = offsets, .bits = docs};
    arena_reset(keys->texts);
    keys->count = 0;
    keys->worst = worst;
    keys->offsets = offsets;
    Error err;
    if (!keys->failed &&
        !doc_script_each(keys->run, &batch, scores_by_row(&batch, scores, row_scores), keep_string,
                         keys, &err))
        fail(keys, &err);
    uint32_t kept = keys->count;
    qsort(keys->strings, kept, sizeof *keys->strings, str_compare_indirect);
    keys->count = 0;
    keys->offsets = NULL;
    window_clear(docs);
    for (uint32_t i = 0; i < kept; i++) {
        DocString string = keys->strings[i];
        window_add(docs, string.offset);
        if (keys->count == 0 || !str_equals(keys->strings[keys->count - 1].text, string.text))
            keys->strings[keys->count++] = string;
        keys->places[string.offset] = (uint16_t)(keys->count - 1);
    }
}

void script_keys_read(ScriptKeys *keys, const DocBatch *batch, const float *scores, int64_t *out)
{
    if (keys->places) {
        for (uint32_t i = 0; i < batch->count; i++)
            out[i] = keys->places[batch->offsets[i]];
        return;
    }
    double numbers[WINDOW_DOCS];
    float row_scores[WINDOW_DOCS];
    Error err;
    if (!keys->failed &&
        !doc_script_doubles(keys->run, batch, scores_by_row(batch, scores, row_scores), numbers,
                            &err))
        fail(keys, &err);
    if (keys->failed) {
        memset(out, 0, batch->count * sizeof *out);
        return;
    }
    /* A NaN may have either sign; Java sorts them all last. */
    for (uint32_t i = 0; i < batch->count; i++)
        out[i] = key_from_double(isnan(numbers[i]) ? NAN : numbers[i]);
}

uint32_t script_keys_find(const ScriptKeys *keys, Str text, bool *present)
{
    uint32_t low = 0, high = keys->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (str_compare(keys->strings[middle].text, text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *present = low < keys->count && str_equals(keys->strings[low].text, text);
    return low;
}

Str script_keys_string(const ScriptKeys *keys, uint32_t place)
{
    return keys->strings[place].text;
}
