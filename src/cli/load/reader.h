/* Readers turn text, in chunks cut anywhere, into records. They hold one record at a time. */
#pragma once
#include "base/arena.h"

enum { RECORD_MAX_BYTES = 100 << 20 };

typedef struct RecordSink {
    /* `json` is one line, not yet validated. False stops the reader. */
    bool (*record)(void *context, size_t line, Str json, Error *err);
    void (*reject)(void *context, size_t line, const char *reason);
    void *context;
} RecordSink;

/* It lives in the arena that it was created in. Its errors open with `line N`. */
typedef struct Reader Reader;
struct Reader {
    /* An empty chunk ends the text. */
    bool (*feed)(Reader *reader, Str chunk, Error *err);
};

/* Whether text that opens with `head` is JSON rather than CSV. */
bool json_reader_recognizes(Str head);
/* Reads a record on each line, an array of records, or indented records one after another. */
Reader *json_reader_create(Arena *arena, Str head, RecordSink sink);

bool reader_check_size(size_t bytes, size_t line, Error *err);
/* Frees a Buf when the arena goes. */
void reader_release_buf(void *buf);
