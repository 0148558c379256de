#include "ingest/processors/parse/date_reader.h"

typedef struct DateRewrite {
    DateReader reader;
    Str target;
    const DateFormat *output;
} DateRewrite;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    DateRewrite *date = config;
    const Json *formats = ingest_option_required(options, "formats", err);
    StrList names;
    Str output = STR("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
    date->target = STR("@timestamp");
    return formats && json_read_strings(formats, arena, &names, err) &&
           date_reader_compile(&date->reader, options, names, arena, err) &&
           ingest_option_string(options, "target_field", &date->target, err) &&
           ingest_option_string(options, "output_format", &output, err) &&
           (date->output = date_format_compile(arena, output, err));
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const DateRewrite *date = config;
    IngestDoc *doc = run->doc;
    ZonedTime time;
    if (!date_reader_read(&date->reader, run, &time, err))
        return false;
    doc->text.buf.len = 0;
    date_print(date->output, time.zone, time.instant, &doc->text.buf);
    return ingest_set(doc, date->target, script_copy_string(doc->values, buf_str(&doc->text.buf)),
                      err);
}

const ProcessorType date_processor = {"date",
                                      "field target_field formats timezone locale output_format",
                                      sizeof(DateRewrite), compile, apply};
