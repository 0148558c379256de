/* `trawl load`. Every file is opened and surveyed before a record is sent, so that a
 * wrong name or an ambiguous column loads nothing. */
#include "base/units.h"
#include "cli/api.h"
#include "cli/load/csv_reader.h"
#include "cli/load/fractions.h"
#include "cli/load/input.h"
#include "cli/load/record_id.h"
#include "cli/load/sender.h"
#include <unistd.h>

enum { DEFAULT_RETRY_MILLIS = 120000 };

static const Option options[] = {
    API_OPTIONS,
    {"id-field", "FIELD", "Take each document's id from this field"},
    {"format", "json|csv", "The files' format (default: by name, then by content)"},
    {"retry-for", "TIME", "How long to retry while the server is overloaded (default: 2m)"},
    {"separator", "CHAR", "CSV: the separator, or `tab` (default: detected)"},
    {"header-line", "N", "CSV: the line with the columns' names (default: detected)"},
    {"text", "COLUMN,...", "CSV: keep these columns as written; `*` matches anything"},
    {"decimal", "point|comma", "CSV: the decimal mark"},
    {"date-order", "dmy|mdy", "CSV: whether 01/02/2024 is in February or in January"},
    {"serial-dates", "COLUMN,...", "CSV: these hold a spreadsheet's day numbers; or `none`"},
    {"keep-totals", NULL, "CSV: also load the rows that total those above them"},
    {0},
};

typedef enum Format { FORMAT_UNKNOWN = -1, FORMAT_JSON, FORMAT_CSV } Format;

typedef struct Source {
    const char *path;
    const char *name; /* For messages. */
    Format format;
    CsvLayout layout;
    CsvLines totals;
    Input *input; /* A file is closed between the passes; a pipe cannot be. */
} Source;

typedef struct Load {
    const Arguments *arguments;
    Arena *arena;
    const char *index;
    Str id_field;
    Format format;
    int64_t retry_millis;
    CsvSchema schema;
    Fractions fractions;
    VEC(Source) sources;
    uint64_t total_bytes, finished_bytes;

    Report report;
    Sender *sender;
    const Source *source; /* The one being sent. */
    bool at_first_record;
    Arena *record_arena;
} Load;

static bool read_csv_options(const Arguments *arguments, CsvSchema *schema, Error *err)
{
    static const char *const marks[] = {"point", "comma", NULL};
    static const char *const orders[] = {"dmy", "mdy", NULL};
    int mark = -1, order = -1;
    int64_t header_line = 0;
    if (!arguments_choice(arguments, "decimal", marks, &mark, err) ||
        !arguments_choice(arguments, "date-order", orders, &order, err) ||
        !arguments_int(arguments, "header-line", 1, INT32_MAX, &header_line, err))
        return false;
    if (mark >= 0)
        schema->forbidden_readings |= mark == 0 ? READ_DECIMAL_COMMA : READ_DECIMAL_POINT;
    if (order >= 0)
        schema->forbidden_readings |= order == 0 ? READ_MONTH_FIRST : READ_DAY_FIRST;
    schema->layout.header_line = (size_t)header_line;
    schema->text_columns =
        arena_split(schema->arena, str_from(arguments_get(arguments, "text")), ',');
    schema->serial_columns =
        arena_split(schema->arena, str_from(arguments_get(arguments, "serial-dates")), ',');
    schema->keeps_totals = arguments_get(arguments, "keep-totals") != NULL;
    Str separator = str_from(arguments_get(arguments, "separator"));
    if (str_is(separator, "tab") || str_is(separator, "\\t"))
        separator = STR("\t");
    if (separator.ptr && separator.len != 1)
        return error_set(err, ERR_VALIDATION, "--separator takes one ASCII character, or `tab`");
    if (separator.ptr)
        schema->layout.separator = separator.ptr[0];
    return true;
}

static void add_source(Load *load, const char *path)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    vec_push(load->arena, &load->sources, (Source){.path = path, .name = name});
}

