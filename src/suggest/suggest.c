#include "suggest/suggester.h"

enum { DEFAULT_SIZE = 5, MAX_SUGGESTERS = 1024, MAX_TEXT_BYTES = 1 << 16 };

static const SuggesterType *const types[] = {&term_suggester_type, &phrase_suggester_type,
                                             &completion_suggester_type};

static bool read_member(Suggester *suggester, const Json *member, Arena *arena, Error *err)
{
    if (json_key_is(member, "field"))
        return json_read_string(member, &suggester->field, err);
    if (json_key_is(member, "analyzer"))
        return json_read_string(member, &suggester->analyzer, err);
    if (json_key_is(member, "size"))
        return json_read_int(member, 1, SUGGEST_MAX_SIZE, &suggester->size, err);
    if (json_key_is(member, "shard_size"))
        return json_read_int(member, 1, SUGGEST_MAX_SIZE, &suggester->shard_size, err);
    if (json_key_is(member, "text"))
        return json_read_string(member, &suggester->text, err);
    return suggester->type->read(suggester, member, arena, err);
}

static Suggester *read_kind(Arena *arena, const Json *body, Error *err)
{
    size_t i = 0;
    while (i < COUNT_OF(types) && !json_key_is(body, types[i]->name))
        i++;
    if (i == COUNT_OF(types) || body->type != JSON_OBJECT) {
        error_set(err, ERR_PARSING, "suggestion does not support [%.*s]", STR_ARG(body->key));
        return NULL;
    }
    Suggester *suggester = arena_alloc(arena, types[i]->size);
    *suggester = (Suggester){types[i], .size = DEFAULT_SIZE, .merges_texts = true,
                             .order = suggest_order_by_score};
    types[i]->init(suggester);
    JSON_FOR_EACH(member, body)
        if (!read_member(suggester, member, arena, err))
            return NULL;
    if (suggester->shard_size == 0)
        suggester->shard_size = MAX(suggester->size, (int)DEFAULT_SIZE);
    return suggester;
}

static bool settle_text(Suggester *suggester, const Json *body, const Json *global, Error *err)
{
    bool completes = suggester->type == &completion_suggester_type;
    const Json *prefix = completes ? json_get(body, "prefix") : NULL, *own = json_get(body, "text");
    const Json *regex = completes && !prefix ? json_get(body, "regex") : NULL;
    const Json *text = prefix                ? prefix
                       : regex               ? regex
                       : own                 ? own
                       : suggester->text.ptr ? NULL
                                             : global;
    suggester->is_regex = regex != NULL;
    if (!text && !suggester->text.ptr)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "The required text option is missing");
    if (text && !json_read_string(text, &suggester->text, err))
        return false;
    return suggester->text.len <= MAX_TEXT_BYTES ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "a suggester's text may have at most [%d] bytes",
                     MAX_TEXT_BYTES);
}

static bool add_suggester(Arena *arena, const Json *body, const Json *global,
                          Suggesters *suggesters, Error *err)
{
    Suggester *suggester = NULL;
    if (body->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[suggest] does not support [%.*s]",
                         STR_ARG(body->key));
    if (suggesters->list.len == MAX_SUGGESTERS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[suggest] may have at most [%d] suggesters",
                         MAX_SUGGESTERS);
    JSON_FOR_EACH(member, body) {
        if (json_key_is(member, "text") || json_key_is(member, "prefix") ||
            json_key_is(member, "regex"))
            continue;
        if (suggester && member->type == JSON_OBJECT)
            return error_set(err, ERR_PARSING, "[%.*s] has more than one suggester",
                             STR_ARG(body->key));
        if (!(suggester = read_kind(arena, member, err)))
            return false;
    }
    if (!suggester)
        return error_set(err, ERR_PARSE, "missing suggestion object");
    if (suggester->field.len == 0)
        return error_set(err, ERR_PARSE, "the required field option [field] is missing");
    suggester->name = body->key;
    vec_push(arena, &suggesters->list, suggester);
    return settle_text(suggester, body, global, err) &&
           (!suggester->type->finish || suggester->type->finish(suggester, arena, err));
}

