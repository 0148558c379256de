/* Up to 32 consecutive terms of a dictionary. Each property is an array of its own (see packing.h),
 * so that one term, or its info, is read without decoding those before it.
 *
 *   block    = str first term, suffixes, infos
 *   suffixes = of the other terms, if there are any:
 *              frame of the bytes shared with the term before, frame of the lengths,
 *              str alphabet, the bytes that are not shared
 *   infos    = u32 mask of the terms that occur once,
 *              of those:    u8 step, frame of (document - step * rank + 32), frame of positions
 *              of the rest: frame of doc_freq, frame of (total_freq - doc_freq),
 *                           frame of the offsets of their lists, and of the last one's end
 *
 * With an alphabet, each suffix byte is its index there, in as few bits as that takes: hexadecimal
 * ids shrink by half. A step of 1 makes the documents of time-ordered ids a constant. Parts that
 * the field's PostingsDetail does not keep are left out. */
#pragma once
#include "segment/terms/packing.h"
#include "segment/terms/terms.h"

enum { BLOCK_TERMS = 32 };

static inline bool term_occurs_once(PostingsDetail detail, const TermInfo *info)
{
    return info->total_freq == 1 && detail != POSTINGS_NONE;
}

/* The length of the longest prefix of both. */
static inline size_t term_shared_len(Str a, Str b)
{
    size_t limit = MIN(a.len, b.len), at = 0;
    for (; at + 8 <= limit; at += 8) {
        uint64_t differs = *(const LooseU64 *)(a.ptr + at) ^ *(const LooseU64 *)(b.ptr + at);
        if (differs)
            return at + (size_t)__builtin_ctzll(differs) / 8;
    }
    while (at < limit && a.ptr[at] == b.ptr[at])
        at++;
    return at;
}

/* The first eight bytes, filled up with zeros, as a number. A lower key means a lower term. */
static inline uint64_t term_key(Str term)
{
    if (term.len >= 8)
        return __builtin_bswap64(*(const LooseU64 *)term.ptr);
    uint64_t key = 0;
    for (size_t i = 0; i < term.len; i++)
        key |= (uint64_t)(uint8_t)term.ptr[i] << (56 - 8 * i);
    return key;
}

/* The lists of the terms must follow each other in the file. */
void term_block_put(Buf *out, const Str *terms, const TermInfo *infos, uint32_t count,
                    PostingsDetail detail);

typedef struct TermBlock {
    const Terms *terms;
    uint32_t count;
    Str first;
    /* Entry 0 stands for the first term, which shares nothing and has no suffix. */
    uint32_t shared[BLOCK_TERMS + UNPACK_SLACK];
    uint32_t lengths[BLOCK_TERMS + UNPACK_SLACK];
    uint32_t suffix_at[BLOCK_TERMS];
    const uint8_t *suffixes;
    const uint8_t *alphabet;
    unsigned symbol_width; /* 8 without an alphabet. */

    WireReader infos; /* Parsed on first use. */
    bool infos_parsed;
    uint32_t once_mask, step;
    Frame docs, positions, doc_freqs, extra_freqs, lists;
} TermBlock;

/* False if `bytes` are nonsense. */
bool term_block_open(TermBlock *block, const Terms *terms, Str bytes, uint32_t count);
/* The index of the first term that is not below `term`; perhaps the count. */
uint32_t term_block_search(const TermBlock *block, Str term, bool *exact);
/* The same, given that the term at `index` is below `term` and shares `matched` bytes with it. */
uint32_t term_block_search_after(const TermBlock *block, uint32_t index, size_t matched, Str term,
                                 bool *exact);
/* A bit for each term that may end so (see terms_next_ending), and for the first. */
uint32_t term_block_endings(const TermBlock *block, const uint8_t endings[256]);
/* Writes the term to `out`, which has room for Terms.max_len and TERM_COPY_SLACK. The second
 * function expects the term before to be there. */
enum { TERM_COPY_SLACK = 16 };
void term_block_copy(const TermBlock *block, uint32_t index, char *out);
void term_block_copy_next(const TermBlock *block, uint32_t index, char *out);
/* Sets all but the ordinal. False if the data is nonsense. */
bool term_block_info(TermBlock *block, uint32_t index, TermInfo *info);
