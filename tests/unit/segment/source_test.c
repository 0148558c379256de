#include "base/memory.h"
#include "base/vec.h"
#include "segment/source/store.h"
#include "segment/source/writer.h"
#include "support/test.h"
#include <pthread.h>

/* Enough log lines to train a dictionary. */
enum { MANY = 9000 };

typedef struct Stored {
    VEC(Str) docs;
    SegmentFile *file;
    SourceStore *store;
} Stored;

static Str log_line(Arena *arena, Rng *rng)
{
    static const char *const events[] = {
        "the order was handed to the carrier", "payment was declined by the issuing bank",
        "a new session began on another device", "stock fell below the reorder level"};
    return arena_format(arena,
                        "{\"timestamp\":%u,\"level\":\"info\",\"customer\":{\"number\":%u},"
                        "\"service\":\"checkout-%u\",\"message\":\"%s\"}",
                        1700000000 + rng_below(rng, 100000), rng_below(rng, 5000),
                        rng_below(rng, 9), events[rng_below(rng, COUNT_OF(events))]);
}

/* Mostly log lines, but also empty, binary and large documents. */
static Str any_document(Arena *arena, Rng *rng)
{
    if (rng_below(rng, 30) != 0)
        return log_line(arena, rng);
    size_t len = rng_below(rng, 1U << rng_below(rng, 16));
    char *bytes = arena_alloc(arena, len + 1);
    for (size_t i = 0, low = rng_below(rng, 2); i < len; i++)
        bytes[i] = (char)(low + rng_below(rng, 40));
    return (Str){bytes, len};
}

static void finish(SourceWriter *writer, SegmentWriter *out, Stored *stored)
{
    Error err;
    Buf descriptor = {0};
    source_writer_finish(writer, out, &descriptor);
    source_writer_free(writer);
    stored->file = segment_writer_finish(out, buf_str(&descriptor), &err);
    WireReader in = wire_reader(segment_file_directory(stored->file));
    stored->store = source_store_open(stored->file, (uint32_t)stored->docs.len, &in);
    assert_non_null(stored->store);
    buf_free(&descriptor);
}

static Stored build(Arena *arena, Rng *rng, SourceCodec *codec, uint32_t count,
                    Str (*generate)(Arena *, Rng *))
{
    Error err;
    Stored stored = {0};
    SourceWriter *writer = source_writer_create(codec, NULL);
    for (uint32_t i = 0; i < count; i++) {
        vec_push(arena, &stored.docs, generate(arena, rng));
        source_writer_add(writer, stored.docs.items[i]);
    }
    /* As after a failed write: the first attempt is thrown away. */
    Buf unused = {0};
    SegmentWriter *failed = segment_writer_create(NULL, &err);
    source_writer_finish(writer, failed, &unused);
    segment_writer_abandon(failed);
    buf_free(&unused);
    finish(writer, segment_writer_create(NULL, &err), &stored);
    return stored;
}

static void close_stored(Stored *stored)
{
    source_store_close(stored->store);
    segment_file_close(stored->file);
}

/* Deletes one document in `one_in`, or none if that is 0, and closes the inputs. */
static Stored merge(Arena *arena, Rng *rng, SourceCodec *codec, Stored *inputs, size_t count,
                    uint32_t one_in)
{
    Error err;
    Stored merged = {0};
    SegmentWriter *out = segment_writer_create(NULL, &err);
    SourceWriter *writer = source_writer_create(codec, out);
    if (source_codec_dictionary(codec, SOURCE_DENSE))
        source_writer_make_dense(writer, NULL);
    for (Stored *input = inputs; input < inputs + count; input++) {
        WindowBits *live = arena_array(arena, WindowBits, window_count((uint32_t)input->docs.len));
        for (uint32_t doc = 0; doc < input->docs.len; doc++) {
            if (one_in && rng_below(rng, one_in) == 0)
                continue;
            window_add(&live[window_of(doc)], window_offset(doc));
            vec_push(arena, &merged.docs, input->docs.items[doc]);
        }
        assert_ok(source_writer_add_store(writer, input->store, one_in ? live : NULL, &err), err);
        close_stored(input);
    }
    finish(writer, out, &merged);
    return merged;
}

