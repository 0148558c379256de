#include "fetch/part.h"
#include "fetch/nested_source.h"
#include "mapping/mask.h"

/* Unless it is `trimmed`, it has what the mapping's `_source` options leave out. */
static bool load_source(FetchedDoc *doc, bool trimmed, Str *source, Error *err)
{
    const Mapping *mapping = doc->shard->mapping;
    const Segment *segment = doc->segment->segment;
    if (segment == doc->root && trimmed)
        return source_load(doc->sources, mapping, segment, doc->doc, source, err);
    return (segment == doc->root ? source_load(doc->sources, NULL, segment, doc->doc, source, err)
                                 : nested_source_read(doc->nested_sources, segment, doc->doc,
                                                      doc->scratch, source, err)) &&
           source_mask(mapping, doc->scratch, source, err) &&
           (!trimmed || source_trim(mapping, doc->scratch, source, err));
}

bool fetched_source(FetchedDoc *doc, Str *source, Error *err)
{
    if (!doc->source.ptr && !load_source(doc, true, &doc->source, err))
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
    return load_source(doc, false, &kept, err) ? json_parse(doc->scratch, kept, err) : NULL;
}
