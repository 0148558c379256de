/* Splits tokens at marks, changes of case and digits, and may join the parts again. */
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include "analysis/word_set.h"
#include <stdlib.h>
#include <unicode/uchar.h>

enum { LOWER = 1, UPPER = 2, ALPHA = 3, DIGIT = 4, MARK = 8 };

typedef struct Delimiter {
    TokenFilter base;
    bool is_graph, joins_all, keeps_original, splits_case, splits_numbers, drops_possessive;
    bool adjusts_offsets, skips_keywords;
    unsigned generated, joined; /* Kinds of part. */
    const WordSet *protected;
    StrMap kinds; /* From a character to an element of kind_names. */
} Delimiter;

typedef struct KindName {
    const char *name;
    unsigned kind;
} KindName;

static const KindName kind_names[] = {{"LOWER", LOWER},
                                      {"UPPER", UPPER},
                                      {"ALPHA", ALPHA},
                                      {"DIGIT", DIGIT},
                                      {"ALPHANUM", ALPHA | DIGIT},
                                      {"SUBWORD_DELIM", MARK}};

typedef struct Part {
    size_t start, end;
    unsigned kind;
    uint32_t from; /* A node, counted from the token's own. */
} Part;

typedef struct Splitting {
    const Delimiter *options;
    Analysis *run;
    VEC(Part) parts;
    TokenList pieces; /* With offsets in the term, and positions from 0. */
} Splitting;

static unsigned next_kind(const Delimiter *options, Str term, size_t *at)
{
    size_t start = *at;
    UChar32 c = unicode_next(term, at);
    const KindName *given =
        options->kinds.len ? str_map_get(&options->kinds, str_slice(term, start, *at)) : NULL;
    if (given)
        return given->kind;
    if (c < 0x100)
        return u_isULowercase(c) ? LOWER : u_isUUppercase(c) ? UPPER : u_isdigit(c) ? DIGIT : MARK;
    uint32_t category = U_GET_GC_MASK(c);
    return c > 0xFFFF                               ? ALPHA | DIGIT
           : category & U_GC_LU_MASK                ? UPPER
           : category & U_GC_LL_MASK                ? LOWER
           : category & (U_GC_L_MASK | U_GC_M_MASK) ? ALPHA
           : category & U_GC_N_MASK                 ? DIGIT
                                                    : MARK;
}

static bool breaks(const Delimiter *options, unsigned last, unsigned kind)
{
    if (last & kind)
        return false;
    if ((last & ALPHA) && (kind & ALPHA))
        return options->splits_case && !(last & UPPER);
    return kind == MARK || options->splits_numbers;
}

static void find_parts(Splitting *s, Str term)
{
    s->parts.len = 0;
    for (size_t at = 0; at < term.len;) {
        Part part = {.start = at};
        unsigned last = next_kind(s->options, term, &at);
        if (last == MARK)
            continue;
        part.kind = last <= UPPER ? ALPHA : last;
        for (size_t next = at; at < term.len; at = next) {
            unsigned kind = next_kind(s->options, term, &next);
            if (breaks(s->options, last, kind))
                break;
            last = kind;
        }
        part.end = at;
        vec_push(s->run->arena, &s->parts, part);
        size_t after = at + 2;
        if (s->options->drops_possessive && (last & ALPHA) && after <= term.len &&
            term.ptr[at] == '\'' && (term.ptr[at + 1] | 0x20) == 's' &&
            (after == term.len || next_kind(s->options, term, &after) == MARK))
            at += 2;
    }
}

/* Adds the parts from `first` to `last` as one piece, which ends at node `to`. */
static void add_piece(Splitting *s, Token token, const Part *first, const Part *last, uint32_t to)
{
    Str term = token.term;
    token.term = str_slice(term, first->start, first->end);
    if (first != last) {
        Buf joined = {0};
        for (const Part *part = first; part <= last; part++)
            buf_append_str(&joined, str_slice(term, part->start, part->end));
        token.term = analysis_keep(s->run, &joined);
    }
    token.position = first->from;
    token.position_length =
        s->options->is_graph ? (uint16_t)MIN(to - first->from, (uint32_t)UINT16_MAX) : 1;
    token.start = (uint32_t)first->start;
    token.end = (uint32_t)last->end;
    analysis_emit(s->run, &s->pieces, token);
}

/* Returns the number of positions that the pieces take. */
static uint32_t make_pieces(Splitting *s, const Token *token)
{
    const Delimiter *options = s->options;
    Part *parts = s->parts.items, *end = parts + s->parts.len, *group = NULL;
    uint32_t node = 0;
    size_t last_joined = 0;
    for (Part *part = parts; part < end; part++) {
        part->from = node;
        if (!group && (part->kind & options->joined))
            group = part;
        bool generates = (part->kind & options->generated) || s->parts.len == 1;
        if (generates)
            add_piece(s, *token, part, part, ++node);
        if (group && (part + 1 == end || !(part[1].kind & group->kind & options->joined))) {
            node += node == group->from;
            last_joined = (size_t)(part - group) + 1;
            if (last_joined > 1 || !generates)
                add_piece(s, *token, group, part, node);
            group = NULL;
        }
    }
    if (options->joins_all && s->parts.len > MAX(last_joined, (size_t)1))
        add_piece(s, *token, parts, end - 1, node = MAX(node, 1U));
    return node;
}

