#include "fetch/part.h"

bool fetched_source(FetchedDoc *doc, Str *source, Error *err)
{
    if (!doc->source.ptr && !source_read(doc->sources, segment_source(doc->segment->segment),
                                         doc->doc, &doc->source, err))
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
