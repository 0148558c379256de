#include "fetch/part.h"
#include "fetch/nested_source.h"

/* `mapping` is NULL for all that is stored. */
static bool load_source(FetchedDoc *doc, const Mapping *mapping, Str *source, Error *err)
{
    const Segment *segment = doc->segment->segment;
    if (segment == doc->root)
        return source_load(doc->sources, mapping, segment, doc->doc, source, err);
    return nested_source_read(doc->nested_sources, segment, doc->doc, doc->scratch, source, err) &&
           (!mapping || source_trim(mapping, doc->scratch, source, err));
}

bool fetched_source(FetchedDoc *doc, Str *source, Error *err)
{
    if (!doc->source.ptr && !load_source(doc, doc->shard->mapping, &doc->source, err))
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

const Json *fetched_kept_json(FetchedDoc *doc, Error *err)
{
    if (!mapping_trims_source(doc->shard->mapping))
        return fetched_source_json(doc, err);
    Str kept;
    doc->source = STR_NONE; /* It does not outlast the loader's next call. */
    return load_source(doc, NULL, &kept, err) ? json_parse(doc->scratch, kept, err) : NULL;
}
