/* Stemmers by language. A run borrows a worker, whose cache spares most words the algorithm. */
#include "analysis/languages/word.h"
#include "analysis/parts.h"
#include "base/hash.h"
#include "base/memory.h"
#include <libstemmer.h>
#include <sched.h>
#include <unicode/ustring.h>

enum { CACHED_STEMS = 1 << 15, WORKER_SLOTS = 16 };

/* The stem is the word's first `kept` bytes, then `tail`. */
typedef struct CachedStem {
    char word[22], tail[7];
    uint8_t word_len, kept, tail_len;
} CachedStem;

typedef struct Worker {
    CachedStem cache[CACHED_STEMS];
    struct sb_stemmer *snowball;
} Worker;

typedef struct Stemmer {
    TokenFilter base;
    const char *name;
    const char *algorithm; /* Snowball's; NULL for one of ours. */
    WordStemmer *own;
} Stemmer;

static void stem_run(const TokenFilter *filter, Analysis *run, TokenList *tokens);

#define STEMMER(name, algorithm, own)                                                     \
    {                                                                                     \
        {.run = stem_run, .traits = FILTER_MARKS_KEYWORDS | FILTER_TOKEN_BY_TOKEN}, name, \
            algorithm, own                                                                \
    }
#define SNOWBALL(name) STEMMER(name, name, NULL)
#define OWN(name, function) STEMMER(name, NULL, function)

static const Stemmer stemmers[] = {
    OWN("arabic", stem_arabic),
    OWN("english", stem_porter),
    OWN("porter", stem_porter),
    OWN("minimal_english", stem_minimal_english),
    OWN("light_french", stem_light_french),
    OWN("minimal_french", stem_minimal_french),
    OWN("light_german", stem_light_german),
    OWN("light_italian", stem_light_italian),
    OWN("light_portuguese", stem_light_portuguese),
    OWN("light_spanish", stem_light_spanish),
    STEMMER("porter2", "english", NULL),
    STEMMER("snowball_porter", "porter", NULL),
    STEMMER("snowball_arabic", "arabic", NULL),
    SNOWBALL("armenian"),
    SNOWBALL("basque"),
    SNOWBALL("catalan"),
    SNOWBALL("danish"),
    SNOWBALL("dutch"),
    SNOWBALL("finnish"),
    SNOWBALL("french"),
    SNOWBALL("german"),
    SNOWBALL("hungarian"),
    SNOWBALL("irish"),
    SNOWBALL("italian"),
    SNOWBALL("lithuanian"),
    SNOWBALL("norwegian"),
    SNOWBALL("portuguese"),
    SNOWBALL("romanian"),
    SNOWBALL("russian"),
    SNOWBALL("serbian"),
    SNOWBALL("spanish"),
    SNOWBALL("swedish"),
    SNOWBALL("turkish"),
};

static Worker *_Atomic idle_workers[COUNT_OF(stemmers)][WORKER_SLOTS];

static Str compute_stem(const Stemmer *stemmer, Worker *worker, Arena *arena, Str term)
{
    if (worker->snowball) {
        const sb_symbol *stem =
            sb_stemmer_stem(worker->snowball, (const sb_symbol *)term.ptr, (int)term.len);
        if (!stem)
            memory_exhausted(term.len);
        return arena_copy_str(
            arena, (Str){(const char *)stem, (size_t)sb_stemmer_length(worker->snowball)});
    }
    UErrorCode status = U_ZERO_ERROR;
    int32_t len = (int32_t)term.len;
    Word word = {arena_alloc_raw(arena, (term.len + 1) * sizeof(UChar)), 0};
    u_strFromUTF8WithSub(word.at, len + 1, &word.len, term.ptr, len, 0xFFFD, NULL, &status);
    stemmer->own(&word);
    char *out = arena_alloc_raw(arena, 3 * (size_t)word.len + 1);
    u_strToUTF8WithSub(out, 3 * word.len + 1, &len, word.at, word.len, 0xFFFD, NULL, &status);
    return (Str){out, (size_t)len};
}

