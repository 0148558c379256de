#include "segment/series.h"
#include "support/segment_model.h"
#include <stdlib.h>

enum {
    TEXT,
    BRIEF_TEXT,
    FLAT_TEXT,
    COUNTED_TEXT,
    TAG,
    URL,
    HEX,
    UNINDEXED,
    NUMBER,
    TIME,
    REAL,
    FLAG,
    RARE,
    FIELDS
};

#define FIELD(id, name, ...)                                                         \
    {                                                                                \
        STR_INIT(name), FIRST_MAPPED_FIELD + (id), __VA_ARGS__, .keyed_freqs = false \
    }
static const FieldSchema schemas[FIELDS] = {
    FIELD(TEXT, "text", COLUMN_NORM, POSTINGS_POSITIONS, false),
    FIELD(BRIEF_TEXT, "text.docs", COLUMN_NORM, POSTINGS_DOCS, false),
    FIELD(FLAT_TEXT, "text.flat", COLUMN_NORM, POSTINGS_POSITIONS, true),
    FIELD(COUNTED_TEXT, "text.freqs", COLUMN_NORM, POSTINGS_FREQS, false),
    FIELD(TAG, "tag", COLUMN_ORDINAL, POSTINGS_DOCS, true),
    FIELD(URL, "url", COLUMN_ORDINAL, POSTINGS_DOCS, true),
    FIELD(HEX, "hex", COLUMN_ORDINAL, POSTINGS_DOCS, true),
    FIELD(UNINDEXED, "unindexed", COLUMN_ORDINAL, POSTINGS_NONE, true),
    FIELD(NUMBER, "number", COLUMN_LONG, POSTINGS_DOCS, true),
    FIELD(TIME, "@time", COLUMN_LONG, POSTINGS_DOCS, true),
    FIELD(REAL, "real", COLUMN_DOUBLE, POSTINGS_NONE, true),
    FIELD(FLAG, "flag", COLUMN_LONG, POSTINGS_DOCS, true),
    FIELD(RARE, "rare", COLUMN_ORDINAL, POSTINGS_DOCS, true),
};

static FieldValue term_value(Str term)
{
    return (FieldValue){.term = term.ptr, .term_len = (uint32_t)term.len};
}

static uint32_t skewed(Rng *rng, unsigned bits)
{
    return rng_below(rng, 1U << rng_below(rng, bits + 1));
}

/* Short strings of extreme bytes, so that terms are prefixes of each other, or empty. */
static Str awkward_term(Arena *arena, Rng *rng)
{
    size_t len = skewed(rng, 4);
    char *bytes = arena_alloc(arena, len + 1);
    for (size_t i = 0; i < len; i++)
        bytes[i] = "\0\0a\xff"[rng_below(rng, 4)];
    return (Str){bytes, len};
}

static FieldValue random_value(Arena *arena, Rng *rng, int field, uint32_t number)
{
    switch (field) {
    case TAG:
    case RARE:
        return term_value(awkward_term(arena, rng));
    case URL:
        return term_value(arena_format(arena, "/site/%s/a-long-shared-part/%0*u",
                                       rng_below(rng, 2) ? "docs" : "shop",
                                       rng_below(rng, 500) ? 1 : 3000, skewed(rng, 14)));
    case HEX:
        return term_value(arena_format(arena, "%016llx", (unsigned long long)rng_next(rng)));
    case NUMBER:
        return (FieldValue){.key = rng_below(rng, 4) ? (int64_t)skewed(rng, 12) - 9
                                                     : (int64_t)rng_next(rng)};
    case TIME:
        return (FieldValue){.key = 1000LL * number + rng_below(rng, 5000)};
    case REAL:
        return (FieldValue){.key = key_from_double(rng_below(rng, 1000) / 8.0 - 20)};
    case FLAG: {
        bool flag = rng_below(rng, 9);
        return (FieldValue){.term = flag ? "T" : "F", .term_len = 1, .key = flag};
    }
    default: /* Words come and go with the stretches of documents, and so do dense windows. */
        return term_value(arena_format(arena, "w%u", skewed(rng, 12) + number / 1500 % 2 * 40));
    }
}

static FieldValues random_values(Arena *arena, Rng *rng, int field, uint32_t number,
                                 uint32_t *position)
{
    bool is_text = schemas[field].column == COLUMN_NORM;
    size_t len = 1 + (number < 700 && !is_text ? 0 : skewed(rng, 2));
    if (field == TEXT)
        len += skewed(rng, rng_below(rng, 40) ? 3 : 9);
    FieldValue *items = arena_array(arena, FieldValue, len);
    if (is_text && field != COUNTED_TEXT && rng_below(rng, 20) == 0)
        return (FieldValues){&schemas[field], items, 1};
    for (size_t i = 0; i < len; i++) {
        items[i] = random_value(arena, rng, field, number);
        items[i].position = *position;
        *position += rng_below(rng, 10) ? 1 : skewed(rng, 17);
    }
    if (field == COUNTED_TEXT)
        items[0] = term_value(STR("everywhere"));
    return (FieldValues){&schemas[field], items, len};
}

static uint32_t times_present(Rng *rng, int field, uint32_t number)
{
    if (field == RARE)
        return rng_below(rng, 400) == 0;
    if (field == COUNTED_TEXT || number < 300)
        return 1;
    return rng_below(rng, 8) ? 1 : rng_below(rng, 4);
}

