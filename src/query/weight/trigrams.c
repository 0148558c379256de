#include "query/weight/trigrams.h"
#include "mapping/values/trigram.h"
#include <stdlib.h>

enum {
    INTERSECTED_MAX = 4,
    /* Reading the values of so many candidates costs about as much as walking past one term. */
    CANDIDATES_PER_TERM = 2,
};

static int compare_rarity(const void *left, const void *right)
{
    const TermInfo *a = left, *b = right;
    return a->doc_freq != b->doc_freq ? COMPARE(a->doc_freq, b->doc_freq)
                                      : COMPARE(a->ordinal, b->ordinal);
}

Matcher *trigram_candidates(const Field *trigrams, StrList literals, const Selection *selection,
                            Workspace *workspace)
{
    const SegmentField *field = segment_field(workspace->segment->segment, trigrams->schema.name);
    if (!field || !field->terms)
        return NULL;
    VEC(TermInfo) infos = {0};
    VEC_FOR_EACH(literal, &literals) {
        Str folded = trigram_fold(*literal, workspace->arena);
        for (size_t end = TRIGRAM_LEN; end <= folded.len; end++) {
            TermInfo info;
            if (!terms_find(field->terms, str_slice(folded, end - TRIGRAM_LEN, end), &info))
                return matcher_none(workspace);
            vec_push(workspace->arena, &infos, info);
        }
    }
    if (infos.len == 0)
        return NULL;
    qsort(infos.items, infos.len, sizeof(TermInfo), compare_rarity);
    if (infos.items->doc_freq / CANDIDATES_PER_TERM > selection->field->terms->count)
        return NULL;
    Conjunct *parts = arena_array(workspace->arena, Conjunct, INTERSECTED_MAX);
    size_t count = 0;
    /* Trigrams that are equally common mostly come from one word, and add nothing to each other. */
    for (size_t i = 0; i < infos.len && count < INTERSECTED_MAX; i++)
        if (i == 0 || infos.items[i].doc_freq != infos.items[i - 1].doc_freq)
            parts[count++] =
                (Conjunct){matcher_of_term(workspace, field, &infos.items[i], NULL), OCCUR_FILTER};
    return matcher_of_conjunction(workspace, parts, count);
}

/* Sets a bit for each ordinal. */
static bool mark_values(Matcher *candidates, const Selection *selection, uint64_t *marks,
                        Error *err)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    for (uint32_t window = 0; (window = matcher_next_window(candidates, window)) != NO_WINDOW;
         window++) {
        if (!task_check(selection->task, err))
            return false;
        WindowBits docs;
        window_fill(&docs, view_window_docs(selection->segment, window));
        matcher_match(candidates, window, &docs);
        DocBatch batch = {window, window_list(&docs, offsets), offsets, .bits = &docs};
        if (batch.count == 0)
            continue;
        ColumnValues values = column_read_keys(
            workspace_reader(candidates->workspace, selection->field->column), &batch);
        for (uint32_t i = 0; i < values.count; i++)
            if ((uint64_t)values.keys[i] < selection->field->terms->count)
                marks[values.keys[i] / 64] |= 1ULL << values.keys[i] % 64;
    }
    return true;
}

bool select_among(Matcher *candidates, const Automaton *automaton, Selection *selection, Error *err)
{
    uint32_t words = selection->field->terms->count / 64 + 1;
    uint64_t *marks =
        arena_try_alloc(selection->arena, words * sizeof *marks, "candidate terms", err);
    if (!marks || !mark_values(candidates, selection, marks, err))
        return false;
    TermsCursor *cursor = selection->cursor;
    size_t visited = 0, read;
    for (uint32_t i = 0; i < words; i++) {
        for (uint64_t word = marks[i]; word; word &= word - 1) {
            if (++visited % TERMS_PER_CHECK == 0 && !task_check(selection->task, err))
                return false;
            if (terms_seek_ordinal(cursor, i * 64 + (uint32_t)__builtin_ctzll(word)) &&
                automaton_run(automaton, terms_term(cursor), &read) != STATE_REJECTS)
                selection_add_term(selection, terms_info(cursor));
        }
    }
    return true;
}
