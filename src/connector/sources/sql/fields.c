#include "connector/sources/sql/fields.h"
#include "base/map.h"
#include <glib.h>

static Str valid_text(Str text, bool lower, Arena *arena)
{
    char *valid = g_utf8_make_valid(text.ptr, (gssize)text.len);
    char *lowered = lower ? g_utf8_strdown(valid, -1) : NULL;
    Str result = arena_copy_str(arena, str_from(lower ? lowered : valid));
    g_free(valid);
    g_free(lowered);
    return result;
}

/* Dots make a path, whose steps must be neither blank nor members with values of their own. */
static bool is_usable_path(Str name, const StrMap *owners)
{
    size_t start = 0;
    for (size_t at = 0; at <= name.len; at++) {
        if (at < name.len && name.ptr[at] != '.')
            continue;
        if (str_trim(str_slice(name, start, at)).len == 0 ||
            (at < name.len && str_map_get(owners, str_slice(name, 0, at))))
            return false;
        start = at + 1;
    }
    return true;
}

static Str substitute(Str stem, const StrMap *owners, Arena *arena)
{
    stem = valid_text(stem, false, arena);
    g_strdelimit((char *)stem.ptr, ".", '_');
    Str choice = stem;
    for (int number = 2; str_map_get(owners, choice); number++)
        choice = arena_format(arena, "%.*s_%d", STR_ARG(stem), number);
    return choice;
}

Str *sql_fields_name(const SqlDriver *driver, Str schema, Str table, SqlColumns columns,
                     Arena *arena)
{
    Str *fields = arena_array(arena, Str, columns.len + 1);
    StrMap owners = {0};
    const char *added[] = {"id", "_timestamp", "_allow_access_control", "_unconverted",
                           driver->table_field};
    for (size_t i = 0; i < COUNT_OF(added); i++)
        str_map_put(arena, &owners, str_from(added[i]), &owners);
    for (size_t i = 0; i < columns.len; i++) {
        Str name = columns.items[i].name;
        if (driver->has_schemas)
            name = arena_format(arena, "%.*s_%.*s_%.*s", STR_ARG(schema), STR_ARG(table),
                                STR_ARG(name));
        fields[i] = valid_text(name, driver->has_schemas, arena);
        if (!str_map_get(&owners, fields[i]))
            str_map_put(arena, &owners, fields[i], &fields[i]);
    }
    for (size_t i = 0; i < columns.len; i++) {
        if (str_map_get(&owners, fields[i]) == &fields[i] && is_usable_path(fields[i], &owners) &&
            (driver->has_schemas || !str_starts_with(fields[i], STR("_"))))
            continue;
        Str stem = driver->has_schemas
                       ? fields[i]
                       : arena_format(arena, "%.*s_%.*s", STR_ARG(table), STR_ARG(fields[i]));
        fields[i] = substitute(stem, &owners, arena);
        str_map_put(arena, &owners, fields[i], &fields[i]);
    }
    return fields;
}
