#include "analysis/synonyms/rules.h"

enum { PHRASE_MAX_WORDS = 64, MAPPINGS_MAX = 10000000 };

typedef VEC(Phrase *) PhraseList;

typedef struct Reader {
    Recipe *recipe;
    Arena *arena, *scratch;
    Analyzer analyzer;
    WordSet *roots;
    StrMap phrases; /* By their words, each followed by a NUL. */
    size_t mappings;
    bool expands, lenient;
    bool takes_first_variant; /* Folding that keeps the original gives the folded form first. */
} Reader;

static void choose_analyzer(Reader *reader)
{
    const Analyzer *preceding = reader->recipe->preceding;
    const TokenFilter **filters =
        arena_array(reader->arena, const TokenFilter *, preceding->filters.len + 1);
    reader->analyzer = *preceding;
    reader->analyzer.filters = (FilterList){filters, 0};
    for (size_t i = 0; i < preceding->filters.len; i++) {
        const TokenFilter *filter = preceding->filters.items[i];
        if (filter->traits & FILTER_STACKS)
            recipe_refuse(reader->recipe, "Token filter [%.*s] cannot be used to parse synonyms",
                          STR_ARG(preceding->filter_names[i]));
        reader->takes_first_variant |= filter->run && filter->rewrite;
        if (!(filter->traits & FILTER_SPARES_RULES))
            filters[reader->analyzer.filters.len++] = filter;
    }
}

static Phrase *intern(Reader *reader, const TokenList *tokens)
{
    Buf joined = {0};
    VEC_FOR_EACH(token, tokens) {
        buf_append_str(&joined, token->term);
        buf_append_char(&joined, '\0');
    }
    Phrase *phrase = str_map_get(&reader->phrases, buf_str(&joined));
    if (!phrase) {
        Str key = arena_copy_str(reader->arena, buf_str(&joined));
        str_map_put(reader->arena, &reader->phrases, key,
                    phrase = arena_new(reader->arena, Phrase));
        phrase->words.items = arena_array(reader->arena, Str, tokens->len);
        VEC_FOR_EACH(token, tokens) {
            phrase->words.items[phrase->words.len++] = str_slice(key, 0, token->term.len);
            key = str_skip(key, token->term.len + 1);
        }
    }
    buf_free(&joined);
    return phrase;
}

/* NULL for a term that is refused, or leniently skipped. */
static Phrase *read_phrase(Reader *reader, Str text)
{
    Workshop *shop = reader->recipe->shop;
    TokenList tokens = {0};
    arena_reset(reader->scratch);
    if ((shop->failed = shop->failed || !analyzer_run(&reader->analyzer, reader->scratch, text,
                                                      &tokens, shop->err)))
        return NULL;
    const char *fault = tokens.len ? NULL : "was completely eliminated by analyzer";
    size_t len = 0;
    for (size_t i = 0; i < tokens.len; i++) {
        if (reader->takes_first_variant && len && tokens.items[i].position == len - 1)
            continue;
        if (tokens.items[i].position != len || tokens.items[i].term.len == 0)
            fault = "analyzed to an empty token, or one with position increment != 1";
        tokens.items[len++] = tokens.items[i];
    }
    if ((tokens.len = len) > PHRASE_MAX_WORDS)
        return recipe_refuse(reader->recipe, "a synonym may have at most [%d] words",
                             PHRASE_MAX_WORDS);
    if (fault && !reader->lenient)
        recipe_refuse(reader->recipe, "term: %.*s %s", STR_ARG(text), fault);
    return fault ? NULL : intern(reader, &tokens);
}

static void add_mapping(Reader *reader, Phrase *from, Phrase *to, bool keeps_original)
{
    if (++reader->mappings > MAPPINGS_MAX)
        recipe_refuse(reader->recipe, "synonyms may expand to at most [%d] mappings", MAPPINGS_MAX);
    if (!from || !to)
        return;
    SynonymNode *node = from->node;
    for (size_t i = 0; !from->node && i < from->words.len; i++) {
        Str word = from->words.items[i];
        StrMapEntry *entry = node ? str_map_entry(reader->arena, &node->children, word)
                                  : word_set_entry(reader->roots, reader->arena, word);
        node = entry->value = entry->value ? entry->value : arena_new(reader->arena, SynonymNode);
    }
    if (!node)
        return;
    from->node = node;
    node->keeps_original |= keeps_original;
    vec_push(reader->arena, &node->outputs, to);
}

static void add_equivalents(Reader *reader, const PhraseList *group)
{
    for (size_t i = 0; i < group->len && recipe_within_budget(reader->recipe); i++) {
        if (!reader->expands)
            add_mapping(reader, group->items[i], group->items[0], false);
        for (size_t j = 0; reader->expands && j < group->len; j++)
            if (i != j)
                add_mapping(reader, group->items[i], group->items[j], true);
    }
}

