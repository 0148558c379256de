#include "suggest/completion/ranking.h"
#include "base/map.h"
#include "mapping/completion/entry.h"
#include "segment/memo.h"
#include "segment/terms/postings.h"

/* A node of level n covers 16^n entries. */
enum { FAN_BITS = 4, FAN = 1 << FAN_BITS, MAX_LEVEL = 32 / FAN_BITS, ENTRIES_PER_CHECK = 4096 };

typedef struct WeightTree {
    size_t starts[MAX_LEVEL + 2]; /* Of each level from 1 on, in `greatest`. */
    uint32_t greatest[];
} WeightTree;

/* The part of a run that lies in one node. At level 0 its score is exact. */
typedef struct Lead {
    float score;
    unsigned level;
    EntryRun run;
} Lead;

typedef struct Ranking {
    const RankingScope *scope;
    const WeightTree *tree;
    Arena *scratch;
    VEC(Lead) heap;
    Postings *postings;
    StrMap seen_docs, seen_texts;
    SuggestOptions *options;
    size_t wanted;
} Ranking;

static CompletionEntry present_entry(const RankingScope *scope)
{
    return completion_entry_decode(terms_term(scope->cursor),
                                   scope->field->completion->contexts.len);
}

static size_t node_of(uint32_t ordinal, unsigned level)
{
    return (uint64_t)ordinal >> (FAN_BITS * level);
}

static const WeightTree *weight_tree(const RankingScope *scope, Arena *scratch, Error *err)
{
    const WeightTree *known = segment_memo_find(scope->segment->segment, scope->terms);
    if (known)
        return known;
    size_t starts[MAX_LEVEL + 2] = {0};
    for (unsigned level = 1; level <= MAX_LEVEL; level++)
        starts[level + 1] = starts[level] + node_of(scope->terms->count, level) + 1;
    size_t size = sizeof(WeightTree) + starts[MAX_LEVEL + 1] * sizeof(uint32_t);
    WeightTree *tree = arena_try_alloc(scratch, size, "<completion_weights>", err);
    if (!tree)
        return NULL;
    memcpy(tree->starts, starts, sizeof starts);
    terms_cursor_bind(scope->cursor, scope->terms);
    for (uint32_t ordinal = 0; ordinal < scope->terms->count && terms_next(scope->cursor);
         ordinal++) {
        uint32_t weight = present_entry(scope).weight;
        for (unsigned level = 1;
             level <= MAX_LEVEL && tree->greatest[starts[level] + node_of(ordinal, level)] < weight;
             level++)
            tree->greatest[starts[level] + node_of(ordinal, level)] = weight;
        if (ordinal % ENTRIES_PER_CHECK == 0 && !task_check(scope->shard->task, err))
            return NULL;
    }
    return segment_memo_keep(scope->segment->segment, scope->terms, tree, size);
}

static bool comes_before(const Lead *a, const Lead *b)
{
    return a->score != b->score ? a->score > b->score : a->run.start < b->run.start;
}

