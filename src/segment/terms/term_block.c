#include "segment/terms/term_block.h"

static bool open_suffixes(TermBlock *block, WireReader *in)
{
    uint32_t count = block->count;
    Frame shared = frame_open(in, count - 1);
    Frame lengths = frame_open(in, count - 1);
    Str alphabet = wire_get_str(in);
    if (in->failed || shared.width > 32 || lengths.width > 32 || alphabet.len > 64)
        return false;
    frame_unpack(&shared, count - 1, block->shared + 1);
    frame_unpack(&lengths, count - 1, block->lengths + 1);

    uint32_t max_len = block->terms->max_len, nonsense = 0, total = 0;
    for (uint32_t i = 1; i < count; i++)
        nonsense |= (uint32_t)(block->shared[i] > block->lengths[i - 1]) |
                    (block->shared[i] >= block->lengths[i]) | (block->lengths[i] > max_len);
    for (uint32_t i = 1; i < count; i++) {
        block->suffix_at[i] = total;
        total += block->lengths[i] - block->shared[i];
    }
    block->alphabet = (const uint8_t *)alphabet.ptr;
    block->symbol_width = alphabet.len ? bitpack_width(alphabet.len - 1) : 8;
    block->suffixes = in->at;
    wire_get_bytes(in, packed_size(total, block->symbol_width));
    return !nonsense;
}

bool term_block_open(TermBlock *block, const Terms *terms, Str bytes, uint32_t count)
{
    WireReader in = wire_reader(bytes);
    block->terms = terms;
    block->count = count;
    block->first = wire_get_str(&in);
    block->shared[0] = 0;
    block->lengths[0] = (uint32_t)block->first.len;
    if (count > 1 && !open_suffixes(block, &in))
        return false;
    block->infos = in;
    block->infos_parsed = false;
    return !in.failed && block->first.len <= terms->max_len;
}

static inline uint8_t suffix_byte(const TermBlock *block, uint32_t at)
{
    if (block->symbol_width == 8)
        return block->suffixes[at];
    return block->alphabet[bits_get(block->suffixes, at, block->symbol_width)];
}

uint32_t term_block_search(const TermBlock *block, Str term, bool *exact)
{
    int order = str_compare(block->first, term);
    *exact = order == 0;
    return order >= 0 ? 0
                      : term_block_search_after(block, 0, term_shared_len(block->first, term), term,
                                                exact);
}

uint32_t term_block_search_after(const TermBlock *block, uint32_t index, size_t matched, Str term,
                                 bool *exact)
{
    /* `matched` is what `term` shares with the term before, which is below it. A term that shares
     * more with its predecessor is below too, and one that shares less is above. */
    *exact = false;
    for (uint32_t i = index + 1; i < block->count; i++) {
        if (block->shared[i] > matched)
            continue;
        if (block->shared[i] < matched)
            return i;
        size_t limit = MIN(term.len, block->lengths[i]);
        uint32_t at = block->suffix_at[i];
        while (matched < limit && suffix_byte(block, at) == (uint8_t)term.ptr[matched]) {
            matched++;
            at++;
        }
        if (matched == term.len) {
            *exact = term.len == block->lengths[i];
            return i;
        }
        if (matched < limit && suffix_byte(block, at) > (uint8_t)term.ptr[matched])
            return i;
    }
    return block->count;
}

uint32_t term_block_endings(const TermBlock *block, const uint8_t endings[256])
{
    uint32_t mask = 1;
    for (uint32_t i = 1; i < block->count; i++) {
        uint32_t len = block->lengths[i] - block->shared[i], last = block->suffix_at[i] + len - 1;
        uint32_t has_two = len > 1;
        uint32_t before = endings[suffix_byte(block, last - has_two)] >> 1 | !has_two;
        mask |= (endings[suffix_byte(block, last)] & before & 1) << i;
    }
    return mask;
}