static Str cached_stem(const Stemmer *stemmer, Worker *worker, Arena *arena, Str term)
{
    CachedStem *entry = &worker->cache[hash_bytes(term.ptr, term.len, 0) % CACHED_STEMS];
    if (str_equals(term, (Str){entry->word, entry->word_len})) {
        if (entry->tail_len == 0)
            return str_slice(term, 0, entry->kept);
        char *out = arena_alloc_raw(arena, sizeof *entry);
        memcpy(out, entry->word, sizeof entry->word);
        memcpy(out + entry->kept, entry->tail, sizeof entry->tail);
        return (Str){out, (size_t)entry->kept + entry->tail_len};
    }
    Str stem = compute_stem(stemmer, worker, arena, term);
    size_t kept = 0;
    while (kept < MIN(stem.len, term.len) && stem.ptr[kept] == term.ptr[kept])
        kept++;
    if (term.len <= sizeof entry->word && stem.len - kept <= sizeof entry->tail) {
        *entry = (CachedStem){.word_len = (uint8_t)term.len,
                              .kept = (uint8_t)kept,
                              .tail_len = (uint8_t)(stem.len - kept)};
        memcpy(entry->word, term.ptr, term.len);
        memcpy(entry->tail, stem.ptr + kept, entry->tail_len);
    }
    return stem;
}

static void stem_run(const TokenFilter *filter, Analysis *run, TokenList *tokens)
{
    const Stemmer *stemmer = (const Stemmer *)filter;
    Worker *_Atomic *slot =
        &idle_workers[stemmer - stemmers][(unsigned)sched_getcpu() % WORKER_SLOTS];
    Worker *worker = atomic_exchange(slot, NULL);
    if (!worker) {
        worker = memory_new(Worker);
        if (stemmer->algorithm && !(worker->snowball = sb_stemmer_new(stemmer->algorithm, NULL)))
            run->failed =
                !error_set(run->err, ERR_INTERNAL, "libstemmer lacks [%s]", stemmer->algorithm);
    }
    for (size_t i = 0; i < tokens->len && !run->failed; i++)
        if (!tokens->items[i].keyword)
            tokens->items[i].term = cached_stem(stemmer, worker, run->arena, tokens->items[i].term);
    if (run->failed || (worker = atomic_exchange(slot, worker))) {
        sb_stemmer_delete(worker->snowball);
        free(worker);
    }
}

static Str drop_possessive(const TokenFilter *filter UNUSED, Analysis *run UNUSED, Str term)
{
    static const Str apostrophes[] = {STR_INIT("'"), STR_INIT("’"), STR_INIT("＇")};
    for (size_t i = 0;
         term.len > 1 && (term.ptr[term.len - 1] | 0x20) == 's' && i < COUNT_OF(apostrophes); i++)
        if (str_ends_with(str_slice(term, 0, term.len - 1), apostrophes[i]))
            return str_slice(term, 0, term.len - 1 - apostrophes[i].len);
    return term;
}

const TokenFilter *stemmer_find(Str language)
{
    static const TokenFilter possessive = {.rewrite = drop_possessive};
    for (size_t i = 0; i < COUNT_OF(stemmers); i++)
        if (str_equals_ignoring_case(language, str_from(stemmers[i].name)))
            return &stemmers[i].base;
    return str_is(language, "possessive_english") ? &possessive : NULL;
}

static const TokenFilter *build(Recipe *recipe, bool only_snowball)
{
    Str language = recipe_text(recipe, "name", "english");
    language = recipe_has(recipe, "language") ? recipe_text(recipe, "language", NULL) : language;
    for (size_t i = 0; only_snowball && i < COUNT_OF(stemmers); i++)
        if (str_equals_ignoring_case(language, str_from(stemmers[i].algorithm)) && language.len)
            return &stemmers[i].base;
    const TokenFilter *filter = only_snowball ? NULL : stemmer_find(language);
    return filter ? filter
                  : recipe_refuse(recipe, "the stemmer for [%.*s] is unknown or not supported",
                                  STR_ARG(language));
}

const TokenFilter *stemmer_build(Recipe *recipe)
{
    return build(recipe, false);
}

const TokenFilter *snowball_build(Recipe *recipe)
{
    return build(recipe, true);
}
