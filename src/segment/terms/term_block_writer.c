#include "segment/terms/term_block.h"

/* An alphabet slows reading a little, so it must save at least this many bytes. */
enum { ALPHABET_MIN_SAVING = 48 };

typedef struct Alphabet {
    char bytes[256];
    uint8_t code_of[256];
    size_t len;
} Alphabet;

/* Returns the width of a symbol, or 8 if an alphabet does not pay. */
static unsigned choose_alphabet(Alphabet *alphabet, const Str *suffixes, uint32_t count,
                                size_t total)
{
    alphabet->len = 0;
    if (total < 2 * ALPHABET_MIN_SAVING)
        return 8;
    memset(alphabet->code_of, 0, sizeof alphabet->code_of);
    for (uint32_t i = 0; i < count; i++)
        for (const char *at = suffixes[i].ptr, *end = at + suffixes[i].len; at < end; at++)
            alphabet->code_of[(uint8_t)*at] = 1;
    size_t len = 0;
    for (unsigned byte = 0; byte < 256; byte++) {
        alphabet->bytes[len] = (char)byte;
        size_t used = alphabet->code_of[byte];
        alphabet->code_of[byte] = (uint8_t)len;
        len += used;
    }
    unsigned width = bitpack_width(len - 1);
    if (width > 6 || len + packed_size(total, width) + ALPHABET_MIN_SAVING > total)
        return 8;
    alphabet->len = len;
    return width;
}

static void put_symbols(BitWriter *bits, Str suffix, const uint8_t *code_of, unsigned width)
{
    const uint8_t *bytes = (const uint8_t *)suffix.ptr;
    for (size_t at = 0; at < suffix.len; at += 8) {
        unsigned len = (unsigned)MIN(suffix.len - at, 8);
        uint64_t symbols = 0;
        for (unsigned i = 0; i < len; i++)
            symbols |= (uint64_t)code_of[bytes[at + i]] << (i * width);
        bits_put(bits, symbols, len * width);
    }
}

static void put_suffixes(Buf *out, const Str *terms, uint32_t count)
{
    uint64_t shared[BLOCK_TERMS] = {0}, lengths[BLOCK_TERMS] = {0};
    Str suffixes[BLOCK_TERMS];
    uint32_t others = count - 1;
    size_t total = 0;
    for (uint32_t i = 0; i < others; i++) {
        shared[i] = term_shared_len(terms[i], terms[i + 1]);
        lengths[i] = terms[i + 1].len;
        suffixes[i] = str_skip(terms[i + 1], shared[i]);
        total += suffixes[i].len;
    }
    frame_put(out, shared, others);
    frame_put(out, lengths, others);

    Alphabet alphabet;
    unsigned width = choose_alphabet(&alphabet, suffixes, others, total);
    wire_put_str(out, (Str){alphabet.bytes, alphabet.len});
    if (alphabet.len == 0) {
        for (uint32_t i = 0; i < others; i++)
            buf_append_str(out, suffixes[i]);
        return;
    }
    BitWriter bits = bits_append(out, total, width);
    for (uint32_t i = 0; i < others; i++)
        put_symbols(&bits, suffixes[i], alphabet.code_of, width);
}

static void put_single_occurrences(Buf *out, const TermInfo *infos, uint32_t mask,
                                   PostingsDetail detail)
{
    uint64_t docs[2][BLOCK_TERMS], positions[BLOCK_TERMS];
    uint32_t count = 0;
    for (; mask; mask &= mask - 1, count++) {
        const TermInfo *info = &infos[__builtin_ctz(mask)];
        docs[0][count] = (uint64_t)info->doc + BLOCK_TERMS;
        docs[1][count] = docs[0][count] - count;
        positions[count] = info->position;
    }
    bool step = frame_width(docs[1], count) < frame_width(docs[0], count);
    buf_append_char(out, (char)step);
    frame_put(out, docs[step], count);
    if (detail == POSTINGS_POSITIONS)
        frame_put(out, positions, count);
}

static void put_lists(Buf *out, const TermInfo *infos, uint32_t mask, PostingsDetail detail)
{
    uint64_t doc_freqs[BLOCK_TERMS], extra_freqs[BLOCK_TERMS], offsets[BLOCK_TERMS + 1];
    uint32_t count = 0;
    for (; mask; mask &= mask - 1, count++) {
        const TermInfo *info = &infos[__builtin_ctz(mask)];
        doc_freqs[count] = info->doc_freq;
        extra_freqs[count] = info->total_freq - info->doc_freq;
        offsets[count] = info->list_at;
        offsets[count + 1] = info->list_at + info->list_size;
    }
    frame_put(out, doc_freqs, count);
    if (detail >= POSTINGS_FREQS)
        frame_put(out, extra_freqs, count);
    if (detail != POSTINGS_NONE)
        frame_put(out, offsets, count + 1);
}

void term_block_put(Buf *out, const Str *terms, const TermInfo *infos, uint32_t count,
                    PostingsDetail detail)
{
    wire_put_str(out, terms[0]);
    if (count > 1)
        put_suffixes(out, terms, count);

    uint32_t once = 0;
    for (uint32_t i = 0; i < count; i++)
        once |= (uint32_t)term_occurs_once(detail, &infos[i]) << i;
    uint32_t rest = ~once & (uint32_t)((1ULL << count) - 1);
    wire_put_u32(out, once);
    if (once)
        put_single_occurrences(out, infos, once, detail);
    if (rest)
        put_lists(out, infos, rest, detail);
}
