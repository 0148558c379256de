#include "analysis/catalog.h"
#include "analysis/parts.h"
#include "base/map.h"
#include "base/memory.h"
#include "json/settings.h"
#include <stdlib.h>

#define PREFIX "index.analysis."

const Setting setting_analysis = {.name = PREFIX "*"};
const Setting setting_max_ngram_diff = {
    .name = "index.max_ngram_diff", .type = SETTING_INT, .fallback = "1", .flags = SETTING_DYNAMIC};
const Setting setting_max_shingle_diff = {.name = "index.max_shingle_diff",
                                          .type = SETTING_INT,
                                          .fallback = "3",
                                          .flags = SETTING_DYNAMIC};
const Setting setting_max_token_count = {.name = "index.analyze.max_token_count",
                                         .type = SETTING_INT,
                                         .fallback = "10000",
                                         .flags = SETTING_DYNAMIC,
                                         .min = 1};

enum { CHAIN_MAX = 100, NESTING_MAX = 4, PARTS_MAX = 10000, DEFAULT_POSITION_GAP = 100 };
enum { CATALOG_MAX_BYTES = 1 << 30 };

struct AnalyzerCatalog {
    _Atomic size_t references;
    Budget budget;
    Arena *arena;
    Settings settings;
    StrMap analyzers, normalizers;
};

/* The entries whose names open with `prefix`. They are borrowed. */
static Settings entries_under(const Settings *settings, Str prefix)
{
    size_t first = 0, len = settings ? settings->len : 0;
    for (size_t high = len; first < high;) {
        size_t middle = (first + high) / 2;
        if (str_compare(settings->items[middle].name, prefix) < 0)
            first = middle + 1;
        else
            high = middle;
    }
    size_t end = first;
    while (end < len && str_starts_with(settings->items[end].name, prefix))
        end++;
    return first < end ? (Settings){settings->items + first, end - first, 0} : (Settings){0};
}

/* The index's definition of a part, or else that of the type of this name. */
static Recipe named_recipe(Workshop *shop, Str kind, Str name)
{
    Str prefix = arena_format(shop->arena, PREFIX "%.*s.%.*s.", STR_ARG(kind), STR_ARG(name));
    Settings options = entries_under(shop->settings, prefix);
    if (options.len)
        options.items = arena_copy(shop->arena, options.items, options.len * sizeof(SettingEntry));
    VEC_FOR_EACH(option, &options) {
        option->name = str_skip(option->name, prefix.len);
    }
    Recipe recipe = recipe_begin(shop, name, options.len ? STR_NONE : name, &options);
    if (++shop->part_count > PARTS_MAX)
        recipe_refuse(&recipe, "analyzers may have at most [%d] parts in all", PARTS_MAX);
    return recipe;
}

static bool check_length(Recipe *recipe, size_t len)
{
    if (len >= CHAIN_MAX)
        recipe_refuse(recipe, "an analyzer may have at most [%d] filters of each kind", CHAIN_MAX);
    return !recipe->shop->failed;
}

static const Analyzer *append_filter(Recipe recipe, const Analyzer *base, bool is_normalizer)
{
    recipe.preceding = base;
    const TokenFilter *filter =
        check_length(&recipe, base->filters.len) ? filter_build(&recipe) : NULL;
    if (!filter)
        return NULL;
    if (is_normalizer && !(filter->traits & FILTER_NORMALIZES))
        return recipe_refuse(&recipe, "Custom normalizer may not use filter [%.*s]",
                             STR_ARG(recipe.name));
    return analyzer_append(recipe.arena, base, filter, recipe.name);
}

FilterList nested_filters_build(Recipe *recipe, StrList names, unsigned *traits)
{
    Workshop *shop = recipe->shop;
    Analyzer plain = {.tokenizer = &standard_tokenizer};
    const Analyzer *base = recipe->preceding ? recipe->preceding : &plain, *chain = base;
    if (++shop->depth > NESTING_MAX)
        recipe_refuse(recipe, "filters within [%.*s] nest more than [%d] deep",
                      STR_ARG(recipe->name), NESTING_MAX);
    for (size_t i = 0; i < names.len && !shop->failed; i++)
        chain = append_filter(named_recipe(shop, STR("filter"), names.items[i]), chain, false);
    shop->depth--;
    if (shop->failed || names.len == 0)
        return (FilterList){0};
    FilterList filters = {chain->filters.items + base->filters.len, names.len};
    VEC_FOR_EACH(filter, &filters) {
        *traits |= (*filter)->traits & (FILTER_READS_TYPES | FILTER_SEARCH_ONLY |
                                        FILTER_MARKS_KEYWORDS | FILTER_HAS_PAYLOADS);
    }
    return filters;
}

typedef VEC(Recipe) RecipeList;

