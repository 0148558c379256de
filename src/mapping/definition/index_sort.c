#include "mapping/definition/tree.h"

const Setting setting_sort_field = {.name = "index.sort.field", .type = SETTING_LIST};
const Setting setting_sort_order = {.name = "index.sort.order", .type = SETTING_LIST};
const Setting setting_sort_mode = {.name = "index.sort.mode", .type = SETTING_LIST};
const Setting setting_sort_missing = {.name = "index.sort.missing", .type = SETTING_LIST};

/* A setting that gives each key one of two words. */
typedef struct SortOption {
    const Setting *setting;
    const char *off, *on;
    const char *what;
} SortOption;

static const SortOption order_option = {&setting_sort_order, "asc", "desc", "sort order"};
static const SortOption mode_option = {&setting_sort_mode, "min", "max", "index sort mode"};
static const SortOption missing_option = {&setting_sort_missing, "_last", "_first",
                                          "missing value"};

SegmentOrder mapping_index_sort(const Mapping *mapping)
{
    return mapping->order;
}

/* Leaves `choices` alone if the setting is absent. */
static bool read_option(const Mapping *mapping, const SortOption *option, size_t count,
                        bool *choices, Error *err)
{
    if (!settings_find(&mapping->settings, str_from(option->setting->name)))
        return true;
    if (count == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "setting [%s] requires [%s] to be configured",
                         option->setting->name, setting_sort_field.name);
    StrList words = setting_list(option->setting, &mapping->settings, mapping->arena);
    if (words.len != count) {
        Str fields = setting_str(&setting_sort_field, &mapping->settings);
        Str given = setting_str(option->setting, &mapping->settings);
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s:[%.*s] %s:[%.*s], size mismatch",
                         setting_sort_field.name, STR_ARG(fields), option->setting->name,
                         STR_ARG(given));
    }
    for (size_t i = 0; i < count; i++) {
        choices[i] = str_equals_ignoring_case(words.items[i], str_from(option->on));
        if (!choices[i] && !str_equals_ignoring_case(words.items[i], str_from(option->off)))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Illegal %s:[%.*s], must be one of [%s, %s]", option->what,
                             STR_ARG(words.items[i]), option->off, option->on);
    }
    return true;
}

static bool check_field(const Mapping *mapping, Str name, Error *err)
{
    const NestedObject *nested = mapping_nested(mapping, name);
    if (nested || (nested = mapping_nested_above(mapping, name)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot apply index sort to field [%.*s] under nested object [%.*s]",
                         STR_ARG(name), STR_ARG(nested->level.path));
    const Field *field = mapping_field(mapping, name);
    if (!field)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "unknown index sort field:[%.*s]",
                         STR_ARG(name));
    if (!field_check_columnar(field, err))
        return error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                          "docvalues not found for index sort field:[%.*s]", STR_ARG(name));
    if (!str_equals(field->schema.name, name))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Cannot use alias [%.*s] as an index sort field", STR_ARG(name));
    return !field->type->takes_whole ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "invalid index sort field:[%.*s]", STR_ARG(name));
}

bool tree_seal_index_sort(Mapping *mapping, Error *err)
{
    StrList fields = setting_list(&setting_sort_field, &mapping->settings, mapping->arena);
    if (fields.len > ORDER_MAX_KEYS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] may have at most [%d] fields",
                         setting_sort_field.name, ORDER_MAX_KEYS);
    bool descending[ORDER_MAX_KEYS] = {0}, by_max[ORDER_MAX_KEYS], first[ORDER_MAX_KEYS] = {0};
    if (!read_option(mapping, &order_option, fields.len, descending, err))
        return false;
    memcpy(by_max, descending, sizeof by_max);
    if (!read_option(mapping, &mode_option, fields.len, by_max, err) ||
        !read_option(mapping, &missing_option, fields.len, first, err))
        return false;
    OrderKey *keys = arena_array(mapping->arena, OrderKey, fields.len + 1);
    for (size_t i = 0; i < fields.len; i++) {
        if (!check_field(mapping, fields.items[i], err))
            return false;
        keys[i] = (OrderKey){fields.items[i], descending[i], by_max[i], first[i]};
    }
    mapping->order = (SegmentOrder){keys, fields.len};
    return true;
}
