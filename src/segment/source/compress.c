#include "segment/source/compress.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/pool.h"

#define ZDICT_STATIC_LINKING_ONLY
#include <zdict.h>
#include <zstd.h>

/* On small frames with a dictionary, level 3 is a tenth slower than level 1, and both smaller and
 * faster to decode. Level 5 takes 2.4 times as long. */
enum { LEVEL = 3, DICTIONARY_SIZE = 32 * 1024 };

/* No frame is smaller than its content by more than this factor. */
enum { RATIO_MAX = ZSTD_BLOCKSIZE_MAX / 4 };

struct SourceDictionary {
    SourceDictionary *next;
    size_t references; /* Guarded by registry_lock. */
    uint64_t hash;
    _Atomic(ZSTD_CDict *) for_compressing;
    _Atomic(ZSTD_DDict *) for_decompressing;
    size_t size;
    char bytes[];
};

static pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
static SourceDictionary *registry;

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
    ZSTD_freeDDict(dictionary->for_decompressing);
    free(dictionary);
}

SourceDictionary *source_dictionary_train(Str text, size_t frame_size)
{
    /* Fixed parameters: a search for the best would train many times over. */
    ZDICT_fastCover_params_t parameters = {
        .k = 1000, .d = 8, .f = 18, .accel = 1, .splitPoint = 1, .zParams.compressionLevel = LEVEL};
    size_t count = text.len / frame_size;
    size_t *sizes = memory_array(size_t, count + 1);
    for (size_t i = 0; i < count; i++)
        sizes[i] = frame_size;
    char *bytes = memory_alloc(DICTIONARY_SIZE);
    size_t size = ZDICT_trainFromBuffer_fastCover(bytes, DICTIONARY_SIZE, text.ptr, sizes,
                                                  (unsigned)count, parameters);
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
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_dictIDFlag, 0);
    return context;
}

static void *create_decompressor(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    require_memory(context);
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

static const ZSTD_CDict *digest_for_compressing(SourceDictionary *dictionary)
{
    ZSTD_CDict *known = atomic_load(&dictionary->for_compressing);
    if (known)
        return known;
    ZSTD_CDict *made = ZSTD_createCDict(dictionary->bytes, dictionary->size, LEVEL);
    require_memory(made);
    if (atomic_compare_exchange_strong(&dictionary->for_compressing, &known, made))
        return made;
    ZSTD_freeCDict(made);
    return known;
}

/* NULL if the bytes are no dictionary. */
static const ZSTD_DDict *digest_for_decompressing(SourceDictionary *dictionary)
{
    ZSTD_DDict *known = atomic_load(&dictionary->for_decompressing);
    if (known)
        return known;
    ZSTD_DDict *made = ZSTD_createDDict(dictionary->bytes, dictionary->size);
    if (atomic_compare_exchange_strong(&dictionary->for_decompressing, &known, made))
        return made;
    ZSTD_freeDDict(made);
    return known;
}

void source_compress(SourceDictionary *dictionary, Str text, Buf *out)
{
    size_t room = ZSTD_compressBound(text.len);
    ZSTD_CCtx *context = pool_take(&compressors);
    ZSTD_CCtx_refCDict(context, dictionary ? digest_for_compressing(dictionary) : NULL);
    size_t size = ZSTD_compress2(context, buf_reserve(out, room), room, text.ptr, text.len);
    require_memory(!ZSTD_isError(size));
    pool_give(&compressors, context);
    out->len += size;
}

bool source_frame_size(Str frame, size_t *size)
{
    *size = ZSTD_getFrameContentSize(frame.ptr, frame.len);
    return *size / RATIO_MAX <= frame.len;
}

bool source_decompress(SourceDictionary *dictionary, Str frame, char *out, size_t size)
{
    const ZSTD_DDict *digested = dictionary ? digest_for_decompressing(dictionary) : NULL;
    if (dictionary && !digested)
        return false;
    ZSTD_DCtx *context = pool_take(&decompressors);
    size_t written = ZSTD_decompress_usingDDict(context, out, size, frame.ptr, frame.len, digested);
    pool_give(&decompressors, context);
    return written == size;
}
