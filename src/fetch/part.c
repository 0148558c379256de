#include "fetch/part.h"
#include "fetch/nested_source.h"

static bool load_source(FetchedDoc *doc, Error *err)
{
    const Segment *segment = doc->segment->segment;
    if (segment == doc->root)
        return source_load(doc->sources, doc->shard->mapping, segment, doc->doc, &doc->source, err);
    return nested_source_read(doc->nested_sources, segment, doc->doc, doc->scratch, &doc->source,
                              err);
}

bool fetched_source(FetchedDoc *doc, Str *source, Error *err)
{
    if (!doc->source.ptr && !load_source(doc, err))
        return false;
    *source = doc->source;
    return true;
}

const Json *fetched_source_json(FetchedDoc *doc, Error *err)
{
    Str source;
    if (!doc->parsed && fetched_source(doc, &source, err))
        doc->parsed = json_parse(doc->scratch, source, err);
    return doc->parsed;
}
