/* The analyzers that have a type of their own. Those without options are built on first use. */
#include "analysis/parts.h"
#include <pthread.h>

typedef struct BuiltinType {
    const char *name;
    /* Comma-separated: a tokenizer, then filters, each as `type` or `type option=value`. The steps
     * `stop` and `stem LANGUAGE` take the analyzer's `stopwords` and `stem_exclusion`. */
    const char *steps;
    const char *stopwords;
} BuiltinType;

#define LANGUAGE(name, steps)                 \
    {                                         \
        name, "standard," steps, "_" name "_" \
    }
#define SNOWBALL(name) LANGUAGE(name, "lowercase,stop,stem " name)

/* clang-format off */
static const BuiltinType types[] = {
    {"standard", "standard,lowercase,stop", "_none_"},
    {"simple", "letter,lowercase", NULL},
    {"whitespace", "whitespace", NULL},
    {"keyword", "keyword", NULL},
    {"stop", "letter,lowercase,stop", "_english_"},
    {"classic", "classic,classic,lowercase,stop", "_english_"},
    {"pattern", "pattern,lowercase,stop", "_none_"},
    {"fingerprint", "standard,lowercase,asciifolding,stop,fingerprint", "_none_"},
    {"snowball", NULL, NULL},
    {"chinese", "standard,lowercase,stop", "_english_"},
    LANGUAGE("arabic", "lowercase,decimal_digit,stop,arabic_normalization,stem arabic"),
    SNOWBALL("armenian"),
    SNOWBALL("basque"),
    LANGUAGE("cjk", "cjk_width,lowercase,cjk_bigram,stop"),
    SNOWBALL("danish"),
    LANGUAGE("dutch", "lowercase,stop,stemmer_override rules=fiets=>fiets;bromfiets=>bromfiets;ei=>eier;kind=>kinder,stem dutch"),
    LANGUAGE("english", "stemmer language=possessive_english,lowercase,stop,stem english"),
    SNOWBALL("finnish"),
    LANGUAGE("french", "elision,lowercase,stop,stem light_french"),
    LANGUAGE("german", "lowercase,stop,german_normalization,stem light_german"),
    SNOWBALL("hungarian"),
    LANGUAGE("italian", "elision articles=c;l;all;dall;dell;nell;sull;coll;pell;gl;agl;dagl;degl;negl;sugl;un;m;t;s;v;d articles_case=true,lowercase,stop,stem light_italian"),
    SNOWBALL("lithuanian"),
    SNOWBALL("norwegian"),
    LANGUAGE("portuguese", "lowercase,stop,stem light_portuguese"),
    SNOWBALL("russian"),
    LANGUAGE("spanish", "lowercase,stop,stem light_spanish"),
    SNOWBALL("swedish"),
    LANGUAGE("turkish", "apostrophe,lowercase language=turkish,stop,stem turkish"),
};
/* clang-format on */

static Recipe step_recipe(Workshop *shop, Str step)
{
    Settings options = {0};
    Str type, option;
    str_split_next(&step, ' ', &type);
    while (str_split_next(&step, ' ', &option)) {
        size_t equals = str_find(option, '=');
        SettingEntry entry = {.name = str_slice(option, 0, equals),
                              .list = arena_split(shop->arena, str_skip(option, equals + 1), ';')};
        settings_put_entry(shop->arena, &options, &entry);
    }
    return recipe_begin(shop, type, type, &options);
}

static const Analyzer *append(Recipe *recipe, const Analyzer *chain, const TokenFilter *filter)
{
    return filter ? analyzer_append(recipe->arena, chain, filter, STR_NONE) : chain;
}

static const Analyzer *append_step(Recipe *recipe, const BuiltinType *type, const Analyzer *chain,
                                   Str step)
{
    if (str_is(step, "stop")) {
        chain = append(recipe, chain, stop_filter_from(recipe, type->stopwords));
        return append(recipe, chain,
                      strstr(type->steps, "stem ") ? keyword_marker_from(recipe, "stem_exclusion")
                                                   : NULL);
    }
    if (str_starts_with(step, STR("stem ")))
        return append(recipe, chain, stemmer_find(str_skip(step, strlen("stem "))));
    if (str_is(step, "fingerprint"))
        return append(recipe, chain, fingerprint_build(recipe));
    if (str_is(step, "lowercase") && str_is(recipe->type, "pattern") &&
        !recipe_bool(recipe, "lowercase", true))
        return chain;
    Recipe own = step_recipe(recipe->shop, step);
    return append(recipe, chain, filter_build(&own));
}

static const Analyzer *build_steps(Recipe *recipe, const BuiltinType *type)
{
    Str steps = str_from(type->steps), step;
    str_split_next(&steps, ',', &step);
    Recipe own = step_recipe(recipe->shop, step);
    Analyzer *head = arena_new(recipe->arena, Analyzer);
    head->tokenizer = str_is(recipe->type, "standard")  ? standard_build(recipe)
                      : str_is(recipe->type, "pattern") ? pattern_tokenizer_build(recipe)
                                                        : tokenizer_build(&own);
    const Analyzer *chain = head;
    while (str_split_next(&steps, ',', &step))
        chain = append_step(recipe, type, chain, step);
    return chain;
}

static const Analyzer *build_snowball(Recipe *recipe)
{
    const TokenFilter *stemmer = snowball_build(recipe);
    Str language = recipe_text(recipe, "language", NULL);
    language = language.ptr ? language : recipe_text(recipe, "name", "English");
    BuiltinType type = {"snowball", "standard,lowercase,stop", "_none_"};
    if (str_is(language, "English") || str_is(language, "Porter"))
        type.steps = "standard,stemmer language=possessive_english,lowercase,stop";
    else if (str_is(language, "Turkish"))
        type.steps = "standard,lowercase language=turkish,stop";
    static const char *const stopwords[][2] = {{"English", "_english_"},
                                               {"Dutch", "_dutch_"},
                                               {"German", "_german_"},
                                               {"French", "_french_"}};
    for (size_t i = 0; i < COUNT_OF(stopwords); i++)
        if (str_is(language, stopwords[i][0]))
            type.stopwords = stopwords[i][1];
    return append(recipe, build_steps(recipe, &type), stemmer);
}

static const BuiltinType *find_type(Str name)
{
    if (str_is(name, "default"))
        return &types[0];
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i].name))
            return &types[i];
    return NULL;
}

const Analyzer *builtin_analyzer_build(Recipe *recipe)
{
    const BuiltinType *type = find_type(recipe->type);
    if (!type)
        return recipe_refuse(recipe, "Unknown or unsupported analyzer type [%.*s] for [%.*s]",
                             STR_ARG(recipe->type), STR_ARG(recipe->name));
    return type->steps ? build_steps(recipe, type) : build_snowball(recipe);
}

const Analyzer *analyzer_builtin(Str name)
{
    static const Analyzer *_Atomic built[COUNT_OF(types)];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena *arena;
    const BuiltinType *type = find_type(name);
    if (!type)
        return NULL;
    const Analyzer *_Atomic *slot = &built[type - types];
    if (!*slot) {
        pthread_mutex_lock(&lock);
        arena = arena ? arena : arena_create(NULL);
        Error err;
        Workshop shop = {.arena = arena, .err = &err};
        Recipe recipe = recipe_begin(&shop, str_from(type->name), str_from(type->name), NULL);
        if (!*slot)
            *slot = builtin_analyzer_build(&recipe);
        pthread_mutex_unlock(&lock);
    }
    return *slot;
}
