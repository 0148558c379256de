/* The standard tokenizer. Stretches of ASCII are cut with bit masks, 64 bytes at a time; the rest
 * goes to the general scanner. No token spans a space, so the text can be divided at any. */
#include "analysis/parts.h"
#include "analysis/tokenizers/words.h"
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK = 64, LANES = 16 };

typedef uint8_t Bytes __attribute__((vector_size(LANES)));

/* The top bit of each lane. */
static inline uint64_t top_bits(Bytes lanes)
{
#ifdef __SSE2__
    return (uint64_t)_mm_movemask_epi8((__m128i)lanes);
#else
    uint64_t bits = 0;
    for (int i = 0; i < LANES; i++)
        bits |= (uint64_t)(lanes[i] >> 7) << i;
    return bits;
#endif
}

/* One bit for each byte of a block. */
typedef struct Masks {
    uint64_t letter, digit, underscore, mid_letter, mid_number, non_ascii;
} Masks;

/* Bytes past the end of the text read as NUL. */
static inline Masks classify_block(Str text, size_t at)
{
    Masks masks = {0};
    for (unsigned lane = 0; lane < BLOCK && at + lane < text.len; lane += LANES) {
        size_t from = at + lane, overlap = 0;
        Bytes c = {0};
        if (LIKELY(text.len >= LANES)) {
            overlap = from + LANES > text.len ? from + LANES - text.len : 0;
            memcpy(&c, text.ptr + from - overlap, LANES);
        } else {
            memcpy(&c, text.ptr, text.len);
        }
        Bytes mid_both = (Bytes)((c == '.') | (c == '\''));
        masks.letter |= top_bits((Bytes)((c | 0x20) - 'a' < 26)) >> overlap << lane;
        masks.digit |= top_bits((Bytes)(c - '0' < 10)) >> overlap << lane;
        masks.underscore |= top_bits((Bytes)(c == '_')) >> overlap << lane;
        masks.mid_letter |= top_bits(mid_both | (Bytes)(c == ':')) >> overlap << lane;
        masks.mid_number |= top_bits(mid_both | (Bytes)((c == ',') | (c == ';'))) >> overlap
                                                                                         << lane;
        masks.non_ascii |= top_bits(c) >> overlap << lane;
    }
    return masks;
}

/* The bytes of a block whose two neighbours are both in a mask. */
static inline uint64_t enclosed(uint64_t previous, uint64_t mask, uint64_t next)
{
    return (mask << 1 | previous >> 63) & (mask >> 1 | next << 63);
}

static inline void add_run(TokenSink *sink, size_t start, size_t end)
{
    if (UNLIKELY(end - start > sink->max_units || sink->text[start] == '_'))
        words_scan(sink, start, end);
    else
        token_sink_add(sink, start, end);
}

/* Cuts the text from `start` up to its end, or to the first byte that is not ASCII.
 * Returns where it stopped. */
static size_t scan_ascii(TokenSink *sink, Str text, size_t start)
{
    Masks previous = {0}, block = classify_block(text, start);
    size_t run_start = start;
    uint64_t in_run = 0;
    for (size_t at = start;; at += BLOCK) {
        Masks next = classify_block(text, at + BLOCK);
        uint64_t word = block.letter | block.digit | block.underscore |
                        (block.mid_letter & enclosed(previous.letter, block.letter, next.letter)) |
                        (block.mid_number & enclosed(previous.digit, block.digit, next.digit));
        uint64_t edges = word ^ (word << 1 | in_run);
        if (UNLIKELY(block.non_ascii))
            edges &= (block.non_ascii & -block.non_ascii) - 1;
        for (; edges; edges &= edges - 1, in_run ^= 1) {
            size_t edge = at + (size_t)__builtin_ctzll(edges);
            if (in_run)
                add_run(sink, run_start, edge);
            run_start = edge;
        }
        if (UNLIKELY(block.non_ascii))
            return at + (size_t)__builtin_ctzll(block.non_ascii);
        if (at + BLOCK > text.len)
            return text.len;
        previous = block;
        block = next;
    }
}

/* Takes back the tokens since the last space before `stop`: what follows may prolong them. */
static size_t rewind_to_space(TokenSink *sink, size_t start, size_t stop)
{
    const char *space = memrchr(sink->text + start, ' ', stop - start);
    size_t resume = space ? (size_t)(space - sink->text) : start;
    while (sink->position && sink->tokens->items[sink->tokens->len - 1].start >= resume) {
        sink->tokens->len--;
        sink->position--;
    }
    return resume;
}

static void standard_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    for (size_t start = 0; start < text.len;) {
        size_t stop = scan_ascii(sink, text, start);
        if (stop == text.len)
            return;
        /* Where ASCII stretches are short, going back to them at once would cost more. */
        size_t from = MIN(stop - start < BLOCK ? stop + 2 * (size_t)BLOCK : stop, text.len);
        const char *space = memchr(text.ptr + from, ' ', text.len - from);
        size_t end = space ? (size_t)(space - text.ptr) : text.len;
        words_scan(sink, rewind_to_space(sink, start, stop), end);
        start = end;
    }
}

const Tokenizer standard_tokenizer = {.run = standard_run,
                                      .classify = words_classify,
                                      .max_units = TOKEN_MAX_UNITS,
                                      .ignores_ascii_case = true,
                                      .can_lowercase = true,
                                      .ends_at_spaces = true};

const Tokenizer *tokenizer_with_max_length(Recipe *recipe, const Tokenizer *tokenizer)
{
    enum { LENGTH_MAX = 1 << 20 };
    Tokenizer *copy = arena_copy(recipe->arena, tokenizer, sizeof *copy);
    copy->max_units = recipe_count(recipe, "max_token_length", TOKEN_MAX_UNITS, 1);
    if (copy->max_units > LENGTH_MAX)
        recipe_refuse(recipe, "[max_token_length] may not exceed [%d]", LENGTH_MAX);
    return copy;
}

const Tokenizer *standard_build(Recipe *recipe)
{
    return tokenizer_with_max_length(recipe, &standard_tokenizer);
}
