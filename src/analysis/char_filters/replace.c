/* Character filters that replace fixed strings, or the matches of a pattern. */
#include "analysis/parts.h"
#include "analysis/unicode.h"
#include "base/map.h"

/* Notes that the output from `written` on stands for the input between `start` and `end`. The two
 * are aligned character by character, and a longer replacement stays on the last. */
static void align(Analysis *run, OffsetShifts *shifts, Str text, size_t start, size_t end,
                  const Buf *out, size_t written)
{
    Str replaced = str_slice(text, 0, end), output = buf_str(out);
    while (written < output.len) {
        size_t next = start;
        unicode_next(output, &written);
        if (start < end)
            unicode_next(replaced, &next);
        start = next < end ? next : start;
        if (written < output.len)
            offsets_shift(run, shifts, written, start);
    }
    offsets_shift(run, shifts, output.len, end);
}

typedef struct TrieNode {
    StrMap children; /* By character. */
    Str replacement; /* Its `ptr` is NULL unless a rule ends here. */
} TrieNode;

typedef struct CharMapping {
    CharFilter base;
    TrieNode root;
    bool opens_rule[256];
} CharMapping;

static Str mapping_run(const CharFilter *filter, Analysis *run, Str text, OffsetShifts *shifts)
{
    const CharMapping *mapping = (const CharMapping *)filter;
    Buf out = {0};
    size_t copied = 0;
    for (size_t start = 0; start < text.len && !run->failed; start++) {
        if (!mapping->opens_rule[(uint8_t)text.ptr[start]])
            continue;
        Str replacement = STR_NONE;
        size_t end = start, at = start;
        for (const TrieNode *node = &mapping->root; node && at < text.len;) {
            size_t before = at;
            unicode_next(text, &at);
            node = str_map_get(&node->children, str_slice(text, before, at));
            if (node && node->replacement.ptr) {
                replacement = node->replacement;
                end = at;
            }
        }
        if (!analysis_spend(run, 16 * (at - start + replacement.len)) || !replacement.ptr)
            continue;
        buf_append_str(&out, str_slice(text, copied, start));
        buf_append_str(&out, replacement);
        align(run, shifts, text, start, end, &out, out.len - replacement.len);
        copied = end;
        start = end - 1;
    }
    if (copied == 0)
        return text;
    buf_append_str(&out, str_skip(text, copied));
    return analysis_keep(run, &out);
}

const CharFilter *char_mapping_build(Recipe *recipe)
{
    CharMapping *mapping = arena_new(recipe->arena, CharMapping);
    mapping->base = (CharFilter){mapping_run, .normalizes = true};
    StrList rules = recipe_required_list(recipe, "mappings");
    VEC_FOR_EACH(rule, &rules) {
        Str from, to;
        if (!recipe_arrow_rule(recipe, *rule, &from, &to))
            return NULL;
        TrieNode *node = &mapping->root;
        for (size_t at = 0; at < from.len;) {
            size_t before = at;
            unicode_next(from, &at);
            StrMapEntry *child =
                str_map_entry(recipe->arena, &node->children, str_slice(from, before, at));
            node = child->value = child->value ? child->value : arena_new(recipe->arena, TrieNode);
            if (!recipe_within_budget(recipe))
                return NULL;
        }
        if (node->replacement.ptr)
            return recipe_refuse(recipe, "match \"%.*s\" was already added", STR_ARG(from));
        node->replacement = to;
        mapping->opens_rule[(uint8_t)from.ptr[0]] = true;
    }
    return &mapping->base;
}

typedef struct CharPattern {
    CharFilter base;
    const Regex *regex;
    Str replacement;
} CharPattern;

static Str pattern_run(const CharFilter *filter, Analysis *run, Str text, OffsetShifts *shifts)
{
    const CharPattern *pattern = (const CharPattern *)filter;
    RegexMatcher *matcher = regex_matcher_create(run->arena, pattern->regex);
    regex_begin(matcher, text);
    Buf out = {0};
    size_t copied = 0;
    while (analysis_find(run, matcher)) {
        Str match = regex_group(matcher, 0);
        size_t start = MAX((size_t)(match.ptr - text.ptr), copied);
        buf_append_str(&out, str_slice(text, copied, start));
        size_t written = out.len;
        copied = MAX((size_t)(match.ptr - text.ptr) + match.len, start);
        run->failed = !regex_expand(matcher, pattern->replacement, &out, run->err);
        if (analysis_spend(run, sizeof(OffsetShift) * (out.len - written + 1)))
            align(run, shifts, text, start, copied, &out, written);
    }
    buf_append_str(&out, str_skip(text, copied));
    return analysis_keep(run, &out);
}

const CharFilter *char_pattern_build(Recipe *recipe)
{
    return recipe_part(recipe, CharPattern, {pattern_run, .normalizes = true},
                       recipe_regex(recipe, "pattern", NULL),
                       recipe_text(recipe, "replacement", ""));
}