static void check(Rng *rng, SourceReader *reader, const Stored *stored)
{
    Error err;
    uint32_t count = (uint32_t)stored->docs.len;
    for (uint32_t i = 0; count > 0 && i < count + 300; i++) {
        uint32_t doc = i < count ? i : rng_below(rng, i % 2 ? count : MIN(count, 30));
        Str source;
        assert_ok(source_read(reader, stored->store, doc, &source, &err), err);
        assert_true(str_equals(source, stored->docs.items[doc]));
    }
}

static SourceDictionary *dictionary_of(const Stored *stored)
{
    Error err;
    SourceDictionary *dictionary;
    assert_ok(source_store_dictionary(stored->store, &dictionary, &err), err);
    return dictionary;
}

static void documents_survive_building_and_merging(void **state)
{
    Arena *arena = *state;
    Rng rng = {1};
    SourceReader *reader = source_reader_create(arena);
    for (int round = 0; round < 12; round++) {
        SourceCodec *codecs[] = {source_codec_create(), source_codec_create()};
        Stored inputs[4];
        for (size_t i = 0; i < COUNT_OF(inputs); i++) {
            uint32_t count = (uint32_t[]){1, 128, 2000, 6000}[rng_below(&rng, 4)];
            inputs[i] = build(arena, &rng, codecs[i == 2], count, any_document);
            check(&rng, reader, &inputs[i]);
        }
        uint32_t one_in = (uint32_t[]){0, 2, 40}[round % 3];
        Stored merged = merge(arena, &rng, codecs[0], inputs, COUNT_OF(inputs), one_in);
        source_codec_free(codecs[0]);
        source_codec_free(codecs[1]);
        check(&rng, reader, &merged);
        close_stored(&merged);
    }
}

static void large_segments_share_one_dictionary_and_small_ones_have_none(void **state)
{
    Rng rng = {2};
    SourceCodec *codec = source_codec_create(), *reopened = source_codec_create();
    Stored first = build(*state, &rng, codec, MANY, log_line);
    Stored small = build(*state, &rng, codec, 10, log_line);
    source_codec_adopt(reopened, first.store);
    Stored later = build(*state, &rng, reopened, MANY / 3, log_line);
    assert_non_null(dictionary_of(&first));
    assert_ptr_equal(dictionary_of(&later), dictionary_of(&first));
    assert_null(dictionary_of(&small));
    assert_in_range(source_store_bytes(small.store), 1, 600);
    close_stored(&first);
    close_stored(&small);
    close_stored(&later);
    source_codec_free(codec);
    source_codec_free(reopened);
}

static void merging_small_segments_trains_and_repeated_deletes_do_not_bloat(void **state)
{
    Rng rng = {3};
    SourceCodec *codec = source_codec_create();
    Stored inputs[20];
    uint64_t before = 0;
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        inputs[i] = build(*state, &rng, codec, MANY / 6, log_line);
        before += source_store_bytes(inputs[i].store);
    }
    Stored merged = merge(*state, &rng, codec, inputs, COUNT_OF(inputs), 0);
    assert_non_null(dictionary_of(&merged));
    assert_true(source_store_bytes(merged.store) < before);
    double each = (double)source_store_bytes(merged.store) / (double)merged.docs.len;
    for (int i = 0; i < 15; i++)
        merged = merge(*state, &rng, codec, &merged, 1, 40);
    assert_true((double)source_store_bytes(merged.store) < 1.15 * each * (double)merged.docs.len);
    close_stored(&merged);
    source_codec_free(codec);
}

/* Of a vocabulary that the small dictionary cannot hold. */
static Str prose(Arena *arena, Rng *rng)
{
    Buf text = {0};
    for (int i = 0; i < 40; i++)
        buf_format(&text, "%llx ", (unsigned long long)rng_next(&(Rng){rng_below(rng, 6000)}));
    return buf_move_to_arena(&text, arena);
}