/* Whole steps are cheaper than an exact copy; both sides have room for the excess. */
static inline void copy_roughly(char *out, const void *from, size_t len)
{
    for (size_t at = 0; at < len; at += TERM_COPY_SLACK)
        memcpy(out + at, (const char *)from + at, TERM_COPY_SLACK);
}

static inline void copy_suffix(const TermBlock *block, uint32_t index, uint32_t end, char *out)
{
    uint32_t len = end - block->shared[index];
    unsigned width = block->symbol_width;
    out += block->shared[index];
    if (width == 8) {
        copy_roughly(out, block->suffixes + block->suffix_at[index], len);
        return;
    }
    const uint8_t *alphabet = block->alphabet, *suffixes = block->suffixes;
    size_t bit = (size_t)block->suffix_at[index] * width;
    for (uint32_t at = 0; at < len; at += 8, bit += (size_t)8 * width) {
        uint64_t symbols = *(const LooseU64 *)(suffixes + bit / 8) >> (bit % 8);
        for (uint32_t i = 0; i < 8; i++, symbols >>= width)
            out[at + i] = (char)alphabet[symbols & ((1U << width) - 1)];
    }
}

void term_block_copy(const TermBlock *block, uint32_t index, char *out)
{
    /* Going back, only terms that share less than all after them give bytes to this one. */
    uint32_t givers[BLOCK_TERMS], ends[BLOCK_TERMS], count = 0;
    uint32_t missing = block->lengths[index];
    for (uint32_t i = index; i > 0; i--) {
        givers[count] = i;
        ends[count] = missing;
        count += block->shared[i] < missing;
        missing = MIN(missing, block->shared[i]);
    }
    copy_roughly(out, block->first.ptr, missing);
    while (count-- > 0)
        copy_suffix(block, givers[count], ends[count], out);
}

void term_block_copy_next(const TermBlock *block, uint32_t index, char *out)
{
    copy_suffix(block, index, block->lengths[index], out);
}

static void parse_infos(TermBlock *block)
{
    PostingsDetail detail = block->terms->detail;
    WireReader *in = &block->infos;
    block->once_mask = wire_get_u32(in) & (uint32_t)((1ULL << block->count) - 1);
    uint32_t once = (uint32_t)__builtin_popcount(block->once_mask), rest = block->count - once;
    block->step = once ? (uint32_t)wire_get_fixed(in, 1) : 0;
    block->docs = frame_open(in, once);
    block->positions = frame_open(in, detail == POSTINGS_POSITIONS ? once : 0);
    block->doc_freqs = frame_open(in, rest);
    block->extra_freqs = frame_open(in, detail >= POSTINGS_FREQS ? rest : 0);
    block->lists = frame_open(in, rest && detail != POSTINGS_NONE ? rest + 1 : 0);
    block->infos_parsed = true;
}

bool term_block_info(TermBlock *block, uint32_t index, TermInfo *info)
{
    if (!block->infos_parsed)
        parse_infos(block);
    if (block->infos.failed)
        return false;
    uint32_t rank = (uint32_t)__builtin_popcount(block->once_mask & ((1U << index) - 1));
    if (block->once_mask >> index & 1) {
        uint64_t doc = frame_get(&block->docs, rank) + (uint64_t)block->step * rank - BLOCK_TERMS;
        *info = (TermInfo){.doc_freq = 1,
                           .total_freq = 1,
                           .doc = (uint32_t)doc,
                           .position = (uint32_t)frame_get(&block->positions, rank)};
        return doc < block->terms->segment_docs;
    }
    rank = index - rank;
    uint64_t doc_freq = frame_get(&block->doc_freqs, rank);
    uint64_t list_at = frame_get(&block->lists, rank);
    *info = (TermInfo){.doc_freq = (uint32_t)doc_freq,
                       .total_freq = doc_freq + frame_get(&block->extra_freqs, rank),
                       .list_at = list_at,
                       .list_size = frame_get(&block->lists, rank + 1) - list_at};
    return doc_freq - 1 < block->terms->segment_docs && info->total_freq >= doc_freq;
}
