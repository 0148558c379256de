#include "base/settings.h"
#include "base/buf.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/vec.h"
#include <inttypes.h>
#include <math.h>

/* Where `name` is, or belongs. */
static size_t position_of(const Settings *settings, Str name)
{
    return str_lower_bound(settings->items, settings->len, sizeof(SettingEntry), name);
}

const SettingEntry *settings_find(const Settings *settings, Str name)
{
    if (!settings)
        return NULL;
    size_t at = position_of(settings, name);
    bool found = at < settings->len && str_equals(settings->items[at].name, name);
    return found ? &settings->items[at] : NULL;
}

static void copy_list(Arena *arena, StrList list, SettingEntry *copy)
{
    Buf joined = {0};
    copy->list = (StrList){arena_array(arena, Str, list.len), list.len};
    for (size_t i = 0; i < list.len; i++) {
        copy->list.items[i] = arena_copy_str(arena, list.items[i]);
        if (i)
            buf_append_char(&joined, ',');
        buf_append_str(&joined, list.items[i]);
    }
    copy->value = buf_move_to_arena(&joined, arena);
}

void settings_put_entry(Arena *arena, Settings *settings, const SettingEntry *entry)
{
    SettingEntry copy = {.name = arena_copy_str(arena, entry->name), .is_null = entry->is_null};
    if (entry->list.items)
        copy_list(arena, entry->list, &copy);
    else
        copy.value = arena_copy_str(arena, entry->value);
    size_t at = position_of(settings, copy.name);
    if (at == settings->len || !str_equals(settings->items[at].name, copy.name)) {
        vec_reserve(arena, settings, settings->len + 1);
        memmove(&settings->items[at + 1], &settings->items[at],
                (settings->len++ - at) * sizeof(SettingEntry));
    }
    settings->items[at] = copy;
}

void settings_put(Arena *arena, Settings *settings, Str name, Str value)
{
    settings_put_entry(arena, settings, &(SettingEntry){.name = name, .value = value});
}

static void remove_matching(Settings *settings, Str pattern)
{
    size_t kept = 0;
    for (size_t i = 0; i < settings->len; i++)
        if (!str_matches_glob(settings->items[i].name, pattern))
            settings->items[kept++] = settings->items[i];
    settings->len = kept;
}

void settings_apply(Arena *arena, Settings *settings, const Settings *update)
{
    if (!update)
        return;
    VEC_FOR_EACH(entry, update)
        if (entry->is_null)
            remove_matching(settings, entry->name);
    VEC_FOR_EACH(entry, update)
        if (!entry->is_null)
            settings_put_entry(arena, settings, entry);
}

const Setting *setting_table_find(SettingTable table, Str name)
{
    const Setting *group = NULL;
    for (size_t i = 0; i < table.len; i++) {
        Str pattern = str_from(table.items[i]->name);
        if (str_equals(name, pattern))
            return table.items[i];
        if (!group && str_matches_glob(name, pattern))
            group = table.items[i];
    }
    return group;
}

static bool refuse_value(Str name, Str text, const char *hint, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Failed to parse value [%.*s] for setting [%.*s]%s",
                     STR_ARG(text), STR_ARG(name), hint);
}

static bool parse_real(Str text, double *value)
{
    char *copy = memory_copy_str(text), *end;
    *value = strtod(copy, &end);
    bool ok = text.len && end == copy + text.len && isfinite(*value);
    free(copy);
    return ok;
}

static bool parse_integer(const Setting *setting, Str name, Str text, int64_t *value, Error *err)
{
    if (setting->type == SETTING_MILLIS)
        return units_parse_millis(text, name.ptr, value, err);
    if (setting->type != SETTING_BYTES)
        return str_to_int64(text, value) || refuse_value(name, text, "", err);
    if (!str_ends_with(text, STR("%")))
        return units_parse_bytes(text, name.ptr, value, err);
    double percent;
    if (!parse_real(str_slice(text, 0, text.len - 1), &percent) || percent < 0 || percent > 100)
        return refuse_value(name, text, " must be between 0% and 100%", err);
    *value = (int64_t)((double)memory_available() * percent / 100);
    return true;
}

static bool validate_integer(const Setting *setting, Str name, Str text, Error *err)
{
    int64_t value = 0;
    if (!parse_integer(setting, name, text, &value, err))
        return false;
    bool low = value < setting->min;
    if (!low && (setting->max == 0 || value <= setting->max))
        return true;
    char *hint = memory_format(" must be %s %" PRId64 "%s",
                               low ? ">=" : "<=", low ? setting->min : setting->max,
                               setting->type == SETTING_MILLIS  ? "ms"
                               : setting->type == SETTING_BYTES ? "b"
                                                                : "");
    refuse_value(name, text, hint, err);
    free(hint);
    return false;
}

static bool validate_choice(const Setting *setting, Str name, Str text, Error *err)
{
    if (!setting->choices)
        return true;
    Str choice;
    for (Str rest = str_from(setting->choices); str_split_next(&rest, ',', &choice);)
        if (str_equals(str_trim(choice), text))
            return true;
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "unknown value for [%.*s] must be one of [%s] but was: %.*s", STR_ARG(name),
                     setting->choices, STR_ARG(text));
}

static bool validate_value(const Setting *setting, Str name, Str text, Error *err)
{
    double real;
    Str item;
    switch (setting->type) {
    case SETTING_STRING:
        return validate_choice(setting, name, text, err);
    case SETTING_LIST:
        while (str_split_next(&text, ',', &item))
            if (!validate_choice(setting, name, str_trim(item), err))
                return false;
        return true;
    case SETTING_BOOL:
        return str_is(text, "true") || str_is(text, "false") ||
               refuse_value(name, text, " as only [true] or [false] are allowed.", err);
    case SETTING_REAL:
        return parse_real(text, &real) || refuse_value(name, text, "", err);
    default:
        return validate_integer(setting, name, text, err);
    }
}

bool settings_validate(const Settings *settings, SettingTable table, Error *err)
{
    VEC_FOR_EACH(entry, settings) {
        if (entry->is_null && str_find(entry->name, '*') != STR_NOT_FOUND)
            continue;
        const Setting *setting = setting_table_find(table, entry->name);
        if (!setting)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "unknown setting [%.*s]",
                             STR_ARG(entry->name));
        if (!entry->is_null && !validate_value(setting, entry->name, entry->value, err))
            return false;
    }
    return true;
}

Str setting_str(const Setting *setting, const Settings *settings)
{
    const SettingEntry *entry = settings_find(settings, str_from(setting->name));
    return entry && !entry->is_null ? entry->value : str_from(setting->fallback);
}

bool setting_bool(const Setting *setting, const Settings *settings)
{
    return str_is(setting_str(setting, settings), "true");
}

int64_t setting_int(const Setting *setting, const Settings *settings)
{
    Str text = setting_str(setting, settings);
    int64_t value = 0;
    Error ignored;
    bool ok = text.len && parse_integer(setting, str_from(setting->name), text, &value, &ignored);
    return ok ? value : 0;
}

double setting_real(const Setting *setting, const Settings *settings)
{
    double value;
    return parse_real(setting_str(setting, settings), &value) ? value : 0;
}

StrList setting_list(const Setting *setting, const Settings *settings, Arena *arena)
{
    const SettingEntry *entry = settings_find(settings, str_from(setting->name));
    if (entry && entry->list.items)
        return entry->list;
    return arena_split(arena, setting_str(setting, settings), ',');
}
