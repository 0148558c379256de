/* The readers of `trawl load`. Records are one line each however the text is cut, and those made
 * from CSV are JSON. */
#include "base/hash.h"
#include "cli/load/csv_reader.h"
#include <stdlib.h>

typedef struct Outcome {
    Arena *arena;
    bool from_csv;
    uint64_t digest;
} Outcome;

static bool on_record(void *context, size_t line, Str json, Error *err)
{
    Outcome *outcome = context;
    if (str_find(json, '\n') != STR_NOT_FOUND ||
        (outcome->from_csv && !json_parse(outcome->arena, json, err)))
        abort();
    outcome->digest = hash_bytes(json.ptr, json.len, outcome->digest + line);
    return true;
}

static void on_rejection(void *context, size_t line, const char *reason UNUSED)
{
    ((Outcome *)context)->digest += line;
}

static bool feed(Reader *reader, Str text, size_t step)
{
    Error err;
    for (size_t at = 0; at < text.len; at += step)
        if (!reader->feed(reader, str_slice(text, at, MIN(at + step, text.len)), &err))
            return false;
    return reader->feed(reader, STR_NONE, &err);
}

static uint64_t read_all(Str text, size_t step)
{
    Arena *arena = arena_create(NULL);
    Outcome outcome = {arena, !json_reader_recognizes(text), 0};
    RecordSink sink = {on_record, on_rejection, &outcome};
    if (outcome.from_csv) {
        CsvSchema schema = {.arena = arena};
        CsvLayout layout = csv_find_layout(text, schema.layout);
        CsvLines totals = {0};
        Error err;
        if (feed(csv_survey_create(arena, &schema, "input", layout, &totals), text, step) &&
            csv_schema_settle(&schema, &err))
            feed(csv_reader_create(arena, &schema, layout, &totals, sink), text, step);
    } else {
        feed(json_reader_create(arena, text, sink), text, step);
    }
    arena_free(arena);
    return outcome.digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size};
    if (read_all(text, size + 1) != read_all(text, 1))
        abort();
    return 0;
}
