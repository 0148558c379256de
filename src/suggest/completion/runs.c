#include "suggest/completion/runs.h"
#include "analysis/unicode.h"
#include "mapping/completion/entry.h"

/* No key or context, being UTF-8, has this byte. */
#define PAST_ALL '\xFF'

typedef struct Finder {
    const RankingScope *scope;
    const KeyStart *start;
    float boost;
    EntryRuns *runs;
    Buf target; /* The context's head, and where to seek behind it. */
    Error *err;
    LevenshteinTrail *trail; /* Of a fuzzy start. */
} Finder;

/* Adds the entries that begin with the target, and moves that past them. */
static void add_run(Finder *finder, uint32_t first, float boost)
{
    buf_append_char(&finder->target, PAST_ALL);
    uint32_t end = terms_rank(finder->scope->cursor, buf_str(&finder->target));
    if (first < end)
        vec_push(finder->scope->shard->arena, finder->runs,
                 (EntryRun){first, end, finder->boost + boost});
}

typedef enum Verdict { KEY_ACCEPTED, KEY_PASSED, KEYS_EXHAUSTED } Verdict;

/* These append to `target` the shortest beginning of `key` that is accepted, or else the next
 * string that is worth a look. */
static Verdict judge_by_automaton(const Automaton *automaton, Str key, Buf *target)
{
    uint32_t state = AUTOMATON_START;
    size_t len = 0, start = target->len;
    while (automaton->verdicts[state] == STATE_REJECTS && state != AUTOMATON_DEAD && len < key.len)
        state = automaton_step(automaton, state, key.ptr[len++]);
    buf_append(target, key.ptr, len);
    if (automaton->verdicts[state] != STATE_REJECTS)
        return KEY_ACCEPTED;
    if (state != AUTOMATON_DEAD) {
        buf_append_char(target, 1);
        return KEY_PASSED;
    }
    bool more = automaton_skip_ahead(automaton, target->data + start, &len);
    target->len = start + len;
    return more ? KEY_PASSED : KEYS_EXHAUSTED;
}

static Verdict judge_by_edits(const Levenshtein *near, LevenshteinTrail *trail, Str key,
                              Buf *target)
{
    LevenshteinRun run = levenshtein_run(near, key);
    size_t len = 0;
    if (run.prefix_edits <= near->max_edits) {
        while (len < key.len &&
               levenshtein_run(near, str_slice(key, 0, len)).edits == LEVENSHTEIN_TOO_FAR)
            unicode_next(key, &len);
        buf_append(target, key.ptr, len);
        return KEY_ACCEPTED;
    }
    bool dead;
    levenshtein_follow(trail, key, &dead);
    if (!dead) {
        buf_append_str(target, key);
        buf_append_char(target, 1);
        return KEY_PASSED;
    }
    bool more = levenshtein_skip_ahead(
        trail, key, buf_reserve(target, key.len + levenshtein_skip_room(near)), &len);
    target->len += len;
    return more ? KEY_PASSED : KEYS_EXHAUSTED;
}

static size_t shared_length(Str a, Str b)
{
    size_t len = 0;
    while (len < a.len && len < b.len && a.ptr[len] == b.ptr[len])
        len++;
    return len;
}

static bool find_behind(Finder *finder, Str head)
{
    const KeyStart *start = finder->start;
    TermsCursor *cursor = finder->scope->cursor;
    Buf *target = &finder->target;
    target->len = 0;
    buf_append_str(target, head);
    if (!start->automaton && !start->near) {
        buf_append_str(target, start->prefix);
        add_run(finder, terms_rank(cursor, buf_str(target)), 0);
        return true;
    }
    while (terms_seek_ceiling(cursor, buf_str(target)) &&
           str_starts_with(terms_term(cursor), head)) {
        Str key = completion_entry_decode(terms_term(cursor), head.len).key;
        target->len = head.len;
        Verdict verdict = start->near ? judge_by_edits(start->near, finder->trail, key, target)
                                      : judge_by_automaton(start->automaton, key, target);
        if (verdict == KEYS_EXHAUSTED)
            break;
        /* A fuzzy match counts for more, the more of it was typed right. */
        if (verdict == KEY_ACCEPTED)
            add_run(finder, terms_info(cursor)->ordinal,
                    (float)shared_length(start->prefix, str_skip(buf_str(target), head.len)));
        if (!task_check(finder->scope->shard->task, finder->err))
            return false;
    }
    return true;
}

static bool find_in_each_context(Finder *finder, Str beginning)
{
    TermsCursor *cursor = finder->scope->cursor;
    Buf head = {0};
    bool ok = true;
    buf_append_str(&head, beginning);
    while (ok && terms_seek_ceiling(cursor, buf_str(&head)) &&
           str_starts_with(terms_term(cursor), beginning)) {
        head.len = 0;
        buf_append_str(&head, completion_entry_decode(terms_term(cursor), true).context);
        ok = find_behind(finder, buf_str(&head)) &&
             task_check(finder->scope->shard->task, finder->err);
        buf_append_char(&head, PAST_ALL);
    }
    buf_free(&head);
    return ok;
}

bool completion_find_runs(const RankingScope *scope, const ContextChoice *context,
                          const KeyStart *start, EntryRuns *runs, Error *err)
{
    Finder finder = {scope, start, context->boost, runs, .err = err};
    if (start->near)
        finder.trail = levenshtein_trail_create(scope->shard->arena, start->near, TERM_MAX_BYTES);
    bool ok =
        context->is_prefix
            ? find_in_each_context(&finder, str_slice(context->head, 0, context->head.len - 1))
            : find_behind(&finder, context->head);
    buf_free(&finder.target);
    return ok && task_check(scope->shard->task, err);
}