static Str noise(Arena *arena, Rng *rng)
{
    return arena_format(arena, "%llx %llx", (unsigned long long)rng_next(rng),
                        (unsigned long long)rng_next(rng));
}

static bool prepare_dense(SourceCodec *codec, const Stored *stored)
{
    return source_codec_prepare_dense(codec, (const SourceStore *[]){stored->store}, 1);
}

static void a_dense_merge_is_smaller_and_its_blocks_are_then_copied(void **state)
{
    Rng rng = {6};
    SourceCodec *codec = source_codec_create(), *reopened = source_codec_create();
    Stored quick = build(*state, &rng, codec, 5000, prose);
    uint64_t before = source_store_bytes(quick.store);
    assert_int_equal(source_store_effort(quick.store), SOURCE_QUICK);
    assert_true(prepare_dense(codec, &quick));
    Stored dense = merge(*state, &rng, codec, &quick, 1, 0);
    uint64_t after = source_store_bytes(dense.store);
    assert_int_equal(source_store_effort(dense.store), SOURCE_DENSE);
    assert_true(after < before * 3 / 4);

    assert_true(prepare_dense(reopened, &dense));
    assert_ptr_equal(source_codec_dictionary(reopened, SOURCE_DENSE), dictionary_of(&dense));
    assert_null(source_codec_dictionary(reopened, SOURCE_QUICK));
    Stored copied = merge(*state, &rng, reopened, &dense, 1, 0);
    assert_int_equal(source_store_bytes(copied.store), after);
    Stored inputs[] = {copied, build(*state, &rng, reopened, 500, any_document)};
    Stored mixed = merge(*state, &rng, reopened, inputs, COUNT_OF(inputs), 10);
    check(&rng, source_reader_create(*state), &mixed);

    Error err;
    _Atomic bool cancelled = true;
    SourceWriter *writer = source_writer_create(codec, NULL);
    source_writer_make_dense(writer, &cancelled);
    assert_false(source_writer_add_store(writer, mixed.store, NULL, &err));
    assert_int_equal(err.kind, ERR_CANCELLED);
    source_writer_free(writer);
    close_stored(&mixed);
    source_codec_free(codec);
    source_codec_free(reopened);
}

static void what_would_not_shrink_gets_no_dense_dictionary(void **state)
{
    Rng rng = {7};
    for (uint32_t count = 1; count <= 40000; count *= 200) {
        SourceCodec *codec = source_codec_create();
        Stored stored = build(*state, &rng, codec, count, noise);
        assert_true(source_codec_may_be_dense(codec));
        assert_false(prepare_dense(codec, &stored));
        assert_false(source_codec_may_be_dense(codec));
        close_stored(&stored);
        source_codec_free(codec);
    }
}

static Str huge_document(Arena *arena, Rng *rng UNUSED)
{
    size_t len = 20 << 20;
    return (Str){memset(arena_alloc_raw(arena, len), 'x', len), len};
}

static void a_huge_document_is_read_only_within_the_budget(void **state)
{
    Rng rng = {4};
    Error err;
    Str source;
    SourceCodec *codec = source_codec_create();
    Stored stored = build(*state, &rng, codec, 1, huge_document);
    assert_ok(source_read(source_reader_create(*state), stored.store, 0, &source, &err), err);
    assert_true(str_equals(source, stored.docs.items[0]));

    Budget budget;
    budget_init(&budget, "request", 1 << 20, NULL);
    Arena *limited = arena_create(&budget);
    assert_false(source_read(source_reader_create(limited), stored.store, 0, &source, &err));
    assert_int_equal(err.kind, ERR_BREAKER);
    assert_ok(segment_file_check(stored.file, &err), err);
    arena_free(limited);
    close_stored(&stored);
    source_codec_free(codec);
}

typedef struct Racer {
    pthread_t thread;
    SourceCodec *codec;
    Arena *arena;
    Rng rng;
    Stored stored;
} Racer;

static void *race(void *argument)
{
    Racer *racer = argument;
    racer->stored = build(racer->arena, &racer->rng, racer->codec, MANY, log_line);
    check(&racer->rng, source_reader_create(racer->arena), &racer->stored);
    return NULL;
}

