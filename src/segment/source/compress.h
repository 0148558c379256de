/* zstd frames, with or without a dictionary. They lack the magic number, which would be 2% of a
 * small one. Everything here may be used from any thread.
 *
 * Dictionaries with the same bytes are one counted object, so an index's segments share its
 * digested forms, which are made on first use. */
#pragma once
#include "base/buf.h"

typedef struct SourceDictionary SourceDictionary;

/* The size of a dictionary tells how hard its frames were compressed. Reading is the same. */
typedef enum SourceEffort { SOURCE_QUICK, SOURCE_DENSE, SOURCE_EFFORT_COUNT } SourceEffort;

SourceEffort source_effort_of(uint64_t dictionary_size);

/* Copies `bytes` if they are new. The caller releases the result. */
SourceDictionary *source_dictionary_intern(Str bytes);
/* NULL if the text gives nothing to learn. Takes about 10 ms a megabyte. */
SourceDictionary *source_dictionary_train(Str text, size_t frame_size, SourceEffort effort);
SourceDictionary *source_dictionary_retain(SourceDictionary *dictionary);
void source_dictionary_release(SourceDictionary *dictionary);
Str source_dictionary_bytes(const SourceDictionary *dictionary);

/* Borrows its dictionary. It is cheap to open, unless that is dense. Zeroed, it has none. */
typedef struct SourceCompressor {
    SourceDictionary *dictionary;
    struct ZSTD_CDict_s *own_digest;
} SourceCompressor;

/* Here and below `dictionary` may be NULL. */
SourceCompressor source_compressor_open(SourceDictionary *dictionary);
void source_compressor_close(SourceCompressor *compressor);
/* Appends one frame. */
void source_compress(const SourceCompressor *compressor, Str text, Buf *out);
/* Both fail on a damaged frame. */
bool source_frame_size(Str frame, size_t *size);
bool source_decompress(SourceDictionary *dictionary, Str frame, char *out, size_t size);
