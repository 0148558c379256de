/* A field's values as a stream that can be replayed, for whatever is written from them. */
#pragma once
#include "base/compiler.h"

typedef struct ValueSink {
    /* Over all calls, `docs` never descend, and neither do the keys of one document. */
    void (*add)(void *context, const uint32_t *docs, const int64_t *keys, size_t count);
    void *context;
} ValueSink;

typedef struct ValueSource {
    void (*scan)(void *context, ValueSink sink);
    void *context;
} ValueSource;
