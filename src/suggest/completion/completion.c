/* The `completion` suggester. */
#include "analysis/unicode.h"
#include "codec/pattern/regexp.h"
#include "mapping/completion/entry.h"
#include "mapping/nested.h"
#include "query/field/fuzziness.h"
#include "query/matcher.h"
#include "suggest/completion/runs.h"

typedef struct CompletionSuggester {
    Suggester base;
    bool is_fuzzy;
    FuzzyOptions fuzzy;
    int min_length; /* Of a prefix that may have edits. */
    RegexpOptions regexp;
    const Automaton *automaton;
    const Json *contexts;
} CompletionSuggester;

typedef VEC(KeyStart) KeyStarts;

static void completion_init(Suggester *base)
{
    base->merges_texts = false;
    *(CompletionSuggester *)base = (CompletionSuggester){
        *base, .min_length = 3, .regexp = REGEXP_DEFAULTS,
        .fuzzy = {.fuzziness = fuzziness_of_edits(1), .prefix_length = 1, .transpositions = true}};
}

static bool read_max_states(CompletionSuggester *completion, const Json *member, Error *err)
{
    int states = 0;
    if (!json_key_is(member, "max_determinized_states"))
        return suggest_refuse_member("completion", member, err);
    bool ok = json_read_int(member, 1, INT32_MAX, &states, err);
    completion->regexp.max_states = (uint32_t)states;
    return ok;
}

static bool read_fuzzy_member(CompletionSuggester *completion, const Json *member, Error *err)
{
    bool always_so;
    if (json_key_is(member, "fuzziness"))
        return fuzziness_read(member->text, &completion->fuzzy.fuzziness, err);
    if (json_key_is(member, "transpositions"))
        return json_read_bool(member, &completion->fuzzy.transpositions, err);
    if (json_key_is(member, "prefix_length"))
        return json_read_int(member, 0, INT32_MAX, &completion->fuzzy.prefix_length, err);
    if (json_key_is(member, "min_length"))
        return json_read_int(member, 0, INT32_MAX, &completion->min_length, err);
    if (json_key_is(member, "unicode_aware"))
        return json_read_bool(member, &always_so, err);
    return read_max_states(completion, member, err);
}

static bool read_regex_member(CompletionSuggester *completion, const Json *member, Error *err)
{
    return json_key_is(member, "flags")
               ? regexp_read_flags(member->text, &completion->regexp.flags, err)
               : read_max_states(completion, member, err);
}

