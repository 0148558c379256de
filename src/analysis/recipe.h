/* The definition of one part, as its builder reads it. An option that no builder reads is refused.
 * After a failure the readers return their fallbacks, so a builder need not check each. */
#pragma once
#include "analysis/chain.h"
#include "base/regex.h"

/* What the parts of one index, or of one request, are built within. */
typedef struct Workshop {
    Arena *arena;
    Error *err;
    const Settings *settings; /* The index's; they outlive the parts. May be NULL. */
    unsigned depth;           /* Of filters within filters. */
    unsigned part_count;
    bool check_limits;
    bool failed;
} Workshop;

typedef struct Recipe {
    Workshop *shop;
    Arena *arena;
    Str name, type;
    Settings options;
    bool *read;
    /* For a token filter: the chain before it. NULL when it is only being checked. */
    const Analyzer *preceding;
} Recipe;

/* `options` may be NULL, and must outlive the part. */
Recipe recipe_begin(Workshop *shop, Str name, Str type, const Settings *options);
/* False if reading failed or an option was left unread. */
bool recipe_finish(Recipe *recipe);
/* False if reading failed, or the parts have outgrown their memory. */
bool recipe_within_budget(Recipe *recipe);
/* Keeps the first failure. Returns NULL. */
void *recipe_refuse(Recipe *recipe, const char *format, ...) PRINTF_LIKE(2, 3);

bool recipe_has(const Recipe *recipe, const char *option);
/* A NULL fallback gives a NULL `ptr`. */
Str recipe_text(Recipe *recipe, const char *option, const char *fallback);
bool recipe_bool(Recipe *recipe, const char *option, bool fallback);
uint32_t recipe_count(Recipe *recipe, const char *option, uint32_t fallback, uint32_t min);
/* A list, or text with commas. Empty when absent. */
StrList recipe_list(Recipe *recipe, const char *option);
StrList recipe_required_list(Recipe *recipe, const char *option);
/* The index of the value among comma-separated `choices`; 0 when absent. */
unsigned recipe_choice(Recipe *recipe, const char *option, const char *choices);
/* Compiles `pattern` with `flags`. A NULL fallback makes it required. NULL on failure. */
const Regex *recipe_regex(Recipe *recipe, const char *option, const char *fallback);
/* Resolves Java's backslash escapes. */
Str recipe_unescape(Recipe *recipe, Str text);
/* Splits a rule `from => to` at its last arrow and unescapes both sides. */
bool recipe_arrow_rule(Recipe *recipe, Str rule, Str *from, Str *to);
/* Refuses `max - min` above an index setting. `what` opens the message. */
void recipe_check_spread(Recipe *recipe, const Setting *limit, int64_t spread, const char *what);

#define recipe_part(recipe, Type, ...) \
    (&((Type *)arena_copy((recipe)->arena, &(Type){__VA_ARGS__}, sizeof(Type)))->base)
