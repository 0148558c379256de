#include "rest/cluster/usage.h"
#include "mapping/mapping.h"
#include <stdlib.h>

typedef struct Use {
    Str name;
    int64_t count, index_count;
    const IndexMeta *latest;
} Use;

/* By their names under `index.analysis`. */
static const char *const step_kinds[] = {"char_filter", "tokenizer", "filter", "analyzer"};
enum { STEP_KINDS = COUNT_OF(step_kinds), ANALYZER = STEP_KINDS - 1 };

typedef struct Usage {
    Arena *arena;
    const IndexMeta *meta; /* That is being read, with the steps that it defines. */
    StrMap defined[STEP_KINDS];
    StrMap field_types, step_types[STEP_KINDS], built_in[STEP_KINDS]; /* Of Use. */
} Usage;

static void count_use(Usage *usage, StrMap *uses, Str name)
{
    Use *use = str_map_get(uses, name);
    if (!use) {
        use = arena_new(usage->arena, Use);
        use->name = arena_copy_str(usage->arena, name);
        str_map_put(usage->arena, uses, use->name, use);
    }
    use->count++;
    use->index_count += use->latest != usage->meta;
    use->latest = usage->meta;
}

static void count_reference(Usage *usage, size_t kind, Str name)
{
    if (!str_map_get(&usage->defined[kind], name))
        count_use(usage, &usage->built_in[kind], name);
}

static const SettingEntry *step_option(const Usage *usage, size_t kind, Str step,
                                       const char *option, Arena *scratch)
{
    return settings_find(&usage->meta->settings,
                         arena_format(scratch, "index.analysis.%s.%.*s.%s", step_kinds[kind],
                                      STR_ARG(step), option));
}

static void count_steps(Usage *usage, Arena *scratch)
{
    for (size_t kind = 0; kind < STEP_KINDS; kind++) {
        Str prefix = arena_format(scratch, "index.analysis.%s.", step_kinds[kind]);
        usage->defined[kind] = (StrMap){0};
        VEC_FOR_EACH(entry, &usage->meta->settings) {
            Str name, rest = entry->name;
            if (!str_starts_with(rest, prefix))
                continue;
            rest = str_skip(rest, prefix.len);
            if (str_split_next(&rest, '.', &name))
                str_map_put(scratch, &usage->defined[kind], name, entry);
        }
        VEC_FOR_EACH(step, &usage->defined[kind]) {
            const SettingEntry *type = step_option(usage, kind, step->key, "type", scratch);
            count_use(usage, &usage->step_types[kind], type ? type->value : STR("custom"));
        }
    }
    VEC_FOR_EACH(analyzer, &usage->defined[ANALYZER]) {
        for (size_t kind = 0; kind < ANALYZER; kind++) {
            const SettingEntry *steps =
                step_option(usage, ANALYZER, analyzer->key, step_kinds[kind], scratch);
            StrList names = arena_split(scratch, steps ? steps->value : STR(""), ',');
            VEC_FOR_EACH(name, &names)
                count_reference(usage, kind, *name);
        }
    }
}

/* The JSON parser has limited the depth. */
static void count_fields(Usage *usage, const Json *parent)
{
    JSON_FOR_EACH(member, parent) {
        if (json_key_is(member, "analyzer") || json_key_is(member, "search_analyzer") ||
            json_key_is(member, "search_quote_analyzer"))
            count_reference(usage, ANALYZER, member->text);
        if (!json_key_is(member, "properties") && !json_key_is(member, "fields"))
            continue;
        JSON_FOR_EACH(field, member) {
            const Json *type = json_get(field, "type");
            count_use(usage, &usage->field_types, type ? type->text : STR("object"));
            count_fields(usage, field);
        }
    }
}

/* The map cannot be searched afterwards. */
static void put_uses(JsonWriter *out, Str key, StrMap *uses)
{
    if (uses->len)
        qsort(uses->items, uses->len, sizeof *uses->items, str_compare_indirect);
    json_key_str(out, key);
    json_begin_array(out);
    VEC_FOR_EACH(entry, uses) {
        const Use *use = entry->value;
        json_begin_object(out);
        json_put_string(out, "name", use->name);
        json_put_int(out, "count", use->count);
        json_put_int(out, "index_count", use->index_count);
        json_end_object(out);
    }
    json_end_array(out);
}

bool rest_put_usage(RestCall *call, IndexList indices, Error *err)
{
    JsonWriter *out = &call->out;
    Usage usage = {.arena = call->arena};
    Arena *scratch = arena_create_child(call->arena);
    VEC_FOR_EACH(index, &indices) {
        usage.meta = index_meta(*index, call->arena);
        const Json *mappings = json_parse(scratch, mapping_json(usage.meta->mapping), err);
        if (!mappings || !task_check(&call->task, err))
            return false;
        count_steps(&usage, scratch);
        count_fields(&usage, mappings);
        arena_reset(scratch);
    }
    json_put_object(out, "mappings");
    put_uses(out, STR("field_types"), &usage.field_types);
    json_end_object(out);
    json_put_object(out, "analysis");
    for (size_t kind = 0; kind < STEP_KINDS; kind++) {
        put_uses(out, arena_format(scratch, "%s_types", step_kinds[kind]), &usage.step_types[kind]);
        put_uses(out, arena_format(scratch, "built_in_%ss", step_kinds[kind]),
                 &usage.built_in[kind]);
    }
    json_end_object(out);
    return true;
}
