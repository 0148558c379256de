/* A document stands in a batch once for each of its buckets, and a child reads its values each
 * time. Both numbers can be large, so their product has a limit. */
#include "agg/agg.h"

/* Where keys are values, each of them makes a bucket, which costs far more than reading it. */
enum { REPEATED_VALUES_MAX = 1 << 25, REPEATED_KEYS_MAX = 1 << 21 };

bool agg_check_repeats(Collector *collector, const DocBatch *docs, Error *err)
{
    ValuesReader *reader = &collector->values;
    if (!reader->column || reader->column->single)
        return true;
    DocBatch once = {.window = docs->window, .count = 1, .offsets = docs->offsets};
    ColumnValues values;
    if (!(values_have_terms(reader->source) ? values_read_ordinals
                                            : values_read_keys)(reader, &once, &values, err))
        return false;
    uint32_t doc = collector->run->segment->base + window_base(docs->window) + docs->offsets[0];
    if (collector->repeated_doc != doc)
        collector->repeated_values = 0;
    collector->repeated_doc = doc;
    collector->repeated_values += (uint64_t)values.count * docs->count;
    int limit = collector->agg->type->keys_are_values ? REPEATED_KEYS_MAX : REPEATED_VALUES_MAX;
    return collector->repeated_values <= (uint64_t)limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Aggregation [%.*s] would read more than [%d] values of one document, the "
                     "limit on a document's values times its parent buckets",
                     STR_ARG(collector->agg->name), limit);
}
