#include "cluster/allocation/filter.h"

static bool read_filter(const SettingEntry *entry, Str prefix, Filter *filter)
{
    static const Str kinds[] = {STR_INIT("require."), STR_INIT("include."), STR_INIT("exclude.")};
    if (!str_starts_with(entry->name, prefix) || entry->is_null || !str_trim(entry->value).len)
        return false;
    Str name = str_skip(entry->name, prefix.len);
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        if (str_starts_with(name, kinds[kind])) {
            *filter = (Filter){(FilterKind)kind, str_skip(name, kinds[kind].len), entry};
            return !str_is(name, "include._tier_preference"); /* Every node is of every tier. */
        }
    }
    return false;
}

Filters filters_read(const Settings *settings, Str prefix, Arena *arena)
{
    Filters filters = {0};
    Filter filter;
    for (size_t at = str_lower_bound(settings->items, settings->len, sizeof(SettingEntry), prefix);
         at < settings->len && str_starts_with(settings->items[at].name, prefix); at++)
        if (read_filter(&settings->items[at], prefix, &filter))
            vec_push(arena, &filters, filter);
    return filters;
}

static bool built_in_value(const Member *member, Str attribute, Str *value)
{
    if (str_is(attribute, "_name"))
        *value = member->name;
    else if (str_is(attribute, "_id"))
        *value = member->id;
    else if (str_is(attribute, "_host") || str_is(attribute, "_ip") ||
             str_is(attribute, "_host_ip") || str_is(attribute, "_publish_ip"))
        *value = member_host(member);
    else
        return false;
    return true;
}

bool filters_check(const Settings *settings, Str prefix, Error *err)
{
    Filter filter;
    Str value;
    VEC_FOR_EACH(entry, settings)
        if (read_filter(entry, prefix, &filter) && str_starts_with(filter.attribute, STR("_")) &&
            !built_in_value(&(Member){0}, filter.attribute, &value))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the attribute [%.*s] in setting [%.*s] is not supported",
                             STR_ARG(filter.attribute), STR_ARG(entry->name));
    return true;
}

/* A requirement needs all of its patterns to match, and the others any. */
static bool matches(const Filter *filter, const Member *member)
{
    Str value, pattern;
    if (!built_in_value(member, filter->attribute, &value)) {
        const SettingEntry *attribute = settings_find(&member->attributes, filter->attribute);
        if (!attribute)
            return false;
        value = attribute->value;
    }
    bool needs_all = filter->kind == FILTER_REQUIRE;
    for (Str rest = filter->entry->value; str_split_next(&rest, ',', &pattern);)
        if (str_matches_glob(value, str_trim(pattern)) != needs_all)
            return !needs_all;
    return needs_all;
}

const Filter *filters_refusal(const Filters *filters, const Member *member)
{
    const Filter *unmet_include = NULL;
    bool is_included = false;
    VEC_FOR_EACH(filter, filters) {
        bool match = matches(filter, member);
        if (filter->kind == FILTER_INCLUDE) {
            is_included |= match;
            unmet_include = filter;
        } else if (match == (filter->kind == FILTER_EXCLUDE)) {
            return filter;
        }
    }
    return is_included ? NULL : unmet_include;
}
