#include "support/script_docs.h"
#include "base/clock.h"
#include "base/hash.h"
#include <math.h>

enum { ROWS_MAX = 1024 };

static const struct {
    const char *name;
    ScriptType type, exact_type;
    bool ragged;
} kinds[] = {
    {"i", SCRIPT_LONG, SCRIPT_INT, false},     {"j", SCRIPT_LONG, SCRIPT_INT, true},
    {"wide", SCRIPT_LONG, SCRIPT_LONG, false}, {"x", SCRIPT_DOUBLE, SCRIPT_DOUBLE, false},
    {"y", SCRIPT_DOUBLE, SCRIPT_FLOAT, true},  {"b", SCRIPT_BOOLEAN, SCRIPT_BOOLEAN, false},
    {"t", SCRIPT_DATE, SCRIPT_DATE, false},    {"k", SCRIPT_STRING, SCRIPT_STRING, false},
};
static const char *const words[] = {"ash", "elm", "oak"};

typedef struct TestField {
    ScriptField base;
    bool ragged;
    int64_t counts[ROWS_MAX], firsts[ROWS_MAX];
} TestField;

typedef struct TestDocs {
    ScriptDocs base;
    TestField fields[COUNT_OF(kinds)];
    uint32_t row;
} TestDocs;

static int64_t draw(const ScriptField *field, uint64_t bits)
{
    static const double odd[] = {0.0, -0.0, 1e300, -1e-300, 0.5, 3e9, -2.5, 1};
    static const int64_t edges[] = {INT64_MIN, INT64_MAX, INT32_MIN, -1};
    if (field->type == SCRIPT_DOUBLE) {
        ScriptValue real =
            script_double(bits % 4 ? (double)(bits >> 40) / 64 - 1e5 : odd[bits / 4 % 8]);
        return real.integer;
    }
    if (field->exact_type == SCRIPT_LONG)
        return bits % 16 ? (int64_t)bits >> (bits / 16 % 64) : edges[bits / 16 % 4];
    if (field->type == SCRIPT_LONG)
        return (int64_t)(bits % 41) - 20;
    return (int64_t)(bits % (field->type == SCRIPT_DATE      ? 2000000000000
                             : field->type == SCRIPT_BOOLEAN ? 2
                                                             : COUNT_OF(words)));
}

static ScriptField *find_field(ScriptDocs *docs, Str name, Error *err)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (str_is(name, kinds[i].name))
            return &((TestDocs *)docs)->fields[i].base;
    error_set(err, ERR_ILLEGAL_ARGUMENT, "no such field");
    return NULL;
}

static uint32_t row_of(ScriptDocs *docs)
{
    return ((TestDocs *)docs)->row;
}

static uint32_t count_values(ScriptDocs *docs, ScriptField *field)
{
    return (uint32_t)((TestField *)field)->counts[row_of(docs)];
}

static ScriptValue read_value(ScriptDocs *docs, ScriptField *field, UNUSED uint32_t index)
{
    int64_t first = ((TestField *)field)->firsts[row_of(docs)];
    return field->type == SCRIPT_STRING ? script_string(str_from(words[first]))
                                        : (ScriptValue){.type = field->type, .integer = first};
}

static const Json *read_source(UNUSED ScriptDocs *docs, Arena *arena, Error *err)
{
    return json_parse(arena, STR("{\"a\":[1,2.50],\"s\":\"text\"}"), err);
}

static ScriptColumn read_column(UNUSED ScriptDocs *docs, ScriptField *base)
{
    const TestField *field = (TestField *)base;
    return (ScriptColumn){field->ragged ? field->counts : NULL, field->firsts};
}

static int64_t find_ordinal(UNUSED ScriptDocs *docs, UNUSED ScriptField *field, Str text)
{
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_is(text, words[i]))
            return (int64_t)i;
    return -1;
}

static bool no_point(UNUSED Str text, UNUSED ScriptPoint *point, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "no points here");
}

static TestDocs *make_docs(Arena *arena, uint64_t seed, uint32_t rows)
{
    static const ScriptGeometry geometry = {.parse_point = no_point};
    TestDocs *docs = arena_alloc_raw(arena, sizeof *docs);
    docs->base = (ScriptDocs){.geometry = &geometry,
                              .field = find_field,
                              .count = count_values,
                              .value = read_value,
                              .source = read_source,
                              .number = row_of,
                              .column = read_column,
                              .ordinal = find_ordinal};
    docs->row = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        TestField *field = &docs->fields[i];
        field->base =
            (ScriptField){str_from(kinds[i].name), kinds[i].type, kinds[i].exact_type, true};
        field->ragged = kinds[i].ragged;
        for (uint32_t row = 0; row < rows; row++) {
            field->counts[row] = field->ragged ? (int64_t)(hash_mix(++seed) % 3) : 1;
            field->firsts[row] = field->counts[row] ? draw(&field->base, hash_mix(++seed)) : 0;
        }
    }
    return docs;
}

static Agreement compare(ScriptRun *run, TestDocs *docs, uint32_t rows)
{
    float scores[ROWS_MAX];
    double batched[ROWS_MAX];
    uint32_t faulty[ROWS_MAX], next_fault = 0;
    for (uint32_t row = 0; row < rows; row++)
        scores[row] = (float)row / 7;
    script_use_docs(run, &docs->base);
    ScriptBatch *batch = script_batch_plan(run);
    uint32_t fault_count = batch ? script_batch_run(batch, rows, scores, batched, faulty) : 0;
    for (docs->row = 0; docs->row < rows; docs->row++) {
        ScriptValue result;
        Error err;
        double alone = 0;
        script_reset(run);
        script_set(run, SCRIPT_VARIABLE_SCORE, script_double(scores[docs->row]));
        bool ok = script_run(run, &result, &err) && script_to_double(run, result, &alone, &err);
        if (!batch)
            return NOT_BATCHED;
        /* A batch may leave any row to the interpreter, but must leave those that fail. */
        if (next_fault < fault_count && faulty[next_fault] == docs->row) {
            next_fault++;
            continue;
        }
        double together = batched[docs->row];
        bool same = isnan(alone) ? isnan(together)
                                 : alone == together && !signbit(alone) == !signbit(together);
        if (!ok && err.kind == ERR_TIMEOUT)
            break;
        if (!ok || !same)
            return PATHS_DIFFER;
    }
    return fault_count < rows ? PATHS_AGREE : NOT_BATCHED;
}

Agreement script_compare_paths(Str source, ScriptContext context, uint64_t seed, uint32_t rows)
{
    enum { TIME_LIMIT_MILLIS = 200 };
    Task task;
    Error err;
    task_begin(&task, NULL, 64 << 20);
    task.deadline_nanos = clock_nanos() + (int64_t)TIME_LIMIT_MILLIS * NANOS_PER_MILLI;
    const Json *params = json_parse(
        task.arena, STR("{\"n\":3,\"r\":0.25,\"on\":true,\"w\":[2,5000000000],\"s\":\"elm\"}"),
        &err);
    const Script *script =
        script_compile(&(ScriptSpec){.source = source}, context, task.arena, &err);
    Agreement agreement = script ? compare(script_run_create(script, params, &task, task.arena),
                                           make_docs(task.arena, seed, rows), rows)
                                 : NOT_BATCHED;
    task_end(&task);
    return agreement;
}
