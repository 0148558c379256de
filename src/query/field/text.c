#include "query/field/text.h"
#include "json/number.h"

const Setting setting_default_field = {.name = "index.query.default_field",
                                       .type = SETTING_LIST,
                                       .fallback = "*",
                                       .flags = SETTING_DYNAMIC};

bool field_spec_split(Str spec, Str *pattern, float *boost)
{
    size_t caret = str_find(spec, '^');
    *pattern = caret == STR_NOT_FOUND ? spec : str_slice(spec, 0, caret);
    *boost = 1;
    return caret == STR_NOT_FOUND || (number_parse_float(str_skip(spec, caret + 1), boost) &&
                                      *boost >= 0 && isfinite(*boost));
}

BoostedFields fields_matching(Binding binding, Str pattern)
{
    const ShardContext *shard = binding.shard;
    BoostedFields fields = {0};
    if (str_find(pattern, '*') == STR_NOT_FOUND) {
        const Field *field = mapping_resolve(shard->mapping, pattern, shard->arena);
        if (field)
            vec_push(shard->arena, &fields, (BoostedField){field, 1});
        return fields;
    }
    FieldList found = mapping_match_fields(shard->mapping, pattern, shard->arena);
    VEC_FOR_EACH(field, &found)
        if ((*field)->indexed)
            vec_push(shard->arena, &fields, (BoostedField){*field, 1});
    return fields;
}

bool fields_resolve(Binding binding, StrList specs, Choice choice, BoostedFields *fields,
                    bool *lenient, Error *err)
{
    Arena *arena = binding.shard->arena;
    StrMap by_name = {0};
    if (specs.len == 0)
        specs = setting_list(&setting_default_field, binding.shard->settings, arena);
    *lenient = choice == CHOICE_TRUE;
    VEC_FOR_EACH(spec, &specs) {
        Str pattern;
        float boost;
        if (!field_spec_split(*spec, &pattern, &boost))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "the boost in field [%.*s] is not valid",
                             STR_ARG(*spec));
        if (!task_check(binding.shard->task, err))
            return false;
        *lenient |= choice == CHOICE_UNSET && str_is(pattern, "*");
        /* A field that is named again has its boosts multiplied. */
        BoostedFields found = fields_matching(binding, pattern);
        VEC_FOR_EACH(each, &found) {
            const Field *field = each->field;
            StrMapEntry *entry = str_map_entry(
                arena, &by_name, field->term_prefix.len ? field->path : field->schema.name);
            BoostedField *first = entry->value = entry->value ? entry->value : each;
            first->boost = fminf(first->boost * boost, BOOST_MAX);
        }
    }
    VEC_FOR_EACH(entry, &by_name)
        vec_push(arena, fields, *(BoostedField *)entry->value);
    return true;
}

bool text_check_analyzer(Binding binding, const TextOptions *options, const char *query, Error *err)
{
    return options->analyzer.len == 0 ||
           mapping_analyzer(binding.shard->mapping, options->analyzer) ||
           error_set(err, ERR_QUERY_SHARD, "[%s] analyzer [%.*s] not found", query,
                     STR_ARG(options->analyzer));
}

const Analyzer *text_analyzer(Binding binding, const Field *field, const TextOptions *options)
{
    if (options->analyzer.len && field->format.kind == VALUE_STRING)
        return mapping_analyzer(binding.shard->mapping, options->analyzer);
    return options->phrase && field->quote_analyzer ? field->quote_analyzer
                                                    : field->search_analyzer;
}

BoostedFields fields_with_suffix(Binding binding, const BoostedFields *fields, Str suffix)
{
    if (suffix.len == 0)
        return *fields;
    Arena *arena = binding.shard->arena;
    BoostedFields chosen = {0};
    VEC_FOR_EACH(each, fields) {
        Str name = arena_format(arena, "%.*s%.*s", STR_ARG(each->field->path), STR_ARG(suffix));
        const Field *other = mapping_resolve(binding.shard->mapping, name, binding.shard->arena);
        vec_push(arena, &chosen, (BoostedField){other ? other : each->field, each->boost});
    }
    return chosen;
}
