#include "suggest/spelling/phrase.h"
#include "query/combine.h"
#include "query/lookup.h"
#include "query/matcher.h"

enum { MAX_GENERATORS = 100 };

static void phrase_init(Suggester *base)
{
    *(PhraseSuggester *)base = (PhraseSuggester){*base,
                                                 .smoothing = SMOOTHING_DEFAULTS,
                                                 .real_word = 0.95F,
                                                 .confidence = 1,
                                                 .max_errors = 0.5F,
                                                 .token_limit = 10,
                                                 .force_unigrams = true,
                                                 .separator = STR(" ")};
}

static bool read_generators(PhraseSuggester *phrase, const Json *list, Arena *arena, Error *err)
{
    if (!json_expect(list, JSON_ARRAY, err))
        return false;
    if (list->len > MAX_GENERATORS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[direct_generator] may have at most [%d] generators", MAX_GENERATORS);
    JSON_FOR_EACH(element, list) {
        Generator generator;
        if (!generator_read(element, &generator, err))
            return false;
        vec_push(arena, &phrase->generators, generator);
    }
    return true;
}

static bool read_highlight(PhraseSuggester *phrase, const Json *json, Error *err)
{
    const Json *pre = json_get(json, "pre_tag"), *post = json_get(json, "post_tag");
    if (!pre || !post || json->len != 2)
        return error_set(err, ERR_PARSING,
                         "[highlight] of a phrase suggester takes a [pre_tag] and a [post_tag]");
    return json_read_string(pre, &phrase->pre_tag, err) &&
           json_read_string(post, &phrase->post_tag, err);
}

static bool read_collate_query(PhraseSuggester *phrase, const Json *query, Arena *arena, Error *err)
{
    ScriptSpec spec;
    const Json *source = json_get(query, "source");
    return script_spec_parse(query, &spec, err) &&
           (!source || mustache_read_source(source, arena, &spec.source, err)) &&
           (phrase->collate = mustache_compile_spec(arena, &spec, err));
}

static bool read_collate(PhraseSuggester *phrase, const Json *json, Arena *arena, Error *err)
{
    JSON_FOR_EACH(member, json) {
        bool ok = json_key_is(member, "query") ? read_collate_query(phrase, member, arena, err)
                  : json_key_is(member, "params")
                      ? json_expect(phrase->collate_params = member, JSON_OBJECT, err)
                  : json_key_is(member, "prune") ? json_read_bool(member, &phrase->prune, err)
                                                 : suggest_refuse_member("phrase", member, err);
        if (!ok)
            return false;
    }
    return phrase->collate || error_set(err, ERR_PARSING, "[collate] requires a [query]");
}

static bool read_positive(const Json *member, bool or_zero, float *value, Error *err)
{
    return json_read_float(member, value, err) &&
           (*value > 0 || (or_zero && *value == 0) ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "%.*s must be %s 0.0", STR_ARG(member->key),
                      or_zero ? ">=" : ">"));
}

static bool phrase_read(Suggester *base, const Json *member, Arena *arena, Error *err)
{
    PhraseSuggester *phrase = (PhraseSuggester *)base;
    if (json_key_is(member, "real_word_error_likelihood"))
        return read_positive(member, false, &phrase->real_word, err);
    if (json_key_is(member, "confidence"))
        return read_positive(member, true, &phrase->confidence, err);
    if (json_key_is(member, "max_errors"))
        return read_positive(member, false, &phrase->max_errors, err);
    if (json_key_is(member, "gram_size"))
        return json_read_int(member, 1, INT32_MAX, &phrase->gram_size, err);
    if (json_key_is(member, "token_limit"))
        return json_read_int(member, 1, PHRASE_MAX_TOKENS, &phrase->token_limit, err);
    if (json_key_is(member, "force_unigrams"))
        return json_read_bool(member, &phrase->force_unigrams, err);
    if (json_key_is(member, "separator"))
        return json_read_string(member, &phrase->separator, err);
    if (json_key_is(member, "smoothing"))
        return smoothing_read(member, &phrase->smoothing, err);
    if (json_key_is(member, "direct_generator"))
        return read_generators(phrase, member, arena, err);
    if (json_key_is(member, "highlight"))
        return read_highlight(phrase, member, err);
    if (json_key_is(member, "collate"))
        return read_collate(phrase, member, arena, err);
    return suggest_refuse_member("phrase", member, err);
}

