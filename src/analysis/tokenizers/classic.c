/* The grammar for English that knows acronyms, companies, hosts, addresses and product numbers.
 * Each is a series of segments, which are runs of letters and digits, with one mark between. */
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include <unicode/uchar.h>

typedef struct Segment {
    size_t end, letters_end; /* The second is where its opening letters stop. */
    bool has_digit;
} Segment;

typedef struct Match {
    size_t end;
    TokenType type;
} Match;

static bool is_chinese_or_japanese(UChar32 c)
{
    return (c >= 0x3040 && c <= 0x312F) || (c >= 0x31F0 && c <= 0x31FF) ||
           (c >= 0x3300 && c <= 0x337F) || (c >= 0x3400 && c <= 0x4DBF) ||
           (c >= 0x4E00 && c <= 0x9FFF) || (c >= 0xF900 && c <= 0xFAFF) ||
           (c >= 0xFF65 && c <= 0xFF9F);
}

static Segment read_segment(Str text, size_t start)
{
    Segment segment = {start, start, false};
    for (size_t at = start; at < text.len; segment.end = at) {
        UChar32 c = unicode_next(text, &at);
        bool is_letter = c <= 0xFFFF && u_isalpha(c) && !is_chinese_or_japanese(c);
        if (!is_letter && !u_isdigit(c) && !(c >= 0xE00 && c <= 0xE59))
            break;
        segment.has_digit |= u_isdigit(c);
        if (is_letter && segment.letters_end == segment.end)
            segment.letters_end = at;
    }
    return segment;
}

static void offer(Match *best, bool applies, size_t end, TokenType type)
{
    if (applies && end > best->end)
        *best = (Match){end, type};
}

static bool is_one_of(char mark, const char *marks)
{
    return mark && strchr(marks, mark);
}

/* The longest token that opens `text`; among equals, the first kind offered. */
static Match match_longest(Str text)
{
    Segment segment = read_segment(text, 0);
    Match best = {segment.end, TOKEN_ALPHANUM};
    bool apostrophe = true, host = true, number = true, address = true;
    bool acronym = unicode_count(str_slice(text, 0, segment.end)) == 1 && !segment.has_digit;
    bool digits_by_parity[2] = {segment.has_digit, true};
    size_t domain_parts = 0;
    for (size_t count = 1; segment.end && segment.end < text.len; count++) {
        char mark = text.ptr[segment.end];
        size_t start = segment.end + 1;
        bool was_letters = segment.letters_end == segment.end;
        segment = read_segment(text, start);
        if (segment.end == start)
            break;
        bool has_letters = segment.letters_end > start;
        apostrophe &= mark == '\'' && was_letters && has_letters;
        host &= mark == '.';
        acronym &= host && has_letters && unicode_count(str_slice(text, start, segment.end)) == 1;
        digits_by_parity[count % 2] &= segment.has_digit;
        number &= is_one_of(mark, "_-/.,") && (digits_by_parity[0] || digits_by_parity[1]);
        address &= is_one_of(mark, domain_parts ? ".-" : ".-_@");
        domain_parts += domain_parts || mark == '@';
        bool dot_follows = segment.end < text.len && text.ptr[segment.end] == '.';
        offer(&best, apostrophe, segment.letters_end, TOKEN_APOSTROPHE);
        offer(&best, acronym && dot_follows, segment.end + 1, TOKEN_ACRONYM);
        offer(&best, count == 1 && was_letters && has_letters && is_one_of(mark, "&@"),
              segment.letters_end, TOKEN_COMPANY);
        offer(&best, address && domain_parts > 1, segment.end, TOKEN_EMAIL);
        offer(&best, host, segment.end, TOKEN_HOST);
        offer(&best, number, segment.end, TOKEN_NUM);
        offer(&best, host && dot_follows, segment.end + 1, TOKEN_HOST);
        if (!apostrophe && !host && !number && !address)
            break;
    }
    return best;
}

static void classic_run(const Tokenizer *tokenizer UNUSED, TokenSink *sink, Str text)
{
    enum { REACH = 4 * TOKEN_MAX_UNITS };
    for (size_t start = 0, next = 0; start < text.len; start = next) {
        Str rest = str_skip(text, start);
        size_t reach = read_segment(rest, 0).end + REACH;
        Match match = match_longest(str_slice(rest, 0, MIN(rest.len, reach)));
        if (is_chinese_or_japanese(unicode_next(text, &next)))
            match = (Match){next - start, TOKEN_CJ};
        if (match.end == 0)
            continue;
        next = start + match.end;
        Str term = str_slice(rest, 0, match.end);
        if (unicode_length(term) > sink->max_units) {
            sink->position++;
            continue;
        }
        token_sink_add(sink, start, next);
        Token *token = &sink->tokens->items[sink->tokens->len - 1];
        token->type = match.type;
        token->term.len -= match.type == TOKEN_HOST && str_ends_with(term, STR("."));
    }
}

const Tokenizer *classic_build(Recipe *recipe)
{
    return tokenizer_with_max_length(recipe, &(Tokenizer){.run = classic_run});
}

static void classic_filter_run(const TokenFilter *filter UNUSED, Analysis *run, TokenList *tokens)
{
    VEC_FOR_EACH(token, tokens) {
        Str term = token->term;
        if (token->type == TOKEN_APOSTROPHE &&
            (str_ends_with(term, STR("'s")) || str_ends_with(term, STR("'S"))))
            token->term.len -= 2;
        if (token->type != TOKEN_ACRONYM)
            continue;
        char *letters = arena_alloc_raw(run->arena, term.len + 1);
        token->term = (Str){letters, 0};
        for (size_t i = 0; i < term.len; i++)
            if (term.ptr[i] != '.')
                letters[token->term.len++] = term.ptr[i];
    }
}

const TokenFilter classic_filter = {.run = classic_filter_run};
