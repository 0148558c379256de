/* Which term wrote each operation of a shard. A term has one writer, who uses a sequence number
 * once, so two copies with the same term at one number are the same up to there. */
#pragma once
#include "codec/wire.h"

enum { HISTORY_TERMS_MAX = 32 };

typedef struct TermStart {
    int64_t term, first_seq_no;
} TermStart;

/* The latest terms that wrote anything, oldest first. Starts zeroed. */
typedef struct History {
    size_t len;
    TermStart items[HISTORY_TERMS_MAX];
} History;

static inline int64_t history_last_term(const History *history)
{
    return history->len ? history->items[history->len - 1].term : 0;
}

/* Notes that `term` wrote the operation after the last. */
void history_extend(History *history, int64_t term, int64_t seq_no);
/* Forgets the terms that began after `seq_no`. */
void history_cut(History *history, int64_t seq_no);

enum { NO_AGREEMENT = -2 };

/* The last operation that a copy, whose own end at `max_seq_no`, shares with a primary whose last
 * term goes on; -1 for none. NO_AGREEMENT if the histories do not reach back far enough to tell. */
int64_t history_agreement(const History *own, int64_t max_seq_no, const History *primary);

void history_encode(const History *history, Buf *out);
void history_decode(WireReader *in, History *history);
