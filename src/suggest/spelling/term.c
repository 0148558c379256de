/* The `term` suggester: corrections for each token. */
#include "analysis/unicode.h"
#include "suggest/spelling/speller.h"

typedef struct TermSuggester {
    Suggester base;
    SpellOptions spelling;
} TermSuggester;

static void term_init(Suggester *base)
{
    ((TermSuggester *)base)->spelling = SPELL_DEFAULTS;
}

static bool term_read(Suggester *base, const Json *member, Arena *arena UNUSED, Error *err)
{
    SpellOptions *spelling = &((TermSuggester *)base)->spelling;
    bool ok = spell_option_read(spelling, member, "term", err);
    base->order = spelling->by_frequency ? spell_order_by_frequency : suggest_order_by_score;
    return ok;
}

static bool term_run(const Suggester *base, const Field *field, const ShardContext *shard,
                     SuggestEntries *entries, Error *err)
{
    Vocabulary vocabulary;
    TokenList tokens = {0};
    UnitCursor units = {.text = base->text};
    if (!vocabulary_open(&vocabulary, shard, field, err) ||
        !suggest_analyze(base, field->search_analyzer ? field->search_analyzer : field->normalizer,
                         shard, &tokens, err))
        return false;
    VEC_FOR_EACH(token, &tokens) {
        SuggestEntry entry = {token->term, .offset = unit_cursor_seek(&units, token->start)};
        entry.length = unit_cursor_seek(&units, token->end) - entry.offset;
        if (!task_check(shard->task, err) ||
            !spell_suggest(&vocabulary, &((const TermSuggester *)base)->spelling, token->term,
                           (size_t)base->shard_size, &entry.options, err))
            return false;
        vec_push(shard->arena, entries, entry);
    }
    return true;
}

static bool term_render(const Suggester *base UNUSED, const SuggestOption *option,
                        const SuggestOutput *output UNUSED, HitWriter *hits UNUSED, JsonWriter *out,
                        Error *err UNUSED)
{
    json_key(out, "score");
    json_float(out, option->score);
    json_put_int(out, "freq", (int64_t)option->freq);
    return true;
}

const SuggesterType term_suggester_type = {
    .name = "term",
    .size = sizeof(TermSuggester),
    .init = term_init,
    .read = term_read,
    .run = term_run,
    .render = term_render,
};
