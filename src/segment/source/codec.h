/* An index's dictionaries, shared by its shards and threads.
 *
 * Documents are first compressed quickly, with a small dictionary that is trained on the first of
 * them. A merge that has time compresses them once more, harder and with a large one. Each is
 * trained once, so that other merges copy blocks as they are. */
#pragma once
#include "segment/source/compress.h"
#include "segment/source/source.h"

/* A block holds one document, or as many as fit in this. Fetching a hit decodes one block: at twice
 * the size that takes 1.7 times as long, and prose shrinks by only 2% and log lines by 5%. */
enum { SOURCE_BLOCK_TARGET = 1280 };
/* The stored bytes from which the dense dictionary pays for its own. */
enum { SOURCE_DENSE_FROM = 2 << 20 };

typedef struct SourceCodec SourceCodec;

SourceCodec *source_codec_create(void);
void source_codec_free(SourceCodec *codec);
/* Borrowed; NULL while there is none. */
SourceDictionary *source_codec_dictionary(const SourceCodec *codec, SourceEffort effort);
/* Takes over the reference, and keeps the dictionary if it is the first of its kind. */
void source_codec_offer(SourceCodec *codec, SourceDictionary *dictionary);
/* Offers the dictionary of a reopened segment. */
void source_codec_adopt(SourceCodec *codec, const SourceStore *store);

SourceEffort source_store_effort(const SourceStore *store);
/* Whether there is a dense dictionary. The first call trains one on a sample of the stores, and
 * keeps it only if it saves enough. */
bool source_codec_prepare_dense(SourceCodec *codec, const SourceStore *const *stores, size_t count);
/* False once that has turned out not to pay. */
bool source_codec_may_be_dense(const SourceCodec *codec);
