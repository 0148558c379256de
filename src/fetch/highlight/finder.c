#include "fetch/highlight/finder.h"
#include "base/compare.h"
#include "base/map.h"
#include <stdlib.h>

enum { TOKENS_PER_CHECK = 1024 };

/* A term that the query names, alone or in a phrase. */
typedef struct Word {
    uint32_t key;
    const Target *alone; /* NULL if only phrases have it. */
    uint32_t clause;
    bool in_phrase;
} Word;

/* The alternatives at one position of a phrase. */
typedef struct PhraseSlot {
    uint32_t offset;
    VEC(const Word *) words;
} PhraseSlot;

/* A phrase, a pattern or a set of terms. */
typedef struct Leaf {
    const Target *target;
    uint32_t key, clause;
    VEC(PhraseSlot) slots;
} Leaf;

struct Finder {
    StrMap words;
    /* By first byte, a bit for each length modulo 32: most tokens are refused without hashing. */
    uint32_t word_lengths[256];
    VEC(Leaf) patterns, phrases;
    uint32_t key_count;
};

static uint8_t first_byte(Str term)
{
    return term.len ? (uint8_t)term.ptr[0] : 0;
}

static Word *word_for(Finder *finder, Str term, Arena *arena)
{
    StrMapEntry *entry = str_map_entry(arena, &finder->words, term);
    if (!entry->value) {
        entry->value = arena_copy(arena, &(Word){.key = finder->key_count++}, sizeof(Word));
        finder->word_lengths[first_byte(term)] |= 1U << term.len % 32;
    }
    return entry->value;
}

static void add_phrase(Finder *finder, Leaf leaf, Arena *arena)
{
    VEC_FOR_EACH(token, &leaf.target->phrase) {
        if (leaf.slots.len == 0 || leaf.slots.items[leaf.slots.len - 1].offset != token->position)
            vec_push(arena, &leaf.slots, (PhraseSlot){.offset = token->position});
        Word *word = word_for(finder, token->term, arena);
        word->in_phrase = true;
        vec_push(arena, &leaf.slots.items[leaf.slots.len - 1].words, word);
    }
    if (leaf.slots.len)
        vec_push(arena, &finder->phrases, leaf);
}

static bool applies(const Target *target, const Field *field)
{
    if (target->field->format.kind != VALUE_STRING)
        return false;
    return field ? str_equals(target->field->schema.name, field->schema.name)
                 : target->field->schema.id != META_ID;
}

const Finder *finder_create(const TargetList *targets, const Field *field, Arena *arena)
{
    Finder *finder = arena_new(arena, Finder);
    uint32_t clause = 0;
    VEC_FOR_EACH(target, targets) {
        if (!applies(target, field))
            continue;
        if (target->kind == TARGET_TERM) {
            Word *word = word_for(finder, target->term, arena);
            word->clause = word->alone ? word->clause : clause++;
            word->alone = target;
            continue;
        }
        Leaf leaf = {.target = target, .key = finder->key_count++, .clause = clause++};
        if (target->kind == TARGET_PHRASE)
            add_phrase(finder, leaf, arena);
        else
            vec_push(arena, &finder->patterns, leaf);
    }
    return finder;
}

uint32_t finder_key_count(const Finder *finder)
{
    return finder->key_count;
}