const Suggesters *suggesters_parse(Arena *arena, const Json *json, Error *err)
{
    if (!json_expect(json, JSON_OBJECT, err))
        return NULL;
    Suggesters *suggesters = arena_new(arena, Suggesters);
    const Json *global = json_get(json, "text");
    if (global && global->type == JSON_OBJECT)
        global = NULL;
    JSON_FOR_EACH(member, json)
        if (member != global && !add_suggester(arena, member, global, suggesters, err))
            return NULL;
    return suggesters;
}

SuggestPartial *suggesters_run(const Suggesters *suggesters, const ShardContext *shard,
                               const FetchPlan *fetch, Error *err)
{
    SuggestPartial *partial = arena_new(shard->arena, SuggestPartial);
    partial->by_suggester = arena_array(shard->arena, SuggestEntries, suggesters->list.len);
    for (size_t i = 0; i < suggesters->list.len; i++) {
        const Suggester *suggester = suggesters->list.items[i];
        const Field *field = suggest_find_field(shard, suggester->field, err);
        if (!field || !task_check(shard->task, err) ||
            !suggester->type->run(suggester, field, shard, &partial->by_suggester[i], err))
            return NULL;
        VEC_FOR_EACH(entry, &partial->by_suggester[i]) {
            VEC_FOR_EACH(option, &entry->options)
                option->fetch = fetch;
        }
    }
    return partial;
}

static bool merge_entries(SuggestEntries *into, const SuggestEntries *other, Arena *arena)
{
    for (size_t i = 0; into->len == other->len && i < into->len; i++) {
        SuggestEntry *entry = &into->items[i];
        if (!str_equals(entry->text, other->items[i].text))
            return false;
        entry->cutoff = MAX(entry->cutoff, other->items[i].cutoff);
        VEC_FOR_EACH(option, &other->items[i].options)
            vec_push(arena, &entry->options, *option);
    }
    return into->len == other->len;
}

bool suggest_partial_merge(const Suggesters *suggesters, SuggestPartial *into,
                           SuggestPartial *other, Arena *arena, Error *err)
{
    for (size_t i = 0; i < suggesters->list.len; i++)
        if (!merge_entries(&into->by_suggester[i], &other->by_suggester[i], arena))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the indices analyze the text of suggester [%.*s] differently; give "
                             "it an [analyzer]",
                             STR_ARG(suggesters->list.items[i]->name));
    return true;
}

static bool render_entry(const Suggester *suggester, SuggestEntry *entry,
                         const SuggestOutput *output, HitWriter *hits, JsonWriter *out, Error *err)
{
    suggest_keep_shown(suggester, &entry->options);
    json_begin_object(out);
    json_put_string(out, "text", entry->text);
    json_put_int(out, "offset", (int64_t)entry->offset);
    json_put_int(out, "length", (int64_t)entry->length);
    json_put_array(out, "options");
    VEC_FOR_EACH(option, &entry->options) {
        if (entry->cutoff > 0 && option->score <= entry->cutoff)
            break;
        json_begin_object(out);
        json_put_string(out, "text", option->text);
        if (!task_check(output->task, err) ||
            !suggester->type->render(suggester, option, output, hits, out, err))
            return false;
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

bool suggesters_render(const Suggesters *suggesters, SuggestPartial *partial,
                       const SuggestOutput *output, JsonWriter *out, Error *err)
{
    HitWriter *hits =
        hit_writer_create(suggest_fetch_options(output->fetch, output->arena), output->arena);
    hit_writer_set_total_as_int(hits, output->total_as_int);
    json_begin_object(out);
    for (size_t i = 0; i < suggesters->list.len; i++) {
        const Suggester *suggester = suggesters->list.items[i];
        json_key_str(out, output->typed_keys
                              ? arena_format(output->arena, "%s#%.*s", suggester->type->name,
                                             STR_ARG(suggester->name))
                              : suggester->name);
        json_begin_array(out);
        VEC_FOR_EACH(entry, &partial->by_suggester[i])
            if (!render_entry(suggester, entry, output, hits, out, err))
                return false;
        json_end_array(out);
    }
    json_end_object(out);
    return true;
}
