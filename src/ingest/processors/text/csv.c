/* One line of CSV. libcsv does not serve: it always trims, and ends a field at a line break. */
#include "base/vec.h"
#include "ingest/field.h"

typedef struct Csv {
    FieldOptions field;
    StrList targets;
    Str separator, quote;
    bool trim;
    const Json *empty_value; /* NULL if empty fields are left out. */
} Csv;

static bool read_character(const Json *options, const char *name, Str *character, Error *err)
{
    return ingest_option_string(options, name, character, err) &&
           ((character->len && str_utf8_char_len(*character) == character->len) ||
            error_set(err, ERR_PARSE, "[%s] has to be a single character", name));
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Csv *csv = config;
    const Json *empty = json_get(options, "empty_value");
    *csv = (Csv){.separator = STR(","),
                 .quote = STR("\""),
                 .empty_value = empty && empty->type != JSON_NULL ? empty : NULL};
    return field_options_compile(config, options, arena, err) &&
           ingest_option_required(options, "target_fields", err) &&
           ingest_option_strings(options, "target_fields", &csv->targets, arena, err) &&
           (csv->targets.len || error_set(err, ERR_PARSE, "[target_fields] can't be empty")) &&
           read_character(options, "separator", &csv->separator, err) &&
           read_character(options, "quote", &csv->quote, err) &&
           ingest_option_bool(options, "trim", &csv->trim, err);
}

static bool is_blank(const Csv *csv, char c)
{
    return (c == ' ' || c == '\t') && c != csv->separator.ptr[0];
}

static Str skip_blanks(const Csv *csv, Str text)
{
    while (text.len && is_blank(csv, text.ptr[0]))
        text = str_skip(text, 1);
    return text;
}

static bool opens_with(Str text, Str character)
{
    return text.len && text.ptr[0] == character.ptr[0] && str_starts_with(text, character);
}

/* These two leave `rest` at the separator after the field, or empty. */
static bool read_quoted(const Csv *csv, IngestDoc *doc, Str *rest, Str *field, Error *err)
{
    Buf *text = &doc->text.buf;
    text->len = 0;
    do {
        *rest = str_skip(*rest, csv->quote.len);
        const char *end = memmem(rest->ptr, rest->len, csv->quote.ptr, csv->quote.len);
        if (!end)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unmatched quote");
        size_t len = (size_t)(end - rest->ptr) + csv->quote.len;
        buf_append(text, rest->ptr, len);
        *rest = str_skip(*rest, len);
    } while (opens_with(*rest, csv->quote));
    *field = arena_copy_str(doc->scratch, (Str){text->data, text->len - csv->quote.len});
    *rest = skip_blanks(csv, *rest);
    return rest->len == 0 || opens_with(*rest, csv->separator) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "character '%.*s' after quoted field",
                     (int)str_utf8_char_len(*rest), rest->ptr);
}

static bool read_bare(const Csv *csv, Str *rest, Str *field, Error *err)
{
    *field = *rest;
    for (; rest->len && !opens_with(*rest, csv->separator); *rest = str_skip(*rest, 1))
        if (rest->ptr[0] == '\n' || rest->ptr[0] == '\r' || opens_with(*rest, csv->quote))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Illegal character inside unquoted field: a quote or a line break");
    field->len -= rest->len;
    while (csv->trim && field->len && is_blank(csv, field->ptr[field->len - 1]))
        field->len--;
    return true;
}

static bool read_field(const Csv *csv, IngestDoc *doc, Str *rest, Str *field, Error *err)
{
    Str start = skip_blanks(csv, *rest);
    bool quoted = opens_with(start, csv->quote);
    if (quoted || csv->trim)
        *rest = start;
    return quoted ? read_quoted(csv, doc, rest, field, err) : read_bare(csv, rest, field, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Csv *csv = config;
    IngestDoc *doc = run->doc;
    ScriptValue line;
    if (!ingest_read_as(doc, csv->field.source, SCRIPT_STRING, csv->field.ignore_missing, &line,
                        err))
        return false;
    if (value_is_empty(line))
        return true;
    Str rest = script_str(line), field = STR_NONE;
    VEC_FOR_EACH(target, &csv->targets) {
        if (!read_field(csv, doc, &rest, &field, err))
            return false;
        if ((field.len || csv->empty_value) &&
            !ingest_set(doc, *target,
                        field.len ? script_string(field)
                                  : script_from_json(doc->values, csv->empty_value),
                        err))
            return false;
        if (rest.len == 0)
            break;
        rest = str_skip(rest, csv->separator.len);
    }
    return true;
}

const ProcessorType csv_processor = {
    "csv", "field target_fields separator quote trim empty_value ignore_missing", sizeof(Csv),
    compile, apply};