/* Without a tokenizer, a normalizer. */
static const Analyzer *assemble(Workshop *shop, RecipeList char_filters, Recipe *tokenizer,
                                RecipeList filters)
{
    Analyzer *head = arena_new(shop->arena, Analyzer);
    const CharFilter **built = arena_array(shop->arena, const CharFilter *, char_filters.len + 1);
    Str *names = arena_array(shop->arena, Str, char_filters.len + 1);
    for (size_t i = 0; i < char_filters.len; i++) {
        Recipe *recipe = &char_filters.items[i];
        if (!check_length(recipe, i) || !(built[i] = char_filter_build(recipe)))
            return NULL;
        if (!tokenizer && !built[i]->normalizes)
            return recipe_refuse(recipe, "Custom normalizer may not use char filter [%.*s]",
                                 STR_ARG(recipe->name));
        names[i] = recipe->name;
    }
    *head = (Analyzer){.char_filters = {built, char_filters.len},
                       .tokenizer = tokenizer ? tokenizer_build(tokenizer) : &keyword_tokenizer,
                       .char_filter_names = names,
                       .tokenizer_name = tokenizer ? tokenizer->name : STR("keyword")};
    const Analyzer *analyzer = head;
    for (size_t i = 0; i < filters.len && !shop->failed; i++)
        analyzer = append_filter(filters.items[i], analyzer, !tokenizer);
    return shop->failed ? NULL : analyzer;
}

static RecipeList named_recipes(Recipe *recipe, const char *kind)
{
    StrList names = recipe_list(recipe, kind);
    RecipeList recipes = {0};
    for (size_t i = 0; i < names.len && check_length(recipe, i); i++)
        vec_push(recipe->arena, &recipes,
                 named_recipe(recipe->shop, str_from(kind), names.items[i]));
    return recipes;
}

static const Analyzer *build_custom(Recipe *recipe, Recipe *tokenizer)
{
    RecipeList char_filters = named_recipes(recipe, "char_filter");
    return assemble(recipe->shop, char_filters, tokenizer, named_recipes(recipe, "filter"));
}

static const Analyzer *build_analyzer(Recipe *recipe)
{
    if (recipe->type.ptr && !str_is(recipe->type, "custom"))
        return builtin_analyzer_build(recipe);
    Str name = recipe_text(recipe, "tokenizer", NULL);
    if (!name.ptr)
        return recipe_refuse(recipe,
                             "analyzer [%.*s] must specify either an analyzer type, or a tokenizer",
                             STR_ARG(recipe->name));
    Recipe tokenizer = named_recipe(recipe->shop, STR("tokenizer"), name);
    const Analyzer *chain = build_custom(recipe, &tokenizer);
    if (!chain)
        return NULL;
    Analyzer *analyzer = arena_copy(recipe->arena, chain, sizeof *chain);
    analyzer->has_position_gap = recipe_has(recipe, "position_increment_gap");
    analyzer->position_gap = recipe_count(recipe, "position_increment_gap", 0, 0);
    return analyzer;
}

static const Analyzer *lowercase_normalizer(void)
{
    static const TokenFilter *const filters[] = {&lowercase_filter};
    static const Analyzer normalizer = {.tokenizer = &keyword_tokenizer, .filters = {filters, 1}};
    return &normalizer;
}

static const Analyzer *build_normalizer(Recipe *recipe)
{
    if (str_is(recipe->type, "lowercase"))
        return lowercase_normalizer();
    if (recipe->type.ptr && !str_is(recipe->type, "custom"))
        return recipe_refuse(recipe, "Unknown normalizer type [%.*s] for [%.*s]",
                             STR_ARG(recipe->type), STR_ARG(recipe->name));
    return build_custom(recipe, NULL);
}

static void build_definition(AnalyzerCatalog *catalog, Str kind, Recipe *recipe)
{
    bool is_analyzer = str_is(kind, "analyzer");
    if (is_analyzer && str_starts_with(recipe->name, STR("_"))) {
        recipe_refuse(recipe, "analyzer name must not start with '_'. got \"%.*s\"",
                      STR_ARG(recipe->name));
    } else if (is_analyzer || str_is(kind, "normalizer")) {
        const Analyzer *analyzer = is_analyzer ? build_analyzer(recipe) : build_normalizer(recipe);
        if (recipe_finish(recipe))
            str_map_put(catalog->arena, is_analyzer ? &catalog->analyzers : &catalog->normalizers,
                        recipe->name, (void *)analyzer);
    } else if (str_is(kind, "char_filter")) {
        char_filter_build(recipe);
    } else if (str_is(kind, "tokenizer")) {
        tokenizer_build(recipe);
    } else if (str_is(kind, "filter")) {
        filter_build(recipe);
    } else {
        recipe_refuse(recipe, "unknown setting [" PREFIX "%.*s]", STR_ARG(kind));
    }
}

static bool build_definitions(AnalyzerCatalog *catalog, Workshop *shop)
{
    Settings entries = entries_under(&catalog->settings, STR(PREFIX));
    for (size_t i = 0; i < entries.len && !shop->failed;) {
        Str rest = str_skip(entries.items[i].name, strlen(PREFIX)), kind, name;
        if (!str_split_next(&rest, '.', &kind) || !str_split_next(&rest, '.', &name) || !rest.len)
            return error_set(shop->err, ERR_ILLEGAL_ARGUMENT,
                             "setting [%.*s] must be a group of options",
                             STR_ARG(entries.items[i].name));
        Recipe recipe = named_recipe(shop, kind, name);
        i += MAX(recipe.options.len, (size_t)1);
        build_definition(catalog, kind, &recipe);
    }
    return !shop->failed;
}