static bool read_arguments(Load *load, const Arguments *arguments, Error *err)
{
    static const char *const formats[] = {"json", "csv", NULL};
    *load = (Load){.arguments = arguments,
                   .arena = arguments->arena,
                   .index = arguments->operands.items[0],
                   .id_field = str_from(arguments_get(arguments, "id-field")),
                   .retry_millis = DEFAULT_RETRY_MILLIS,
                   .fractions.arena = arguments->arena};
    load->schema = (CsvSchema){.arena = load->arena, .id_column = load->id_field};
    for (size_t i = 1; i < arguments->operands.len; i++)
        add_source(load, arguments->operands.items[i]);
    if (!*load->index || (load->sources.len == 0 && isatty(STDIN_FILENO)))
        return error_set(err, ERR_VALIDATION, "expected an index, and a file or piped input");
    if (load->sources.len == 0)
        add_source(load, "-");
    int format = FORMAT_UNKNOWN;
    const char *retry = arguments_get(arguments, "retry-for");
    if (!arguments_choice(arguments, "format", formats, &format, err) ||
        (retry && !units_parse_millis(str_from(retry), "--retry-for", &load->retry_millis, err)))
        return false;
    load->format = (Format)format;
    return read_csv_options(arguments, &load->schema, err);
}

static Format detect_format(Str path, Str head)
{
    if (str_ends_with(path, STR(".gz")))
        path.len -= 3;
    Str extension = str_skip(path, str_find_last(path, '.') + 1);
    if (str_equals_ignoring_case(extension, STR("csv")) ||
        str_equals_ignoring_case(extension, STR("tsv")))
        return FORMAT_CSV;
    bool named_json = str_ends_with(extension, STR("json")) || str_is(extension, "jsonl");
    return named_json || json_reader_recognizes(head) ? FORMAT_JSON : FORMAT_CSV;
}

static bool pump(Load *load, Input *input, Reader *reader, Error *err)
{
    Str chunk;
    do {
        if (!input_next(input, &chunk, err) || !reader->feed(reader, chunk, err))
            return false;
        if (load->sender)
            report_position(&load->report, load->finished_bytes + input_position(input),
                            load->total_bytes);
    } while (chunk.len);
    return true;
}

static bool survey_csv(Load *load, Source *source, Error *err)
{
    Input *input = source->input;
    if (!input_is_file(input) && !input_spool(input, err))
        return false;
    source->layout = csv_find_layout(input_head(input), load->schema.layout);
    if (source->layout.header_line > 1 && !load->schema.layout.header_line)
        command_say("%s: taking line %zu as the header", source->name, source->layout.header_line);
    Arena *arena = arena_create(NULL);
    Reader *survey =
        csv_survey_create(arena, &load->schema, source->name, source->layout, &source->totals);
    bool ok = pump(load, input, survey, err) && input_rewind(input, err);
    arena_free(arena);
    if (source->totals.len)
        command_say("%s: leaving out %zu %s, from line %zu. Give --keep-totals to load them",
                    source->name, source->totals.len,
                    source->totals.len == 1 ? "row of totals" : "rows of totals",
                    source->totals.items[0]);
    return ok;
}

static bool survey_record(void *context, size_t line UNUSED, Str json, Error *err UNUSED)
{
    Load *load = context;
    arena_reset(load->record_arena);
    fractions_survey(&load->fractions, json, load->record_arena);
    return true;
}

/* A pipe may never end, so only its head is looked at. Sending comes upon any fault again. */
static void survey_json(Load *load, Input *input)
{
    Error ignored;
    Arena *arena = arena_create(NULL);
    load->record_arena = arena_create_child(arena);
    Str head = input_head(input);
    Reader *survey = json_reader_create(arena, head, (RecordSink){survey_record, .context = load});
    if (input_is_file(input))
        pump(load, input, survey, &ignored);
    else if (survey->feed(survey, head, &ignored))
        survey->feed(survey, STR_NONE, &ignored);
    arena_free(arena);
}

static bool prepare_source(Load *load, Source *source, Error *err)
{
    if (!(source->input = input_open(source->path, err)))
        return false;
    Str head = input_head(source->input);
    if (str_find(str_slice(head, 0, MIN(head.len, 16)), '\0') != STR_NOT_FOUND)
        return error_set(err, ERR_PARSE,
                         "not UTF-8 text. Save it as UTF-8 JSON or CSV, or convert it with iconv");
    source->format =
        load->format != FORMAT_UNKNOWN ? load->format : detect_format(str_from(source->path), head);
    if (source->format == FORMAT_CSV && !survey_csv(load, source, err))
        return false;
    if (source->format == FORMAT_JSON)
        survey_json(load, source->input);
    load->total_bytes += input_size(source->input);
    if (input_is_file(source->input)) {
        input_close(source->input);
        source->input = NULL;
    }
    return true;
}

static bool settle_columns(CsvSchema *schema, Error *err)
{
    VEC_FOR_EACH(entry, &schema->columns) {
        const CsvColumn *column = entry->value;
        const NotedCell *misfit = &column->misfit;
        if (csv_column_is_unexpected_text(column))
            command_say("%s: column [%.*s] stays text, because of [%s] on line %zu",
                        misfit->place.file, STR_ARG(column->name), misfit->text,
                        misfit->place.line);
    }
    return csv_schema_settle(schema, err);
}

