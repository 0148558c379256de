/* Takes a search's reply in pieces cut anywhere, and holds only one hit of it at a time. */
#pragma once
#include "base/buf.h"
#include "json/json.h"

typedef struct PageSink {
    /* The reply as it would be with no hits. Both values last only for the call. */
    bool (*head)(void *context, const Json *head, Error *err);
    bool (*hit)(void *context, const Json *hit, Error *err);
    void *context;
} PageSink;

typedef struct PageReader PageReader;

/* It goes with the arena. */
PageReader *page_reader_create(PageSink sink, Arena *arena);
bool page_reader_feed(PageReader *reader, Str piece, Error *err);
/* Fails unless the reply was whole. */
bool page_reader_finish(const PageReader *reader, Error *err);
