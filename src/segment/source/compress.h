/* zstd frames, with or without a dictionary. Everything here may be used from any thread.
 *
 * Dictionaries with the same bytes are one counted object, so an index's segments share its
 * digested forms, which are made on first use. */
#pragma once
#include "base/buf.h"

typedef struct SourceDictionary SourceDictionary;

/* Copies `bytes` if they are new. The caller releases the result. */
SourceDictionary *source_dictionary_intern(Str bytes);
/* NULL if the text gives nothing to learn. Takes about 10 ms a megabyte. */
SourceDictionary *source_dictionary_train(Str text, size_t frame_size);
SourceDictionary *source_dictionary_retain(SourceDictionary *dictionary);
void source_dictionary_release(SourceDictionary *dictionary);
Str source_dictionary_bytes(const SourceDictionary *dictionary);

/* Appends one frame. Here and below `dictionary` may be NULL. */
void source_compress(SourceDictionary *dictionary, Str text, Buf *out);
/* Both fail on a damaged frame. */
bool source_frame_size(Str frame, size_t *size);
bool source_decompress(SourceDictionary *dictionary, Str frame, char *out, size_t size);
