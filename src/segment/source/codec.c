#include "segment/source/codec.h"
#include "base/memory.h"
#include "segment/source/store.h"

enum {
    SAMPLE_BYTES = 8 << 20,
    SAMPLE_PIECES = SAMPLE_BYTES / SOURCE_BLOCK_TARGET,
    HELD_OUT_ONE_IN = 16,
    /* Compressing again takes about as long as indexing did. */
    LEAST_SAVING_PERCENT = 6,
};

struct SourceCodec {
    _Atomic(SourceDictionary *) dictionaries[SOURCE_EFFORT_COUNT]; /* Each is set once. */
    _Atomic bool dense_does_not_pay;
};

SourceCodec *source_codec_create(void)
{
    return memory_new(SourceCodec);
}

void source_codec_free(SourceCodec *codec)
{
    for (int effort = 0; codec && effort < SOURCE_EFFORT_COUNT; effort++)
        source_dictionary_release(codec->dictionaries[effort]);
    free(codec);
}

SourceDictionary *source_codec_dictionary(const SourceCodec *codec, SourceEffort effort)
{
    return atomic_load(&codec->dictionaries[effort]);
}

void source_codec_offer(SourceCodec *codec, SourceDictionary *dictionary)
{
    SourceEffort effort = source_effort_of(source_dictionary_bytes(dictionary).len);
    SourceDictionary *none = NULL;
    if (!atomic_compare_exchange_strong(&codec->dictionaries[effort], &none, dictionary))
        source_dictionary_release(dictionary);
}

SourceEffort source_store_effort(const SourceStore *store)
{
    return source_effort_of(store->list_offset - store->dictionary_offset);
}

void source_codec_adopt(SourceCodec *codec, const SourceStore *store)
{
    SourceDictionary *dictionary;
    Error ignored; /* The segment is marked, and fails whoever reads it. */
    if (!source_codec_dictionary(codec, source_store_effort(store)) &&
        source_store_dictionary(store, &dictionary, &ignored) && dictionary)
        source_codec_offer(codec, source_dictionary_retain(dictionary));
}

typedef struct Sample {
    SourceReader *reader;
    uint64_t stride; /* A piece starts at every so many slots. */
    size_t piece_bytes, pieces;
    Buf training, held_out;
} Sample;

/* Damage only ends the sample: the segment is marked. */
static void sample_store(Sample *sample, const SourceStore *store)
{
    Error ignored;
    for (uint64_t start = 0, slot = 0; slot < store->doc_count;
         start += sample->stride, slot = MAX(slot, start)) {
        Buf *out = sample->pieces++ % HELD_OUT_ONE_IN ? &sample->training : &sample->held_out;
        for (size_t end = out->len + sample->piece_bytes;
             out->len < end && slot < store->doc_count;) {
            Str source;
            if (!source_read_slot(sample->reader, store, (uint32_t)slot++, &source, &ignored))
                return;
            buf_append(out, source.ptr, MIN(source.len, end - out->len));
            buf_append_char(out, '\0');
        }
    }
}

static size_t compressed_size(SourceDictionary *dictionary, Str text)
{
    SourceCompressor compressor = source_compressor_open(dictionary);
    Buf frames = {0};
    for (size_t at = 0; at < text.len; at += SOURCE_BLOCK_TARGET)
        source_compress(&compressor, str_slice(text, at, MIN(at + SOURCE_BLOCK_TARGET, text.len)),
                        &frames);
    size_t size = frames.len;
    buf_free(&frames);
    source_compressor_close(&compressor);
    return size;
}

static bool saves_enough(const SourceCodec *codec, SourceDictionary *dense, Str text)
{
    return source_effort_of(source_dictionary_bytes(dense).len) == SOURCE_DENSE &&
           100 * compressed_size(dense, text) <
               (100 - LEAST_SAVING_PERCENT) *
                   compressed_size(source_codec_dictionary(codec, SOURCE_QUICK), text);
}

static void try_dense(SourceCodec *codec, const SourceStore *const *stores, size_t count)
{
    uint64_t slots = 0;
    for (size_t i = 0; i < count; i++)
        slots += stores[i]->doc_count;
    size_t pieces = MIN(MAX(slots, 1), (uint64_t)SAMPLE_PIECES);
    Arena *arena = arena_create(NULL);
    Sample sample = {.reader = source_reader_create(arena),
                     .stride = DIV_CEIL(slots, pieces),
                     .piece_bytes = SAMPLE_BYTES / pieces};
    for (size_t i = 0; i < count && sample.training.len < 2 * (size_t)SAMPLE_BYTES; i++)
        sample_store(&sample, stores[i]);
    arena_free(arena);

    SourceDictionary *dense =
        source_dictionary_train(buf_str(&sample.training), SOURCE_BLOCK_TARGET, SOURCE_DENSE);
    if (saves_enough(codec, dense, buf_str(&sample.held_out)))
        source_codec_offer(codec, source_dictionary_retain(dense));
    else
        codec->dense_does_not_pay = true;
    source_dictionary_release(dense);
    buf_free(&sample.training);
    buf_free(&sample.held_out);
}

bool source_codec_prepare_dense(SourceCodec *codec, const SourceStore *const *stores, size_t count)
{
    for (size_t i = 0; i < count; i++)
        source_codec_adopt(codec, stores[i]);
    if (!source_codec_dictionary(codec, SOURCE_DENSE) && !codec->dense_does_not_pay)
        try_dense(codec, stores, count);
    return source_codec_dictionary(codec, SOURCE_DENSE) != NULL;
}

bool source_codec_may_be_dense(const SourceCodec *codec)
{
    return source_codec_dictionary(codec, SOURCE_DENSE) || !codec->dense_does_not_pay;
}
