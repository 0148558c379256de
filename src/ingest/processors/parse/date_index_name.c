/* Sets `_index` to a name with date math, which the write then resolves. */
#include "ingest/processors/parse/date_reader.h"

typedef struct DatedName {
    DateReader reader;
    TextTemplate prefix, rounding, pattern;
    const DateFormat *format; /* Unless the pattern has a tag. */
} DatedName;

static bool check_rounding(Str unit, Error *err)
{
    return (unit.len == 1 && str_find(STR("yMwdhHms"), unit.ptr[0]) != STR_NOT_FOUND) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[date_rounding] must be one of y, M, w, d, h, m and s, not [%.*s]",
                     STR_ARG(unit));
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    DatedName *name = config;
    Str usual = STR("yyyy-MM-dd'T'HH:mm:ss.SSSXX"), prefix = STR(""), pattern = STR("yyyy-MM-dd");
    StrList names = {&usual, 1};
    if (!ingest_option_strings(options, "date_formats", &names, arena, err))
        return false;
    /* Here the last format that fits wins. */
    for (size_t low = 0, high = names.len; low + 1 < high; low++, high--) {
        Str moved = names.items[low];
        names.items[low] = names.items[high - 1];
        names.items[high - 1] = moved;
    }
    return date_reader_compile(&name->reader, options, names, arena, err) &&
           ingest_option_template(options, "date_rounding", &name->rounding, arena, err) &&
           (name->rounding.mustache || check_rounding(name->rounding.text, err)) &&
           ingest_option_string(options, "index_name_prefix", &prefix, err) &&
           text_template_compile(&name->prefix, prefix, arena, err) &&
           ingest_option_string(options, "index_name_format", &pattern, err) &&
           text_template_compile(&name->pattern, pattern, arena, err) &&
           (name->pattern.mustache || (name->format = date_format_compile(arena, pattern, err)));
}

/* The prefix may come from the document, so it must not be read as date math. */
static void append_escaped(Buf *out, Str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '{' || text.ptr[i] == '}' || text.ptr[i] == '\\')
            buf_append_char(out, '\\');
        buf_append_char(out, text.ptr[i]);
    }
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const DatedName *name = config;
    IngestDoc *doc = run->doc;
    ZonedTime time;
    Str prefix, rounding, pattern;
    if (!date_reader_read(&name->reader, run, &time, err) ||
        !text_template_render(&name->prefix, doc, &prefix, err) ||
        !text_template_render(&name->rounding, doc, &rounding, err) ||
        !text_template_render(&name->pattern, doc, &pattern, err) || !check_rounding(rounding, err))
        return false;
    const DateFormat *format =
        name->format ? name->format : date_format_compile(doc->scratch, pattern, err);
    if (!format)
        return false;
    Buf *out = &doc->text.buf;
    out->len = 0;
    buf_append_char(out, '<');
    append_escaped(out, prefix);
    buf_append_char(out, '{');
    date_print(format, time.zone, time.instant, out);
    buf_format(out, "||/%.*s{%.*s|%s}}>", STR_ARG(rounding), STR_ARG(pattern),
               time.zone ? time_zone_name(time.zone) : "UTC");
    return ingest_set(doc, STR("_index"), script_copy_string(doc->values, buf_str(out)), err);
}

const ProcessorType date_index_name_processor = {
    "date_index_name",
    "field date_rounding date_formats index_name_prefix index_name_format timezone locale",
    sizeof(DatedName), compile, apply};