static void push(Ranking *ranking, EntryRun run, unsigned level, uint32_t weight)
{
    Lead lead = {run.boost > 0 ? (float)MAX(weight, 1U) * run.boost : (float)weight, level, run};
    vec_push(ranking->scratch, &ranking->heap, lead);
    Lead *heap = ranking->heap.items;
    size_t at = ranking->heap.len - 1;
    for (; at > 0 && comes_before(&lead, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = lead;
}

static Lead pop(Ranking *ranking)
{
    Lead *heap = ranking->heap.items, best = heap[0], last = heap[--ranking->heap.len];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < ranking->heap.len; at = child) {
        child += child + 1 < ranking->heap.len && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return best;
}

/* Adds a lead for each node of the level that the run touches. */
static void split(Ranking *ranking, EntryRun run, unsigned level)
{
    TermsCursor *cursor = ranking->scope->cursor;
    for (EntryRun part = run; part.start < run.end; part.start = part.end) {
        size_t node = node_of(part.start, level);
        part.end = (uint32_t)MIN((node + 1) << (FAN_BITS * level), (size_t)run.end);
        if (level > 0)
            push(ranking, part, level,
                 ranking->tree->greatest[ranking->tree->starts[level] + node]);
        else if (part.start == run.start ? terms_seek_ordinal(cursor, part.start)
                                         : terms_next(cursor))
            push(ranking, part, 0, present_entry(ranking->scope).weight);
    }
}

static bool is_first_time(Ranking *ranking, StrMap *seen, Str key)
{
    if (str_map_get(seen, key))
        return false;
    str_map_put(ranking->scratch, seen, arena_copy_str(ranking->scratch, key), ranking);
    return true;
}

static void add_option(Ranking *ranking, CompletionEntry entry, float score, uint32_t doc)
{
    const RankingScope *scope = ranking->scope;
    Arena *arena = scope->shard->arena;
    SuggestOption option = {arena_copy_str(arena, entry.input), score,
                            .hit = {.score = score,
                                    .shard = scope->shard->position,
                                    .doc = scope->segment->base + doc}};
    size_t place = entry.context.len >= 2 ? (uint8_t)entry.context.ptr[0] : 0;
    if (place > 0 && place <= scope->field->completion->contexts.len) {
        option.context_name = scope->field->completion->contexts.items[place - 1].name;
        option.context_value =
            arena_copy_str(arena, str_slice(entry.context, 1, entry.context.len - 1));
    }
    vec_push(arena, ranking->options, option);
    ranking->wanted--;
}

static void take_entry(Ranking *ranking, const Lead *lead)
{
    const RankingScope *scope = ranking->scope;
    if (!terms_seek_ordinal(scope->cursor, lead->run.start))
        return;
    CompletionEntry entry = present_entry(scope);
    if (str_map_get(&ranking->seen_texts, entry.input))
        return;
    postings_open(ranking->postings, scope->terms, terms_info(scope->cursor));
    for (uint32_t window = 0;
         ranking->wanted && (window = postings_next_window(ranking->postings, window)) != NO_WINDOW;
         window++) {
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        uint32_t freqs[WINDOW_OFFSETS_MAX];
        uint32_t count =
            postings_read_window(ranking->postings, window,
                                 scope->visible ? &scope->visible[window] : NULL, offsets, freqs);
        for (uint32_t i = 0; i < count && ranking->wanted; i++) {
            uint32_t doc = window_base(window) + offsets[i];
            if (!is_first_time(ranking, &ranking->seen_docs, (Str){(const char *)&doc, sizeof doc}))
                continue;
            add_option(ranking, entry, lead->score, doc);
            if (scope->skip_duplicates && is_first_time(ranking, &ranking->seen_texts, entry.input))
                return;
        }
    }
}

bool completion_rank(const RankingScope *scope, const EntryRuns *runs, SuggestOptions *options,
                     Error *err)
{
    if (runs->len == 0)
        return true;
    Arena *scratch = arena_create_child(scope->shard->arena);
    Ranking ranking = {scope,
                       weight_tree(scope, scratch, err),
                       scratch,
                       .postings = postings_create(scratch),
                       .options = options,
                       .wanted = scope->size};
    bool ok = ranking.tree != NULL;
    for (size_t i = 0; ok && i < runs->len; i++) {
        EntryRun run = runs->items[i];
        unsigned level = 1;
        while (node_of(run.end - run.start, level) > 1)
            level++;
        split(&ranking, run, level);
    }
    while (ok && ranking.wanted && ranking.heap.len) {
        Lead lead = pop(&ranking);
        if (lead.level > 0)
            split(&ranking, lead.run, lead.level - 1);
        else
            take_entry(&ranking, &lead);
        ok = task_check(scope->shard->task, err);
    }
    arena_free(scratch);
    return ok;
}
