#include "codec/key.h"
#include "segment/build/value_index.h"
#include "support/test.h"

enum { VALUES = 6000 };

typedef struct Values {
    uint32_t docs[VALUES];
    int64_t keys[VALUES];
} Values;

static void scan(void *context, ValueSink sink)
{
    const Values *values = context;
    for (size_t at = 0; at < VALUES; at += 500)
        sink.add(sink.context, values->docs + at, values->keys + at, 500);
}

/* Returns a hash of all that was written. */
static uint64_t write_index(Values *values, uint64_t pass_values)
{
    Error err;
    SegmentWriter *out = segment_writer_create(NULL, &err);
    uint64_t start = segment_writer_offset(out);
    TermsWriter *writer = terms_writer_create(out);
    terms_writer_begin(writer, (TermsOptions){.detail = POSTINGS_DOCS});
    value_index_write(writer, (ValueSource){scan, values}, VALUES, pass_values);
    terms_writer_finish(writer);
    terms_writer_free(writer);
    uint64_t size = segment_writer_offset(out) - start;
    assert_true(size > 0);
    SegmentFile *file = segment_writer_finish(out, STR("none"), &err);
    uint64_t hash = hash_bytes(segment_file_bytes(file, start, size), size, 0);
    segment_file_close(file);
    return hash;
}

/* The merger's test checks a single pass against the model. */
static void many_passes_write_what_one_does(void **state UNUSED)
{
    static Values values;
    const int64_t frequent[] = {INT64_MIN, INT64_MIN + 1, 200, 201, INT64_MAX - 1, INT64_MAX};
    for (uint64_t seed = 0; seed < 60; seed++) {
        Rng rng = {seed};
        uint32_t frequent_share = seed % 11, first = rng_below(&rng, COUNT_OF(frequent) - 1);
        for (uint32_t i = 0; i < VALUES; i++) {
            bool repeat = i > 0 && rng_below(&rng, 10) == 0;
            values.docs[i] = repeat ? values.docs[i - 1] : i;
            if (repeat)
                values.keys[i] = values.keys[i - 1];
            else if (rng_below(&rng, 10) < frequent_share)
                values.keys[i] = frequent[first + rng_below(&rng, 2)];
            else
                values.keys[i] = (int64_t)rng_next(&rng) >> rng_below(&rng, 64);
        }
        assert_int_equal(write_index(&values, 10 + rng_below(&rng, 2000)),
                         write_index(&values, VALUES));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(many_passes_write_what_one_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
