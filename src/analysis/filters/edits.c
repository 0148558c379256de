/* Filters that cut or rewrite a term as a whole. */
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include "analysis/word_set.h"
#include <unicode/uchar.h>

static Str trim(const TokenFilter *filter UNUSED, Analysis *run UNUSED, Str term)
{
    size_t start = 0, end = 0;
    for (size_t at = 0; at < term.len;) {
        if (!u_isWhitespace(unicode_next(term, &at)))
            end = at;
        else if (end == 0)
            start = at;
    }
    return str_slice(term, start, MAX(start, end));
}

static Str reverse(const TokenFilter *filter UNUSED, Analysis *run, Str term)
{
    char *out = arena_alloc_raw(run->arena, term.len + 1);
    for (size_t at = 0, start = 0; at < term.len; start = at) {
        unicode_next(term, &at);
        memcpy(out + term.len - at, term.ptr + start, at - start);
    }
    return (Str){out, term.len};
}

/* Where the first apostrophe starts and ends; both are the length if there is none. */
static size_t find_apostrophe(Str term, size_t *end)
{
    for (size_t at = 0; at < term.len; at++) {
        *end = at + (term.ptr[at] == '\'' ? 1 : strlen("’"));
        if (term.ptr[at] == '\'' || str_starts_with(str_skip(term, at), STR("’")))
            return at;
    }
    return *end = term.len;
}

static Str before_apostrophe(const TokenFilter *filter UNUSED, Analysis *run UNUSED, Str term)
{
    size_t end;
    return str_slice(term, 0, find_apostrophe(term, &end));
}

const TokenFilter trim_filter = {.rewrite = trim, .traits = FILTER_NORMALIZES};
const TokenFilter reverse_filter = {.rewrite = reverse};
const TokenFilter apostrophe_filter = {.rewrite = before_apostrophe};

typedef struct Edit {
    TokenFilter base;
    const WordSet *articles;
    uint32_t length;
    const Regex *regex;
    Str text;
    bool all;
} Edit;

static Str elide(const TokenFilter *filter, Analysis *run, Str term)
{
    size_t end, start = find_apostrophe(term, &end);
    return start < term.len &&
                   word_set_find(((const Edit *)filter)->articles, run, str_slice(term, 0, start))
               ? str_skip(term, end)
               : term;
}

const TokenFilter *elision_build(Recipe *recipe)
{
    /* Despite its name, `articles_case` makes the case not matter. */
    bool ignores_case = recipe_bool(recipe, "articles_case", false) || !recipe->options.len;
    StrList articles =
        recipe->options.len
            ? recipe_required_list(recipe, "articles")
            : arena_split(recipe->arena, STR("l m t qu n s j d c jusqu quoiqu lorsqu puisqu"), ' ');
    return recipe_part(recipe, Edit, {.rewrite = elide, .traits = FILTER_NORMALIZES},
                       .articles = word_set_of(recipe->arena, articles, ignores_case));
}

static Str shorten(const TokenFilter *filter, Analysis *run UNUSED, Str term)
{
    return str_slice(term, 0, unicode_prefix_len(term, ((const Edit *)filter)->length));
}

const TokenFilter *truncate_build(Recipe *recipe)
{
    return recipe_part(recipe, Edit, {.rewrite = shorten, .traits = FILTER_STEMS},
                       .length = recipe_count(recipe, "length", 10, 1));
}

static Str drop_payload(const TokenFilter *filter, Analysis *run UNUSED, Str term)
{
    Str delimiter = ((const Edit *)filter)->text;
    const char *found = memmem(term.ptr, term.len, delimiter.ptr, delimiter.len);
    return found ? str_slice(term, 0, (size_t)(found - term.ptr)) : term;
}

const TokenFilter *payload_build(Recipe *recipe)
{
    recipe_choice(recipe, "encoding", "float,int,identity");
    Str delimiter = recipe_text(recipe, "delimiter", "|");
    if (unicode_count(delimiter) != 1)
        return recipe_refuse(recipe, "[delimiter] must be one character");
    return recipe_part(recipe, Edit, {.rewrite = drop_payload, .traits = FILTER_HAS_PAYLOADS},
                       .text = delimiter);
}

static Str replace_in(const Edit *edit, RegexMatcher *matcher, Analysis *run, Str term)
{
    Buf out = {0};
    size_t copied = 0;
    bool matched = false;
    regex_begin(matcher, term);
    while ((edit->all || !matched) && analysis_find(run, matcher)) {
        Str match = regex_group(matcher, 0);
        size_t start = MAX((size_t)(match.ptr - term.ptr), copied), before = out.len;
        buf_append_str(&out, str_slice(term, copied, start));
        copied = MAX((size_t)(match.ptr - term.ptr) + match.len, start);
        run->failed = !regex_expand(matcher, edit->text, &out, run->err);
        analysis_spend(run, out.len - before);
        matched = true;
    }
    analysis_spend(run, regex_steps(matcher));
    if (!matched)
        return term;
    buf_append_str(&out, str_skip(term, copied));
    return analysis_keep(run, &out);
}

static Str replace_one(const TokenFilter *filter, Analysis *run, Str term)
{
    const Edit *edit = (const Edit *)filter;
    return replace_in(edit, regex_matcher_create(run->arena, edit->regex), run, term);
}

static void replace_each(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Edit *edit = (const Edit *)filter;
    RegexMatcher *matcher = regex_matcher_create(run->arena, edit->regex);
    VEC_FOR_EACH(token, tokens) {
        token->term = replace_in(edit, matcher, run, token->term);
    }
}

const TokenFilter *pattern_replace_build(Recipe *recipe)
{
    return recipe_part(recipe, Edit, {replace_each, replace_one, FILTER_NORMALIZES},
                       .regex = recipe_regex(recipe, "pattern", NULL),
                       .text = recipe_text(recipe, "replacement", ""),
                       .all = recipe_bool(recipe, "all", true));
}