static int longer_first(const void *a, const void *b)
{
    const Token *x = a, *y = b;
    return x->start != y->start ? COMPARE(x->start, y->start) : COMPARE(y->end, x->end);
}

static int shorter_first(const void *a, const void *b)
{
    return ((const Token *)a)->start == ((const Token *)b)->start ? longer_first(b, a)
                                                                  : longer_first(a, b);
}

/* Emits the token's pieces from `position` on. Returns the number of positions that they take. */
static uint32_t split(Splitting *s, Token token, uint32_t position, TokenList *out)
{
    const Delimiter *options = s->options;
    s->pieces.len = 0;
    uint32_t width = s->parts.len ? make_pieces(s, &token) : 0;
    if (options->keeps_original) {
        token.position = position;
        token.position_length =
            options->is_graph ? (uint16_t)MIN(MAX(width, 1U), (uint32_t)UINT16_MAX) : 1;
        analysis_emit(s->run, out, token);
    }
    if (s->pieces.len)
        qsort(s->pieces.items, s->pieces.len, sizeof(Token),
              options->is_graph ? longer_first : shorter_first);
    const uint32_t *offsets =
        options->adjusts_offsets ? analysis_term_offsets(s->run, &token) : NULL;
    VEC_FOR_EACH(piece, &s->pieces) {
        piece->position += position;
        piece->start = offsets ? offsets[piece->start] : token.start;
        piece->end = offsets ? offsets[piece->end] : token.end;
        analysis_emit(s->run, out, *piece);
    }
    return MAX(width, (uint32_t)options->keeps_original);
}

static void delimit(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Delimiter *options = (const Delimiter *)filter;
    Splitting s = {.options = options, .run = run};
    TokenList out = analysis_successor(run, tokens);
    uint32_t position = UINT32_MAX;
    for (size_t i = 0; i < tokens->len && !run->failed; i++) {
        Token token = tokens->items[i];
        uint32_t increment = token_increment(tokens, &tokens->items[i]);
        token.position = position += increment;
        find_parts(&s, token.term);
        bool is_whole =
            s.parts.len == 1 && s.parts.items[0].end - s.parts.items[0].start == token.term.len;
        if (is_whole || (options->skips_keywords && token.keyword) ||
            word_set_find(options->protected, run, token.term)) {
            analysis_emit(run, &out, token);
            continue;
        }
        uint32_t width = split(&s, token, position, &out);
        if (width)
            position += width - 1;
        else if (!options->is_graph && increment == 1 && out.len && i + 1 < tokens->len &&
                 token_increment(tokens, &tokens->items[i + 1]))
            position--;
    }
    analysis_replace(tokens, out);
}

static StrMap read_kinds(Recipe *recipe)
{
    StrMap kinds = {0};
    StrList rules = recipe_list(recipe, "type_table");
    VEC_FOR_EACH(rule, &rules) {
        Str character, name;
        const KindName *found = NULL;
        if (!recipe_arrow_rule(recipe, *rule, &character, &name))
            break;
        for (size_t i = 0; i < COUNT_OF(kind_names); i++)
            found = str_is(name, kind_names[i].name) ? &kind_names[i] : found;
        if (!found || unicode_count(character) != 1)
            recipe_refuse(recipe, "Invalid Mapping Rule : [%.*s]", STR_ARG(*rule));
        str_map_put(recipe->arena, &kinds, character, (void *)found);
    }
    return kinds;
}

static const TokenFilter *build(Recipe *recipe, bool is_graph)
{
    return recipe_part(
        recipe, Delimiter, {.run = delimit, .traits = FILTER_STACKS}, is_graph,
        .joins_all = recipe_bool(recipe, "catenate_all", false),
        .keeps_original = recipe_bool(recipe, "preserve_original", false),
        .splits_case = recipe_bool(recipe, "split_on_case_change", true),
        .splits_numbers = recipe_bool(recipe, "split_on_numerics", true),
        .drops_possessive = recipe_bool(recipe, "stem_english_possessive", true),
        .adjusts_offsets = !is_graph || recipe_bool(recipe, "adjust_offsets", true),
        .skips_keywords = is_graph && recipe_bool(recipe, "ignore_keywords", false),
        .generated = (recipe_bool(recipe, "generate_word_parts", true) ? ALPHA : 0) |
                     (recipe_bool(recipe, "generate_number_parts", true) ? DIGIT : 0),
        .joined = (recipe_bool(recipe, "catenate_words", false) ? ALPHA : 0) |
                  (recipe_bool(recipe, "catenate_numbers", false) ? DIGIT : 0),
        .protected = word_set_of(recipe->arena, recipe_list(recipe, "protected_words"),
                                 recipe_bool(recipe, "protected_words_case", false)),
        .kinds = read_kinds(recipe));
}

const TokenFilter *word_delimiter_build(Recipe *recipe)
{
    return build(recipe, false);
}

const TokenFilter *word_delimiter_graph_build(Recipe *recipe)
{
    return build(recipe, true);
}