static bool phrase_finish(Suggester *base, Arena *arena, Error *err UNUSED)
{
    PhraseSuggester *phrase = (PhraseSuggester *)base;
    Generator own = GENERATOR_DEFAULTS;
    own.field = base->field;
    if (phrase->generators.len == 0)
        vec_push(arena, &phrase->generators, own);
    return true;
}

static bool has_match(const Query *query, const ShardContext *shard, bool *found, Error *err)
{
    const Weight *weight =
        query_bind(query_filtered(shard->arena, query, shard->filter), shard, false, err);
    for (size_t i = 0; weight && !*found && i < shard->view->len; i++) {
        const ViewSegment *segment = &shard->view->items[i];
        Matcher *matcher = weight_matcher(weight, segment, shard->arena, err);
        if (!matcher)
            return false;
        for (uint32_t window = 0;
             !*found && (window = matcher_next_window(matcher, window)) != NO_WINDOW; window++) {
            WindowBits docs;
            view_live_window(segment, window, &docs);
            matcher_match(matcher, window, &docs);
            *found = !window_is_empty(&docs);
            if (!context_check(shard, err))
                return false;
        }
    }
    return weight != NULL;
}

static bool collate(const PhraseSuggester *phrase, const ShardContext *shard, SuggestOption *option,
                    Error *err)
{
    const Json suggestion[] = {{JSON_OBJECT, .len = 1, .span = 2},
                               json_of_string(STR("suggestion"), option->text)};
    MustacheScope params = {.data = phrase->collate_params}, scope = {suggestion, &params};
    const Json *json =
        mustache_render_json(phrase->collate, &scope, shard->task, shard->arena, err);
    const Query *query = json ? query_parse(shard->arena, json, err) : NULL;
    if (lookups_take(shard->arena).len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[collate] does not support queries that look up documents");
    return query && has_match(query, shard, &option->collate_match, err);
}

static bool phrase_run(const Suggester *base, const Field *field, const ShardContext *shard,
                       SuggestEntries *entries, Error *err)
{
    const PhraseSuggester *phrase = (const PhraseSuggester *)base;
    SuggestEntry *entry = suggest_add_whole_entry(base, shard->arena, entries);
    if (!phrase_correct(phrase, field, shard, entry, err))
        return false;
    size_t kept = 0;
    VEC_FOR_EACH(option, &entry->options) {
        if (phrase->collate && !collate(phrase, shard, option, err))
            return false;
        if (!phrase->collate || phrase->prune || option->collate_match)
            entry->options.items[kept++] = *option;
    }
    entry->options.len = kept;
    return true;
}

static bool phrase_render(const Suggester *base, const SuggestOption *option,
                          const SuggestOutput *output UNUSED, HitWriter *hits UNUSED,
                          JsonWriter *out, Error *err UNUSED)
{
    if (option->highlighted.len)
        json_put_string(out, "highlighted", option->highlighted);
    json_key(out, "score");
    json_float(out, option->score);
    if (((const PhraseSuggester *)base)->prune)
        json_put_bool(out, "collate_match", option->collate_match);
    return true;
}

const SuggesterType phrase_suggester_type = {
    .name = "phrase",
    .size = sizeof(PhraseSuggester),
    .init = phrase_init,
    .read = phrase_read,
    .finish = phrase_finish,
    .run = phrase_run,
    .render = phrase_render,
};
