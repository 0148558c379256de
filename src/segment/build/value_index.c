#include "segment/build/value_index.h"
#include "base/hash.h"
#include "base/memory.h"
#include "codec/key.h"
#include "segment/build/sort.h"

enum { MIN_SEGMENT_DOCS = 4096, MIN_DOCS_WITH_VALUE = 1000 };
enum { MAX_PASSES = 32, SAMPLES_PER_PASS = 128 };
static const float MIN_OVERLAP = 0.1F;

bool value_index_pays(uint32_t segment_docs, uint32_t docs_with_value, float overlap)
{
    return segment_docs >= MIN_SEGMENT_DOCS && docs_with_value >= MIN_DOCS_WITH_VALUE &&
           overlap > MIN_OVERLAP;
}

typedef struct Inverter {
    TermsWriter *writer;
    ValueSource source;
    KeyRange range;
    VEC(SortItem) items;
    uint64_t seen, sample_stride;
    uint32_t docs[WINDOW_DOCS]; /* Of the coming term, not yet passed on. */
    uint32_t doc_count;
    uint32_t last_doc;
} Inverter;

/* Both ways, it maps between signed and unsigned order. */
static uint64_t flip_sign(uint64_t key)
{
    return key ^ 1ULL << 63;
}

static void pass_on_docs(Inverter *inverter)
{
    terms_writer_add(inverter->writer,
                     (PostingsChunk){.count = inverter->doc_count, .docs = inverter->docs});
    inverter->doc_count = 0;
}

static inline void add_doc(Inverter *inverter, uint32_t doc)
{
    if (doc == inverter->last_doc)
        return;
    inverter->docs[inverter->doc_count++] = inverter->last_doc = doc;
    if (inverter->doc_count == WINDOW_DOCS)
        pass_on_docs(inverter);
}

static void end_term(Inverter *inverter, int64_t key)
{
    char term[KEY_TERM_LEN];
    pass_on_docs(inverter);
    terms_writer_end_term(inverter->writer, key_to_term(key, term));
    inverter->last_doc = NO_DOC;
}

static void gather_range(void *context, const uint32_t *docs, const int64_t *keys, size_t count)
{
    Inverter *inverter = context;
    vec_reserve(NULL, &inverter->items, inverter->items.len + count);
    SortItem *out = inverter->items.items + inverter->items.len;
    KeyRange range = inverter->range;
    for (size_t i = 0; i < count; i++) {
        *out = (SortItem){.key = flip_sign((uint64_t)keys[i]), .value = docs[i]};
        out += (keys[i] >= range.min) & (keys[i] <= range.max);
    }
    inverter->items.len = (size_t)(out - inverter->items.items);
}

static void gather_sample(void *context, const uint32_t *docs UNUSED, const int64_t *keys,
                          size_t count)
{
    Inverter *inverter = context;
    /* Hashed, so that periodic data cannot fool it. */
    for (size_t i = 0; i < count; i++)
        if (hash_mix(++inverter->seen) <= UINT64_MAX / inverter->sample_stride)
            vec_push(NULL, &inverter->items, (SortItem){.key = flip_sign((uint64_t)keys[i])});
}

static void stream_key(void *context, const uint32_t *docs, const int64_t *keys, size_t count)
{
    Inverter *inverter = context;
    for (size_t i = 0; i < count; i++)
        if (keys[i] == inverter->range.min)
            add_doc(inverter, docs[i]);
}

static void gather_sorted(Inverter *inverter, __typeof__(gather_range) gather)
{
    inverter->items.len = 0;
    inverter->source.scan(inverter->source.context, (ValueSink){gather, inverter});
    SortItem *scratch = memory_alloc(inverter->items.len * sizeof *scratch);
    sort_items(inverter->items.items, scratch, inverter->items.len);
    free(scratch);
}

static void write_range(Inverter *inverter, KeyRange range)
{
    inverter->range = range;
    if (range.min == range.max) {
        inverter->source.scan(inverter->source.context, (ValueSink){stream_key, inverter});
        end_term(inverter, range.min);
        return;
    }
    gather_sorted(inverter, gather_range);
    const SortItem *items = inverter->items.items;
    for (size_t i = 0, count = inverter->items.len; i < count; i++) {
        add_doc(inverter, items[i].value);
        if (i + 1 == count || items[i + 1].key != items[i].key)
            end_term(inverter, (int64_t)flip_sign(items[i].key));
    }
}

/* Keys that cut the values into `passes` about equal parts. Returns their number. */
static size_t choose_cuts(Inverter *inverter, uint64_t value_count, size_t passes, int64_t *cuts)
{
    inverter->sample_stride = MAX(value_count / (passes * SAMPLES_PER_PASS), 1);
    gather_sorted(inverter, gather_sample);
    size_t sampled = inverter->items.len;
    for (size_t i = 1; sampled && i < passes; i++)
        cuts[i - 1] = (int64_t)flip_sign(inverter->items.items[i * sampled / passes].key);
    return sampled ? passes - 1 : 0;
}

void value_index_write(TermsWriter *writer, ValueSource source, uint64_t value_count,
                       uint64_t pass_values)
{
    Inverter inverter = {.writer = writer, .source = source, .last_doc = NO_DOC};
    int64_t cuts[MAX_PASSES];
    size_t passes = MIN(DIV_CEIL(value_count, pass_values), MAX_PASSES);
    size_t cut_count = passes > 1 ? choose_cuts(&inverter, value_count, passes, cuts) : 0;

    /* A key that is cut twice may be most of the column. Alone, it needs no sorting or memory. */
    int64_t from = INT64_MIN;
    for (size_t i = 0; i < cut_count; i++) {
        if (cuts[i] > from) {
            write_range(&inverter, (KeyRange){from, cuts[i] - 1});
            from = cuts[i];
        } else if (cuts[i] == from && from < INT64_MAX) {
            write_range(&inverter, (KeyRange){from, from});
            from++;
        }
    }
    write_range(&inverter, (KeyRange){from, INT64_MAX});
    free(inverter.items.items);
}
