#include "shard/history.h"

void history_extend(History *history, int64_t term, int64_t seq_no)
{
    if (term == history_last_term(history))
        return;
    if (history->len == HISTORY_TERMS_MAX)
        memmove(history->items, history->items + 1, --history->len * sizeof(TermStart));
    history->items[history->len++] = (TermStart){term, seq_no};
}

/* NULL if it is forgotten. */
static const TermStart *term_at(const History *history, int64_t seq_no)
{
    for (size_t i = history->len; i-- > 0;)
        if (history->items[i].first_seq_no <= seq_no)
            return &history->items[i];
    return NULL;
}

void history_cut(History *history, int64_t seq_no)
{
    const TermStart *last = term_at(history, seq_no);
    history->len = last ? (size_t)(last - history->items) + 1 : 0;
}

int64_t history_agreement(const History *own, int64_t max_seq_no, const History *primary)
{
    while (max_seq_no >= 0) {
        const TermStart *ours = term_at(own, max_seq_no), *theirs = term_at(primary, max_seq_no);
        if (!ours || !theirs)
            return NO_AGREEMENT;
        if (ours->term == theirs->term)
            break;
        max_seq_no = MAX(ours->first_seq_no, theirs->first_seq_no) - 1;
    }
    return max_seq_no;
}

void history_encode(const History *history, Buf *out)
{
    wire_put_varint(out, history->len);
    for (const TermStart *start = history->items; start < history->items + history->len; start++) {
        wire_put_varint(out, (uint64_t)start->term);
        wire_put_varint(out, (uint64_t)start->first_seq_no);
    }
}

void history_decode(WireReader *in, History *history)
{
    uint64_t len = wire_get_varint(in);
    in->failed |= len > HISTORY_TERMS_MAX;
    TermStart last = {0, -1};
    for (history->len = 0; history->len < len && !in->failed; history->len++) {
        TermStart start = {.term = (int64_t)wire_get_varint(in)};
        start.first_seq_no = (int64_t)wire_get_varint(in);
        in->failed |= start.term <= last.term || start.first_seq_no <= last.first_seq_no;
        history->items[history->len] = last = start;
    }
}