static bool completion_read(Suggester *base, const Json *member, Arena *arena UNUSED, Error *err)
{
    CompletionSuggester *completion = (CompletionSuggester *)base;
    bool is_fuzzy = json_key_is(member, "fuzzy");
    if (json_key_is(member, "skip_duplicates"))
        return json_read_bool(member, &base->merges_texts, err);
    if (json_key_is(member, "contexts") || json_key_is(member, "context"))
        return json_expect(completion->contexts = member, JSON_OBJECT, err);
    if (is_fuzzy && member->type != JSON_OBJECT)
        return json_read_bool(member, &completion->is_fuzzy, err);
    if (!is_fuzzy && !json_key_is(member, "regex"))
        return suggest_refuse_member("completion", member, err);
    completion->is_fuzzy |= is_fuzzy;
    if (!json_expect(member, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(option, member)
        if (!(is_fuzzy ? read_fuzzy_member : read_regex_member)(completion, option, err))
            return false;
    return true;
}

static bool completion_finish(Suggester *base, Arena *arena, Error *err)
{
    CompletionSuggester *completion = (CompletionSuggester *)base;
    if (base->is_regex && completion->is_fuzzy)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "can not use 'fuzzy' options with 'regex'");
    return !base->is_regex ||
           (completion->automaton = regexp_compile(arena, base->text, completion->regexp, err));
}

static bool find_starts(const CompletionSuggester *completion, const CompletionField *field,
                        const ShardContext *shard, KeyStarts *starts, Error *err)
{
    TokenList tokens = {0};
    StrVec keys = {0};
    if (completion->automaton) {
        vec_push(shard->arena, starts, (KeyStart){.automaton = completion->automaton});
        return true;
    }
    if (!suggest_analyze(&completion->base, field->search_analyzer, shard, &tokens, err) ||
        !completion_keys(field, &tokens, shard->arena, &keys, err))
        return false;
    VEC_FOR_EACH(key, &keys) {
        FuzzyOptions fuzzy = completion->fuzzy;
        size_t length = unicode_count(*key);
        if (length < (size_t)completion->min_length || length <= (size_t)fuzzy.prefix_length)
            fuzzy.fuzziness = fuzziness_of_edits(0);
        if (str_find(*key, 0) == STR_NOT_FOUND)
            vec_push(shard->arena, starts,
                     (KeyStart){*key, .near = completion->is_fuzzy
                                                  ? fuzzy_automaton(shard->arena, *key, &fuzzy)
                                                  : NULL});
    }
    return true;
}

/* Options show documents, so those that an alias hides must stay hidden. */
static bool apply_filter(RankingScope *scope, const Weight *filter, Error *err)
{
    const ShardContext *shard = scope->shard;
    Matcher *matcher = weight_matcher(filter, scope->segment, shard->arena, err);
    WindowBits *visible =
        matcher ? arena_try_alloc(shard->arena,
                                  window_count(scope->segment->doc_count) * sizeof *visible,
                                  "<completion_filter>", err)
                : NULL;
    if (!visible)
        return false;
    for (uint32_t window = 0; (window = matcher_next_window(matcher, window)) != NO_WINDOW;
         window++) {
        view_live_window(scope->segment, window, &visible[window]);
        matcher_match(matcher, window, &visible[window]);
        if (!context_check(shard, err))
            return false;
    }
    scope->visible = visible;
    return true;
}

static bool complete_in_segment(RankingScope *scope, const ContextChoices *contexts,
                                const KeyStarts *starts, const Weight *filter,
                                SuggestOptions *options, Error *err)
{
    const SegmentField *stored = segment_field(scope->segment->segment, scope->field->schema.name);
    EntryRuns runs = {0};
    if (!stored || !stored->terms)
        return true;
    scope->terms = stored->terms;
    scope->visible = scope->segment->live;
    terms_cursor_bind(scope->cursor, scope->terms);
    VEC_FOR_EACH(context, contexts) {
        VEC_FOR_EACH(start, starts)
            if (!completion_find_runs(scope, context, start, &runs, err))
                return false;
    }
    return (!filter || runs.len == 0 || apply_filter(scope, filter, err)) &&
           completion_rank(scope, &runs, options, err);
}

static bool completion_run(const Suggester *base, const Field *field, const ShardContext *shard,
                           SuggestEntries *entries, Error *err)
{
    const CompletionSuggester *completion = (const CompletionSuggester *)base;
    if (!field->completion)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Field [%.*s] is not a completion suggest field", STR_ARG(base->field));
    if (!nested_reaches_root(mapping_nested_above(shard->mapping, field->source_path)))
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "completing the nested field [%.*s] is not supported without [include_in_root]",
            STR_ARG(base->field));
    ContextChoices contexts = {0};
    KeyStarts starts = {0};
    const Weight *filter = NULL;
    if (!completion_read_contexts(field, completion->contexts, shard->arena, &contexts, err) ||
        !find_starts(completion, field->completion, shard, &starts, err) ||
        (shard->filter && !(filter = query_bind(shard->filter, shard, false, err))))
        return false;
    SuggestEntry *entry = suggest_add_whole_entry(base, shard->arena, entries);
    RankingScope scope = {shard, field, .cursor = terms_cursor_create(shard->arena),
                          .size = (size_t)base->size, .skip_duplicates = base->merges_texts};
    for (size_t i = 0; i < shard->view->len; i++) {
        scope.segment = &shard->view->items[i];
        if (!complete_in_segment(&scope, &contexts, &starts, filter, &entry->options, err))
            return false;
        suggest_keep_shown(base, &entry->options);
    }
    return true;
}

static bool completion_render(const Suggester *base UNUSED, const SuggestOption *option,
                              const SuggestOutput *output UNUSED, HitWriter *hits, JsonWriter *out,
                              Error *err)
{
    if (!option->fetch)
        json_raw(out, option->fetched);
    else if (!hit_write(hits, option->fetch, &option->hit, out, err))
        return false;
    if (option->context_name.len) {
        json_put_object(out, "contexts");
        json_key_str(out, option->context_name);
        json_begin_array(out);
        json_string(out, option->context_value);
        json_end_array(out);
        json_end_object(out);
    }
    return true;
}

const SuggesterType completion_suggester_type = {
    .name = "completion",
    .size = sizeof(CompletionSuggester),
    .shows_documents = true,
    .init = completion_init,
    .read = completion_read,
    .finish = completion_finish,
    .run = completion_run,
    .render = completion_render,
};
