#include "support/segment_model.h"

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

Segment *model_segment_sample(uint32_t count)
{
    Rng rng = {count};
    Arena *arena = arena_create(NULL);
    SourceCodec *codec = source_codec_create();
    Segment *segment =
        model_segment_build(model_docs_create(arena, &rng, 600, count), count, codec, NULL);
    source_codec_free(codec);
    arena_free(arena);
    return segment;
}