static void concurrent_writers_agree_on_a_dictionary(void **state)
{
    SourceCodec *codec = source_codec_create();
    Racer racers[4];
    for (size_t i = 0; i < COUNT_OF(racers); i++) {
        racers[i] = (Racer){.codec = codec, .arena = arena_create_child(*state), .rng = {i}};
        assert_int_equal(pthread_create(&racers[i].thread, NULL, race, &racers[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(racers); i++) {
        pthread_join(racers[i].thread, NULL);
        assert_non_null(dictionary_of(&racers[i].stored));
        assert_ptr_equal(dictionary_of(&racers[i].stored), dictionary_of(&racers[0].stored));
    }
    for (size_t i = 0; i < COUNT_OF(racers); i++)
        close_stored(&racers[i].stored);
    source_codec_free(codec);
}

static void *read_again_and_again(void *argument)
{
    Racer *racer = argument;
    SourceReader *reader = source_reader_create(racer->arena);
    for (int round = 0; round < 3; round++)
        check(&racer->rng, reader, &racer->stored);
    return NULL;
}

/* More of them than a dictionary has decoders. */
static void concurrent_readers_get_their_own_documents(void **state)
{
    SourceCodec *codec = source_codec_create();
    Stored stored = build(*state, &(Rng){1}, codec, MANY, any_document);
    assert_non_null(dictionary_of(&stored));
    Racer racers[12];
    for (size_t i = 0; i < COUNT_OF(racers); i++) {
        racers[i] = (Racer){.arena = arena_create_child(*state), .rng = {i}, .stored = stored};
        assert_int_equal(pthread_create(&racers[i].thread, NULL, read_again_and_again, &racers[i]),
                         0);
    }
    for (size_t i = 0; i < COUNT_OF(racers); i++)
        pthread_join(racers[i].thread, NULL);
    close_stored(&stored);
    source_codec_free(codec);
}

/* A file in memory is not hashed, so these changes reach the readers. */
static void nonsense_behind_a_good_checksum_is_an_error_at_worst(void **state)
{
    Rng rng = {5};
    Error err;
    unsigned failures = 0;
    SourceCodec *codec = source_codec_create();
    for (int round = 0; round < 300; round++) {
        Stored stored = build(*state, &rng, codec, 200, log_line);
        uint32_t end = (uint32_t)stored.file->directory_offset;
        uint32_t back = rng_below(&rng, round % 2 ? end : 60);
        ((uint8_t *)stored.file->data)[end - 1 - back] ^= (uint8_t)(1 << rng_below(&rng, 8));
        SourceWriter *writer = source_writer_create(codec, NULL);
        if (!source_writer_add_store(writer, stored.store, NULL, &err)) {
            assert_int_equal(err.kind, ERR_CORRUPT);
            assert_false(segment_file_check(stored.file, &err));
            failures++;
        }
        source_writer_free(writer);
        close_stored(&stored);
    }
    assert_true(failures > 0);
    source_codec_free(codec);
}

static int create_arena(void **state)
{
    *state = arena_create(NULL);
    return 0;
}

static int free_arena(void **state)
{
    arena_free(*state);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(documents_survive_building_and_merging),
        cmocka_unit_test(large_segments_share_one_dictionary_and_small_ones_have_none),
        cmocka_unit_test(merging_small_segments_trains_and_repeated_deletes_do_not_bloat),
        cmocka_unit_test(a_dense_merge_is_smaller_and_its_blocks_are_then_copied),
        cmocka_unit_test(what_would_not_shrink_gets_no_dense_dictionary),
        cmocka_unit_test(a_huge_document_is_read_only_within_the_budget),
        cmocka_unit_test(concurrent_writers_agree_on_a_dictionary),
        cmocka_unit_test(concurrent_readers_get_their_own_documents),
        cmocka_unit_test(nonsense_behind_a_good_checksum_is_an_error_at_worst),
    };
    return cmocka_run_group_tests(tests, create_arena, free_arena);
}
