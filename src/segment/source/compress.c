#include "segment/source/compress.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/pool.h"

#define ZDICT_STATIC_LINKING_ONLY
#define ZSTD_STATIC_LINKING_ONLY
#include <zdict.h>
#include <zstd.h>

/* Level 1 is a fifth faster than level 3 on small frames, and nearly twice as fast on long ones.
 * The dense effort takes seven times as long as that, and saves a sixth of log lines
 * and a fifth of prose. */
static const struct {
    int level;
    unsigned dictionary_size, excerpt_size, frequency_bits;
} efforts[SOURCE_EFFORT_COUNT] = {
    [SOURCE_QUICK] = {1, 32 * 1024, 1000, 18},
    [SOURCE_DENSE] = {8, 256 * 1024, 600, 20},
};

/* No frame is smaller than its content by more than this factor. */
enum { RATIO_MAX = ZSTD_BLOCKSIZE_MAX / 4 };

enum { DECODERS_MAX = 8, DECODER_ROOM = 48 * 1024 };

/* A copy of a dictionary with room right behind it. zstd decodes into that a third faster, since
 * all its matches then lie in one array. Another is made only when those before are in use. */
typedef struct Decoder {
    ZSTD_DDict *digest;
    atomic_flag in_use; /* The room; any thread may use the digest. */
    char bytes[];
} Decoder;

struct SourceDictionary {
    SourceDictionary *next;
    size_t references; /* Guarded by registry_lock. */
    uint64_t hash;
    _Atomic(ZSTD_CDict *) for_compressing;
    _Atomic(Decoder *) decoders[DECODERS_MAX];
    size_t size;
    char bytes[];
};

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static SourceDictionary *registry;

SourceEffort source_effort_of(uint64_t dictionary_size)
{
    return dictionary_size > efforts[SOURCE_QUICK].dictionary_size ? SOURCE_DENSE : SOURCE_QUICK;
}

Str source_dictionary_bytes(const SourceDictionary *dictionary)
{
    return dictionary ? (Str){dictionary->bytes, dictionary->size} : STR_NONE;
}

SourceDictionary *source_dictionary_intern(Str bytes)
{
    uint64_t hash = hash_bytes(bytes.ptr, bytes.len, 0);
    pthread_mutex_lock(&registry_lock);
    SourceDictionary *found = registry;
    while (found && (found->hash != hash || !str_equals(source_dictionary_bytes(found), bytes)))
        found = found->next;
    if (!found) {
        found = memory_zeroed(sizeof *found + bytes.len);
        found->hash = hash;
        found->size = bytes.len;
        memcpy(found->bytes, bytes.ptr, bytes.len);
        found->next = registry;
        registry = found;
    }
    found->references++;
    pthread_mutex_unlock(&registry_lock);
    return found;
}

SourceDictionary *source_dictionary_retain(SourceDictionary *dictionary)
{
    pthread_mutex_lock(&registry_lock);
    dictionary->references++;
    pthread_mutex_unlock(&registry_lock);
    return dictionary;
}

static void free_decoder(Decoder *decoder)
{
    if (decoder)
        ZSTD_freeDDict(decoder->digest);
    free(decoder);
}

void source_dictionary_release(SourceDictionary *dictionary)
{
    if (!dictionary)
        return;
    pthread_mutex_lock(&registry_lock);
    bool last = --dictionary->references == 0;
    if (last) {
        SourceDictionary **link = &registry;
        while (*link != dictionary)
            link = &(*link)->next;
        *link = dictionary->next;
    }
    pthread_mutex_unlock(&registry_lock);
    if (!last)
        return;
    ZSTD_freeCDict(dictionary->for_compressing);
    for (size_t i = 0; i < DECODERS_MAX; i++)
        free_decoder(dictionary->decoders[i]);
    free(dictionary);
}

SourceDictionary *source_dictionary_train(Str text, size_t frame_size, SourceEffort effort)
{
    /* Fixed parameters: a search for the best would train many times over. */
    ZDICT_fastCover_params_t parameters = {.k = efforts[effort].excerpt_size,
                                           .d = 8,
                                           .f = efforts[effort].frequency_bits,
                                           .accel = 1,
                                           .splitPoint = 1,
                                           .zParams.compressionLevel = efforts[effort].level};
    size_t count = text.len / frame_size;
    size_t *sizes = memory_array(size_t, count + 1);
    for (size_t i = 0; i < count; i++)
        sizes[i] = frame_size;
    size_t room = efforts[effort].dictionary_size;
    char *bytes = memory_alloc(room);
    size_t size =
        ZDICT_trainFromBuffer_fastCover(bytes, room, text.ptr, sizes, (unsigned)count, parameters);
    SourceDictionary *trained =
        ZDICT_isError(size) ? NULL : source_dictionary_intern((Str){bytes, size});
    free(bytes);
    free(sizes);
    return trained;
}

/* With room for the worst case, zstd fails only for lack of memory, which base/memory.h treats
 * in the same way. */