static void on_rejection(void *context, size_t line, const char *reason)
{
    Load *load = context;
    report_rejected(&load->report, load->source->name, line, str_from(reason));
}

static bool on_record(void *context, size_t line, Str json, Error *err)
{
    Load *load = context;
    Record record = {.file = load->source->name, .line = line, .json = json};
    arena_reset(load->record_arena);
    if (load->at_first_record && record_is_bulk_action(load->record_arena, json))
        return error_set(err, ERR_PARSE,
                         "line %zu is a bulk action, not a document. POST this file to /%s/_bulk",
                         line, load->index);
    load->at_first_record = false;
    bool is_unwrapped = record_unwrap(load->record_arena, &record, err);
    bool is_plain_json = load->source->format == FORMAT_JSON && record.json.ptr == json.ptr;
    if (!is_unwrapped ||
        (load->id_field.len && !record_take_id(load->record_arena, &record, load->id_field, err))) {
        on_rejection(load, line, err->reason);
        return true;
    }
    if (is_plain_json)
        record.json = fractions_apply(&load->fractions, record.json, load->record_arena);
    return sender_add(load->sender, &record, err);
}

static bool send_source(Load *load, Source *source, Error *err)
{
    if (!source->input && !(source->input = input_open(source->path, err)))
        return false;
    load->source = source;
    load->at_first_record = true;
    Arena *arena = arena_create(NULL);
    load->record_arena = arena_create_child(arena);
    RecordSink sink = {on_record, on_rejection, load};
    Reader *reader =
        source->format == FORMAT_CSV
            ? csv_reader_create(arena, &load->schema, source->layout, &source->totals, sink)
            : json_reader_create(arena, input_head(source->input), sink);
    bool ok = pump(load, source->input, reader, err);
    arena_free(arena);
    load->finished_bytes += input_size(source->input);
    input_close(source->input);
    source->input = NULL;
    return ok;
}

static bool for_each_source(Load *load, bool (*visit)(Load *, Source *, Error *), Error *err)
{
    VEC_FOR_EACH(source, &load->sources)
        if (!visit(load, source, err))
            return error_set(err, err->kind, "%s: %s", source->name, err->reason);
    return true;
}

static bool refresh(const Load *load, Error *err)
{
    HttpClient *client = api_client_create(load->arguments, err);
    HttpCall call = {.method = "POST", .target = api_target(load->arena, load->index, "_refresh")};
    HttpReply reply;
    bool ok = client && http_client_call(client, &call, &reply, err) &&
              api_read_reply(load->arena, reply, err);
    http_client_free(client);
    return ok;
}

/* Its fields may be keywords, in which 10.0 is not 10. */
static bool index_exists(const Load *load)
{
    Error ignored;
    HttpClient *client = api_client_create(load->arguments, &ignored);
    HttpCall call = {.method = "HEAD", .target = api_target(load->arena, load->index, "")};
    HttpReply reply;
    bool exists =
        client && http_client_call(client, &call, &reply, &ignored) && reply.status == 200;
    http_client_free(client);
    return exists;
}

static bool send_all(Load *load, Error *err)
{
    Report *report = &load->report;
    report_begin(report);
    if (load->fractions.has_late_one && index_exists(load))
        load->fractions.has_late_one = false;
    BulkTarget target = {api_target(load->arena, load->index, "_bulk"), load->retry_millis, report};
    if (!(load->sender = sender_start(load->arguments, target, err)))
        return false;
    bool ok = for_each_source(load, send_source, err);
    ok = sender_finish(load->sender, err) && ok;
    Error ignored;
    if (report->loaded)
        ok = refresh(load, ok ? err : &ignored) && ok;
    if (ok || report->loaded || report->bar.is_shown)
        report_end(report, load->index);
    return ok && (report->rejected == 0 || error_set(err, ERR_NONE, "records were rejected"));
}

static bool run_load(const Arguments *arguments, Error *err)
{
    Load load;
    bool ok = read_arguments(&load, arguments, err) &&
              for_each_source(&load, prepare_source, err) && settle_columns(&load.schema, err) &&
              send_all(&load, err);
    VEC_FOR_EACH(source, &load.sources)
        input_close(source->input);
    return ok;
}

const Command load_command = {
    .name = "load",
    .operands = "INDEX [FILE]...",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .summary = "Load NDJSON, JSON, CSV or a dump, gzipped or not, from files or standard input",
    .options = options,
    .run = run_load,
};