ModelDoc *model_docs_create(Arena *arena, Rng *rng, uint32_t first, uint32_t count)
{
    ModelDoc *docs = arena_array(arena, ModelDoc, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t number = first + i;
        FieldValues *fields = arena_array(arena, FieldValues, 3 * FIELDS);
        size_t field_count = 0;
        for (int field = 0; field < FIELDS; field++)
            for (uint32_t n = times_present(rng, field, number), position = 0; n > 0; n--)
                fields[field_count++] = random_values(arena, rng, field, number, &position);
        docs[i].document = (Document){
            .id = arena_format(arena, "id-%07u", rng_below(rng, 100) ? number : skewed(rng, 8)),
            .routing = rng_below(rng, 5) ? STR_NONE : arena_format(arena, "r%u", skewed(rng, 5)),
            .source = arena_format(arena, "{\"n\":%u}", number),
            .fields = fields,
            .field_count = field_count};
        if (rng_below(rng, 50))
            docs[i].stamp = (DocStamp){number, 1 + number / 900, 1 + skewed(rng, 3)};
    }
    return docs;
}

static const int dimensions[] = {TAG, URL, NUMBER, FLAG, RARE};

static const FieldSchema *point_schemas(Arena *arena)
{
    FieldSchema *all = arena_copy(arena, schemas, sizeof schemas);
    all[TIME].name = STR(SERIES_TIME_FIELD);
    for (size_t i = 0; i < COUNT_OF(dimensions); i++)
        all[dimensions[i]].dimension = true;
    return all;
}

/* Few routing hashes, and now and then one prefix for two series. */
static Str tsid_of(Arena *arena, uint32_t series)
{
    uint32_t named = series % 50 == 1 ? series - 1 : series;
    uint64_t words[] = {named % 3 | hash_mix(named) << 32, named | hash_mix(series) << 32, series};
    return (Str){arena_copy(arena, words, sizeof words), TSID_LEN};
}

ModelDoc *model_points_create(Arena *arena, Rng *rng, uint32_t first, uint32_t count,
                              uint32_t series_count, uint32_t residue_period)
{
    const FieldSchema *own = point_schemas(arena);
    ModelDoc *docs = model_docs_create(arena, rng, first, count);
    for (uint32_t i = 0; i < count; i++) {
        Document *point = &docs[i].document;
        uint32_t number = first + i,
                 series = rng_below(rng, 9) ? number % series_count : skewed(rng, 8) % series_count;
        FieldValues *fields = arena_array(arena, FieldValues, point->field_count + 3 * FIELDS);
        size_t len = 0;
        for (size_t at = 0; at < point->field_count; at++) {
            ptrdiff_t field = point->fields[at].field - schemas;
            if (field != TIME && !own[field].dimension)
                fields[len++] = point->fields[at];
        }
        Rng of_series = {hash_mix(series)};
        for (size_t at = 0; at < COUNT_OF(dimensions); at++) {
            for (uint32_t n = times_present(&of_series, dimensions[at], 1000), position = 0; n > 0;
                 n--) {
                fields[len] = random_values(arena, &of_series, dimensions[at], 1000, &position);
                fields[len++].field = &own[dimensions[at]];
            }
        }
        /* Some come late, and some take the place of another. */
        int64_t scrape =
            rng_below(rng, 20) ? number / series_count : rng_below(rng, number / series_count + 1);
        FieldValue time = {.key = (scrape - 50) * 10000 + rng_below(rng, 4)};
        fields[len++] = (FieldValues){&own[TIME], arena_copy(arena, &time, sizeof time), 1};
        Str tsid = tsid_of(arena, series);
        *point = (Document){
            .id = series_id_print(tsid.ptr, time.key, arena_alloc(arena, SERIES_ID_LEN)),
            .source = point->source,
            .fields = fields,
            .field_count = len,
            .tsid = tsid,
            .residue = residue_period && number % residue_period == 0 ? point->source : STR_NONE};
    }
    return docs;
}

static int compare_points(const void *one, const void *other)
{
    const ModelDoc *a = *(const ModelDoc *const *)one, *b = *(const ModelDoc *const *)other;
    int order = str_compare(a->document.tsid, b->document.tsid);
    order = order ? order : COMPARE(model_point_time(b), model_point_time(a));
    return order ? order : COMPARE(a, b);
}

void model_points_sort(ModelDoc *docs, uint32_t count)
{
    Arena *arena = arena_create(NULL);
    const ModelDoc *copy = arena_copy(arena, docs, count * sizeof *docs);
    const ModelDoc **order = arena_array(arena, const ModelDoc *, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = &copy[i];
    qsort(order, count, sizeof(const ModelDoc *), compare_points);
    for (uint32_t i = 0; i < count; i++)
        docs[i] = *order[i];
    arena_free(arena);
}

Segment *model_segment_build(const ModelDoc *docs, uint32_t count, SourceCodec *codec,
                             const char *path)
{
    SegmentBuilder *builder = segment_builder_create(codec);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(segment_builder_add(builder, &docs[i].document), i);
    for (uint32_t i = 0; i < count; i++)
        if (docs[i].stamp.version)
            segment_builder_stamp(builder, i, docs[i].stamp);
    Error err;
    Segment *segment = segment_builder_finish(builder, path, &err);
    assert_ok(segment, err);
    segment_builder_free(builder);
    return segment;
}

static Segment *build_sample(uint32_t count, bool of_series)
{
    Rng rng = {count};
    Arena *arena = arena_create(NULL);
    SourceCodec *codec = source_codec_create();
    const ModelDoc *docs = of_series ? model_points_create(arena, &rng, 600, count, 12, 7)
                                     : model_docs_create(arena, &rng, 600, count);
    Segment *segment = model_segment_build(docs, count, codec, NULL);
    source_codec_free(codec);
    arena_free(arena);
    return segment;
}

Segment *model_segment_sample(uint32_t count)
{
    return build_sample(count, false);
}

Segment *model_series_sample(uint32_t count)
{
    return build_sample(count, true);
}
