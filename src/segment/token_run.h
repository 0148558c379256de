/* Many tokens of a long text as one FieldValue, in about as many bytes as the text has.
 *
 *   run = (varint step in position, str term)*
 *
 * The value's `term` holds the run, and its `position` is where the steps start. It stands alone in
 * its FieldValues. */
#pragma once
#include "codec/wire.h"
#include "segment/schema.h"

/* No term has this key. */
#define TOKEN_RUN_KEY INT64_MIN

static inline bool token_run_is(const FieldValue *value)
{
    return value->key == TOKEN_RUN_KEY && value->term;
}

static inline void token_run_put(Buf *run, uint32_t step, Str term)
{
    wire_put_varint(run, step);
    wire_put_str(run, term);
}

/* Takes up to `room` tokens off the front of `run`, and returns their number. */
static inline size_t token_run_take(FieldValue *run, FieldValue *tokens, size_t room)
{
    WireReader in = wire_reader((Str){run->term, run->term_len});
    size_t count = 0;
    for (; count < room && in.at < in.end; count++) {
        run->position += (uint32_t)wire_get_varint(&in);
        Str term = wire_get_str(&in);
        tokens[count] = (FieldValue){term.ptr, (uint32_t)term.len, run->position, 0};
    }
    run->term = (const char *)in.at;
    run->term_len = (uint32_t)(in.end - in.at);
    return count;
}