static void require_memory(bool available)
{
    if (available)
        return;
    log_error("out of memory in zstd");
    abort();
}

static void *create_compressor(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    require_memory(context);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, efforts[SOURCE_QUICK].level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_dictIDFlag, 0);
    ZSTD_CCtx_setParameter(context, ZSTD_c_format, ZSTD_f_zstd1_magicless);
    return context;
}

static void *create_decompressor(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    require_memory(context);
    ZSTD_DCtx_setParameter(context, ZSTD_d_format, ZSTD_f_zstd1_magicless);
    return context;
}

static void free_compressor(void *context)
{
    ZSTD_freeCCtx(context);
}

static void free_decompressor(void *context)
{
    ZSTD_freeDCtx(context);
}

static Pool compressors = POOL_INIT(create_compressor, free_compressor);
static Pool decompressors = POOL_INIT(create_decompressor, free_decompressor);

static ZSTD_CDict *digest(const SourceDictionary *dictionary)
{
    int level = efforts[source_effort_of(dictionary->size)].level;
    ZSTD_CDict *made = ZSTD_createCDict(dictionary->bytes, dictionary->size, level);
    require_memory(made);
    return made;
}

static const ZSTD_CDict *digest_for_compressing(SourceDictionary *dictionary)
{
    ZSTD_CDict *known = atomic_load(&dictionary->for_compressing);
    if (known)
        return known;
    ZSTD_CDict *made = digest(dictionary);
    if (atomic_compare_exchange_strong(&dictionary->for_compressing, &known, made))
        return made;
    ZSTD_freeCDict(made);
    return known;
}

/* NULL if the bytes are no dictionary. */
static Decoder *decoder_of(SourceDictionary *dictionary, size_t number)
{
    Decoder *known = atomic_load(&dictionary->decoders[number]);
    if (known)
        return known;
    Decoder *made = memory_alloc(sizeof *made + dictionary->size + DECODER_ROOM);
    atomic_flag_clear(&made->in_use);
    memcpy(made->bytes, dictionary->bytes, dictionary->size);
    made->digest = ZSTD_createDDict_byReference(made->bytes, dictionary->size);
    if (made->digest && atomic_compare_exchange_strong(&dictionary->decoders[number], &known, made))
        return made;
    free_decoder(made);
    return known;
}

/* A dense digest takes megabytes, so it is not kept with the dictionary. */
SourceCompressor source_compressor_open(SourceDictionary *dictionary)
{
    bool dense = dictionary && source_effort_of(dictionary->size) == SOURCE_DENSE;
    return (SourceCompressor){dictionary, dense ? digest(dictionary) : NULL};
}

void source_compressor_close(SourceCompressor *compressor)
{
    ZSTD_freeCDict(compressor->own_digest);
    *compressor = (SourceCompressor){0};
}

void source_compress(const SourceCompressor *compressor, Str text, Buf *out)
{
    const ZSTD_CDict *digested = compressor->own_digest;
    if (!digested && compressor->dictionary)
        digested = digest_for_compressing(compressor->dictionary);
    size_t room = ZSTD_compressBound(text.len);
    ZSTD_CCtx *context = pool_take(&compressors);
    ZSTD_CCtx_refCDict(context, digested);
    size_t size = ZSTD_compress2(context, buf_reserve(out, room), room, text.ptr, text.len);
    require_memory(!ZSTD_isError(size));
    pool_give(&compressors, context);
    out->len += size;
}

bool source_frame_size(Str frame, size_t *size)
{
    uint32_t header[1 + DIV_CEIL(ZSTD_FRAMEHEADERSIZE_MAX, sizeof(uint32_t))] = {ZSTD_MAGICNUMBER};
    size_t len = MIN(frame.len, (size_t)ZSTD_FRAMEHEADERSIZE_MAX);
    memcpy(header + 1, frame.ptr, len);
    *size = ZSTD_getFrameContentSize(header, sizeof *header + len);
    return *size / RATIO_MAX <= frame.len;
}

static bool decode(const Decoder *decoder, Str frame, char *out, size_t size)
{
    ZSTD_DCtx *context = pool_take(&decompressors);
    size_t written = ZSTD_decompress_usingDDict(context, out, size, frame.ptr, frame.len,
                                                decoder ? decoder->digest : NULL);
    pool_give(&decompressors, context);
    return written == size;
}

bool source_decompress(SourceDictionary *dictionary, Str frame, char *out, size_t size)
{
    Decoder *decoder = NULL;
    for (size_t i = 0; dictionary && i < DECODERS_MAX; i++) {
        if (!(decoder = decoder_of(dictionary, i)))
            return false;
        if (size > DECODER_ROOM)
            break;
        if (atomic_flag_test_and_set_explicit(&decoder->in_use, memory_order_acquire))
            continue;
        char *room = decoder->bytes + dictionary->size;
        bool ok = decode(decoder, frame, room, size);
        if (ok)
            memcpy(out, room, size);
        atomic_flag_clear_explicit(&decoder->in_use, memory_order_release);
        return ok;
    }
    return decode(decoder, frame, out, size);
}
