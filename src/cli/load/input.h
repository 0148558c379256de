/* A file or standard input, read in chunks and inflated if it is gzip. */
#pragma once
#include "base/error.h"

typedef struct Input Input;

/* `-` is standard input. Reads the first chunk. */
Input *input_open(const char *path, Error *err);
void input_close(Input *input);
/* The first chunk, less a byte order mark. Valid until the second one is read. */
Str input_head(const Input *input);
/* An empty chunk is the end. */
bool input_next(Input *input, Str *chunk, Error *err);

/* Whether it can be closed and opened again, which a pipe cannot. */
bool input_is_file(const Input *input);
/* Copies the input to a temporary file, so that input_rewind works. Call before input_next. */
bool input_spool(Input *input, Error *err);
bool input_rewind(Input *input, Error *err);

/* In bytes as stored. The size of a pipe is 0. */
uint64_t input_size(const Input *input);
uint64_t input_position(const Input *input);