/* The offset of the first `separator` that no backslash escapes, or the length. */
static size_t find_unescaped(Str text, Str separator)
{
    size_t at = 0;
    while (at < text.len && !str_starts_with(str_skip(text, at), separator))
        at += text.ptr[at] == '\\' ? 2 : 1;
    return MIN(at, text.len);
}

static PhraseList read_solr_side(Reader *reader, Str side)
{
    PhraseList phrases = {0};
    Buf term = {0};
    while (side.len && recipe_within_budget(reader->recipe)) {
        size_t end = find_unescaped(side, STR(","));
        term.len = 0;
        for (size_t at = 0; at < end; at++)
            buf_append_char(&term, side.ptr[at += side.ptr[at] == '\\' && at + 1 < end]);
        if (end)
            vec_push(reader->arena, &phrases, read_phrase(reader, str_trim(buf_str(&term))));
        side = str_skip(side, MIN(end + 1, side.len));
    }
    buf_free(&term);
    return phrases;
}

static void read_solr_rule(Reader *reader, Str rule)
{
    size_t arrow = find_unescaped(rule, STR("=>"));
    Str right = str_skip(rule, MIN(arrow + 2, rule.len));
    if (find_unescaped(right, STR("=>")) < right.len)
        recipe_refuse(reader->recipe, "more than one explicit mapping specified on the same line");
    PhraseList inputs = read_solr_side(reader, str_slice(rule, 0, arrow)),
               outputs = read_solr_side(reader, right);
    if (right.len == 0)
        add_equivalents(reader, &inputs);
    for (size_t i = 0; i < inputs.len && recipe_within_budget(reader->recipe); i++)
        for (size_t j = 0; j < outputs.len; j++)
            add_mapping(reader, inputs.items[i], outputs.items[j], false);
}

/* A line such as `s(100000001,1,'woods',n,1,0).` joins the group of the lines with its number. */
static void read_wordnet_rule(Reader *reader, Str rule, Str *synset, PhraseList *group)
{
    size_t open = str_find(rule, '\''), close = str_find_last(rule, '\''),
           comma = str_find(rule, ',');
    if (open == close || comma > open) {
        recipe_refuse(reader->recipe, "expected s(synset,number,'word',...)");
        return;
    }
    if (!str_equals(*synset, str_slice(rule, 0, comma))) {
        add_equivalents(reader, group);
        group->len = 0;
        *synset = str_slice(rule, 0, comma);
    }
    Buf word = {0};
    for (size_t at = open + 1; at < close;
         at += rule.ptr[at] == '\'' && rule.ptr[at + 1] == '\'' ? 2 : 1)
        buf_append_char(&word, rule.ptr[at]);
    vec_push(reader->arena, group, read_phrase(reader, buf_str(&word)));
    buf_free(&word);
}

static void remove_repeats(Reader *reader)
{
    VEC_FOR_EACH(entry, &reader->phrases) {
        SynonymNode *node = ((Phrase *)entry->value)->node;
        if (!node || node->outputs.items[0]->owner == node)
            continue;
        size_t kept = 0;
        VEC_FOR_EACH(output, &node->outputs) {
            if ((*output)->owner != node)
                node->outputs.items[kept++] = *output;
            (*output)->owner = node;
        }
        node->outputs.len = kept;
    }
}

const WordSet *synonym_rules_read(Recipe *recipe)
{
    Reader reader = {recipe, recipe->arena, .roots = arena_new(recipe->arena, WordSet),
                     .expands = recipe_bool(recipe, "expand", true),
                     .lenient =
                         recipe_bool(recipe, "lenient", recipe_bool(recipe, "updateable", false))};
    bool is_wordnet = recipe_choice(recipe, "format", "solr,wordnet");
    if (recipe_has(recipe, "synonyms_set"))
        recipe_refuse(recipe, "[synonyms_set] is not supported: give the rules in [synonyms]");
    StrList entries = recipe_required_list(recipe, "synonyms");
    if (recipe->preceding)
        choose_analyzer(&reader);
    if (!recipe->preceding || recipe->shop->failed)
        return reader.roots;
    reader.scratch = arena_create_child(recipe->arena);
    PhraseList group = {0};
    Str synset = STR_NONE, line;
    size_t number = 0;
    VEC_FOR_EACH(entry, &entries) {
        for (Str rest = *entry; !recipe->shop->failed && str_split_next(&rest, '\n', &line);) {
            number++;
            if (!(line = str_trim(line)).len || line.ptr[0] == '#')
                continue;
            if (is_wordnet)
                read_wordnet_rule(&reader, line, &synset, &group);
            else
                read_solr_rule(&reader, line);
        }
    }
    add_equivalents(&reader, &group);
    remove_repeats(&reader);
    arena_free(reader.scratch);
    Error *err = recipe->shop->err;
    if (recipe->shop->failed)
        error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                   "failed to build synonyms: invalid rule at line %zu: %s", number, err->reason);
    return reader.roots;
}