static bool in_ranges(const Target *target, Str term)
{
    size_t low = 0, high = target->range_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const TermRange *range = &target->ranges[middle];
        if (range->lower.ptr && str_compare(term, range->lower) < !range->include_lower)
            high = middle;
        else if (range->upper.ptr && str_compare(range->upper, term) < !range->include_upper)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

static bool pattern_accepts(const Target *target, Str term)
{
    size_t read;
    return target->automaton ? automaton_run(target->automaton, term, &read) != STATE_REJECTS
                             : in_ranges(target, term);
}

/* Completes `match` with the place of the tokens from `first` to `last`. */
static void add_match(const Search *search, Match match, uint32_t first, uint32_t last,
                      MatchList *matches)
{
    const Token *tokens = search->tokens->items;
    match.span = (Span){text_units_before(search->text, tokens[first].start),
                        text_units_before(search->text, tokens[last].end)};
    match.token = first;
    match.key += search->first_key;
    if (match.span.start < match.span.end)
        vec_push(search->arena, matches, match);
}

/* The indexes of some tokens, ascending. */
typedef VEC(uint32_t) Places;

/* A slot of a phrase, on one of the places where it occurs. */
typedef struct Walker {
    const uint32_t *at, *end;
    int64_t offset; /* Subtracted from positions, so that those of an exact phrase are equal. */
} Walker;

typedef struct PhraseWalk {
    const Finder *finder;
    const Search *search;
    const Leaf *phrase;
    Walker *walkers;
    size_t count;
    uint32_t *chosen;  /* Room for a token of each slot. */
    uint32_t *holders; /* By token: the walker that stands on it, plus one. */
} PhraseWalk;

static Places places_of_slot(const PhraseSlot *slot, const Places *by_key, Arena *arena)
{
    if (slot->words.len == 1)
        return by_key[slot->words.items[0]->key];
    Places all = {0};
    VEC_FOR_EACH(word, &slot->words)
        VEC_FOR_EACH(place, &by_key[(*word)->key])
            vec_push(arena, &all, *place);
    if (all.len > 1)
        qsort(all.items, all.len, sizeof(uint32_t), compare_u32);
    return all;
}

static int64_t shifted_position(const PhraseWalk *walk, const Walker *walker, const uint32_t *at)
{
    return walk->search->tokens->items[*at].position - walker->offset;
}

static void add_phrase_matches(const PhraseWalk *walk, MatchList *matches)
{
    const Search *search = walk->search;
    const Token *tokens = search->tokens->items;
    uint32_t *chosen = walk->chosen;
    for (size_t i = 0; i < walk->count; i++)
        chosen[i] = *walk->walkers[i].at;
    if (walk->phrase->target->slop)
        qsort(chosen, walk->count, sizeof *chosen, compare_u32);
    Match match = {.key = walk->phrase->key,
                   .clause = walk->phrase->clause,
                   .boost = walk->phrase->target->boost,
                   .phrase_start = tokens[chosen[0]].position,
                   .phrase_end = tokens[chosen[walk->count - 1]].position};
    for (size_t first = 0, last = 0; last < walk->count; last++) {
        if (search->mode == PHRASE_BY_WORD)
            match.key =
                ((const Word *)str_map_get(&walk->finder->words, tokens[chosen[last]].term))->key;
        else if (last + 1 < walk->count &&
                 (search->mode == PHRASE_WHOLE ||
                  tokens[chosen[last + 1]].position == tokens[chosen[last]].position + 1))
            continue;
        add_match(search, match, chosen[first], chosen[last], matches);
        first = last + 1;
    }
}

/* Puts a walker on its next place or, with `stay`, its present one. Where two slots want the same
 * token, the later one moves on. False when one runs out of places. */
static bool move_walker(const PhraseWalk *walk, size_t index, bool stay)
{
    for (Walker *walker = &walk->walkers[index];; walker = &walk->walkers[index], stay = false) {
        if (!stay && walk->holders[*walker->at] == index + 1)
            walk->holders[*walker->at] = 0;
        if (!stay && ++walker->at == walker->end)
            return false;
        uint32_t *holder = &walk->holders[*walker->at];
        if (!*holder) {
            *holder = (uint32_t)index + 1;
            return true;
        }
        size_t other = *holder - 1;
        *holder = (uint32_t)MIN(index, other) + 1;
        index = MAX(index, other);
    }
}

/* Always moves the walker that is furthest behind, and reports where all are close enough. */
static bool walk_phrase(const PhraseWalk *walk, int64_t width, MatchList *matches, Error *err)
{
    for (size_t i = 0; i < walk->count; i++)
        if (!move_walker(walk, i, true))
            return true;
    for (;;) {
        if (!task_check(walk->search->task, err))
            return false;
        size_t behind = 0;
        int64_t least = INT64_MAX, second = INT64_MAX, greatest = INT64_MIN;
        for (size_t i = 0; i < walk->count; i++) {
            int64_t position = shifted_position(walk, &walk->walkers[i], walk->walkers[i].at);
            second = MIN(second, MAX(position, least));
            behind = position < least ? i : behind;
            least = MIN(least, position);
            greatest = MAX(greatest, position);
        }
        /* A whole phrase is made as short as it can be. */
        const Walker *last = &walk->walkers[behind];
        bool can_shrink = walk->search->mode != PHRASE_BY_WORD && least < greatest &&
                          last->at + 1 < last->end &&
                          shifted_position(walk, last, last->at + 1) <= second;
        if (greatest - least <= width && !can_shrink)
            add_phrase_matches(walk, matches);
        if (!move_walker(walk, behind, false))
            return true;
    }
}

static bool find_phrase(PhraseWalk walk, const Places *by_key, MatchList *matches, Error *err)
{
    const Leaf *phrase = walk.phrase;
    Arena *arena = walk.search->arena;
    int64_t width = phrase->target->slop;
    /* Word by word, Lucene takes the words of a sloppy phrase in any order at no cost. */
    bool any_order = width > 0 && walk.search->mode == PHRASE_BY_WORD;
    walk.count = phrase->slots.len;
    walk.walkers = arena_array(arena, Walker, walk.count);
    walk.chosen = arena_array(arena, uint32_t, walk.count);
    for (size_t i = 0; i < walk.count; i++) {
        const PhraseSlot *slot = &phrase->slots.items[i];
        Places places = places_of_slot(slot, by_key, arena);
        if (places.len == 0)
            return true;
        walk.walkers[i] =
            (Walker){places.items, places.items + places.len, any_order ? 0 : slot->offset};
    }
    if (any_order)
        width += phrase->slots.items[walk.count - 1].offset - phrase->slots.items[0].offset;
    bool ok = walk_phrase(&walk, width, matches, err);
    for (const Walker *walker = walk.walkers; walker < walk.walkers + walk.count; walker++)
        if (walker->at < walker->end)
            walk.holders[*walker->at] = 0;
    return ok;
}

static void find_words(const Finder *finder, const Search *search, Places *by_key,
                       MatchList *matches)
{
    const Token *tokens = search->tokens->items;
    for (uint32_t i = 0; i < search->tokens->len; i++) {
        Str term = tokens[i].term;
        if (!(finder->word_lengths[first_byte(term)] >> term.len % 32 & 1))
            continue;
        const Word *word = str_map_get(&finder->words, term);
        if (word && word->in_phrase)
            vec_push(search->arena, &by_key[word->key], i);
        if (word && word->alone)
            add_match(
                search,
                (Match){.key = word->key, .clause = word->clause, .boost = word->alone->boost}, i,
                i, matches);
    }
}

static bool find_pattern(const Leaf *pattern, const Search *search, MatchList *matches, Error *err)
{
    Match match = {.key = pattern->key, .clause = pattern->clause, .boost = pattern->target->boost};
    for (uint32_t i = 0; i < search->tokens->len; i++) {
        if (i % TOKENS_PER_CHECK == 0 && !task_check(search->task, err))
            return false;
        if (pattern_accepts(pattern->target, search->tokens->items[i].term))
            add_match(search, match, i, i, matches);
    }
    return true;
}

bool finder_run(const Finder *finder, const Search *search, MatchList *matches, Error *err)
{
    PhraseWalk walk = {.finder = finder, .search = search};
    Places *by_key = NULL;
    if (finder->phrases.len) {
        by_key = arena_array(search->arena, Places, finder->key_count);
        walk.holders = arena_array(search->arena, uint32_t, search->tokens->len);
    }
    find_words(finder, search, by_key, matches);
    VEC_FOR_EACH(pattern, &finder->patterns)
        if (!find_pattern(pattern, search, matches, err))
            return false;
    VEC_FOR_EACH(phrase, &finder->phrases) {
        walk.phrase = phrase;
        if (!find_phrase(walk, by_key, matches, err))
            return false;
    }
    return true;
}

static int compare_matches(const void *left, const void *right)
{
    const Match *a = left, *b = right;
    if (a->span.start != b->span.start)
        return COMPARE(a->span.start, b->span.start);
    return a->span.end != b->span.end ? COMPARE(a->span.end, b->span.end) : COMPARE(a->key, b->key);
}

void matches_sort(MatchList *matches)
{
    size_t kept = 1;
    while (kept < matches->len &&
           compare_matches(&matches->items[kept - 1], &matches->items[kept]) < 0)
        kept++;
    if (kept >= matches->len)
        return;
    qsort(matches->items, matches->len, sizeof(Match), compare_matches);
    kept = 1;
    for (size_t i = 1; i < matches->len; i++)
        if (compare_matches(&matches->items[kept - 1], &matches->items[i]))
            matches->items[kept++] = matches->items[i];
    matches->len = kept;
}