static bool same_entries(Settings a, Settings b)
{
    bool same = a.len == b.len;
    for (size_t i = 0; same && i < a.len; i++) {
        const SettingEntry *x = &a.items[i], *y = &b.items[i];
        same = str_equals(x->name, y->name) && str_equals(x->value, y->value) &&
               x->list.len == y->list.len;
        for (size_t n = 0; same && n < x->list.len; n++)
            same = x->list.items[n].len == y->list.items[n].len;
    }
    return same;
}

static void release(void *subject)
{
    AnalyzerCatalog *catalog = subject;
    if (atomic_fetch_sub_explicit(&catalog->references, 1, memory_order_acq_rel) == 1) {
        arena_free(catalog->arena);
        free(catalog);
    }
}

bool catalog_open(const Settings *settings, const AnalyzerCatalog *previous, bool check_limits,
                  Arena *holder, const AnalyzerCatalog **catalog, Error *err)
{
    Settings entries = entries_under(settings, STR(PREFIX));
    *catalog = NULL;
    if (entries.len == 0)
        return true;
    bool shares =
        previous && same_entries(entries, entries_under(&previous->settings, STR(PREFIX)));
    AnalyzerCatalog *opened = shares ? (AnalyzerCatalog *)previous : memory_zeroed(sizeof *opened);
    atomic_fetch_add_explicit(&opened->references, 1, memory_order_relaxed);
    arena_defer(holder, release, opened);
    *catalog = opened;
    if (shares)
        return true;
    budget_init(&opened->budget, "analyzers", CATALOG_MAX_BYTES, NULL);
    opened->arena = arena_create(&opened->budget);
    settings_apply(opened->arena, &opened->settings, settings);
    Workshop shop = {opened->arena, err, &opened->settings, .check_limits = check_limits};
    return build_definitions(opened, &shop);
}

const Analyzer *catalog_analyzer(const AnalyzerCatalog *catalog, Str name)
{
    const Analyzer *analyzer = catalog ? str_map_get(&catalog->analyzers, name) : NULL;
    return analyzer ? analyzer : analyzer_builtin(name);
}

const Analyzer *catalog_normalizer(const AnalyzerCatalog *catalog, Str name)
{
    const Analyzer *normalizer = catalog ? str_map_get(&catalog->normalizers, name) : NULL;
    return normalizer || !str_is(name, "lowercase") ? normalizer : lowercase_normalizer();
}

static Recipe given_recipe(Workshop *shop, const char *kind, const Json *part)
{
    if (part->type != JSON_OBJECT)
        return named_recipe(shop, str_from(kind), part->text);
    Settings options = {0};
    shop->failed = shop->failed || !json_read_settings(part, shop->arena, &options, shop->err);
    Recipe recipe = recipe_begin(shop, STR_NONE, STR_NONE, &options);
    recipe.name = arena_format(shop->arena, "__anonymous__%.*s", STR_ARG(recipe.type));
    return recipe;
}

static RecipeList given_recipes(Workshop *shop, const char *kind, const Json *parts)
{
    RecipeList recipes = {0};
    if (parts && parts->type != JSON_ARRAY) {
        vec_push(shop->arena, &recipes, given_recipe(shop, kind, parts));
    } else if (parts) {
        JSON_FOR_EACH(part, parts) {
            if (recipes.len <= CHAIN_MAX)
                vec_push(shop->arena, &recipes, given_recipe(shop, kind, part));
        }
    }
    return recipes;
}

const Analyzer *analyzer_from_spec(const ChainSpec *spec, const Settings *settings, Arena *arena,
                                   Error *err)
{
    Workshop shop = {arena, err, settings, .check_limits = true};
    RecipeList char_filters = given_recipes(&shop, "char_filter", spec->char_filters);
    RecipeList filters = given_recipes(&shop, "filter", spec->filters);
    if (!spec->tokenizer)
        return assemble(&shop, char_filters, NULL, filters);
    Recipe tokenizer = given_recipe(&shop, "tokenizer", spec->tokenizer);
    return assemble(&shop, char_filters, &tokenizer, filters);
}

const Analyzer *analyzer_for_indexing(Arena *arena, const Analyzer *analyzer)
{
    bool has_graph = false;
    VEC_FOR_EACH(filter, &analyzer->filters) {
        if ((*filter)->traits & FILTER_SEARCH_ONLY)
            return NULL;
        has_graph = ((*filter)->traits & FILTER_BRANCHES) ||
                    (has_graph && *filter != &flatten_graph_filter);
    }
    return has_graph ? analyzer_append(arena, analyzer, &flatten_graph_filter, STR("flatten_graph"))
                     : analyzer;
}

uint32_t analyzer_position_gap(const Analyzer *analyzer)
{
    return analyzer->has_position_gap ? analyzer->position_gap : DEFAULT_POSITION_GAP;
}
