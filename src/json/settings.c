#include "json/settings.h"

enum { MAX_SETTINGS = 10000, MAX_NAME_LEN = 1024, MAX_NESTING = 32 };

static bool read_leaf(const Json *value, Str name, Arena *arena, Settings *settings, Error *err)
{
    SettingEntry entry = {.name = name, .is_null = value->type == JSON_NULL};
    if (value->type == JSON_ARRAY && !json_read_strings(value, arena, &entry.list, err))
        return error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                          "setting [%.*s] must be a list of plain values", STR_ARG(name));
    if (!entry.is_null)
        entry.value = value->text;
    if (settings->len >= MAX_SETTINGS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "more than [%d] settings", MAX_SETTINGS);
    settings_put_entry(arena, settings, &entry);
    return true;
}

static bool read_members(const Json *object, Buf *name, Arena *arena, Settings *settings,
                         Error *err)
{
    size_t prefix_len = name->len;
    JSON_FOR_EACH(member, object) {
        name->len = prefix_len;
        if (prefix_len + member->key.len > MAX_NAME_LEN)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "a setting's name is longer than [%d] bytes: [%.*s%.*s]", MAX_NAME_LEN,
                             STR_ARG(buf_str(name)), STR_ARG(member->key));
        buf_append_str(name, member->key);
        bool is_group = member->type == JSON_OBJECT;
        if (is_group)
            buf_append_char(name, '.');
        if (is_group ? !read_members(member, name, arena, settings, err)
                     : !read_leaf(member, buf_str(name), arena, settings, err))
            return false;
    }
    return true;
}

bool json_read_settings(const Json *object, Arena *arena, Settings *settings, Error *err)
{
    Buf name = {0};
    bool ok =
        json_expect(object, JSON_OBJECT, err) && read_members(object, &name, arena, settings, err);
    buf_free(&name);
    return ok;
}

static void write_value(JsonWriter *out, const SettingEntry *entry)
{
    if (entry->is_null) {
        json_null(out);
    } else if (entry->list.items) {
        json_begin_array(out);
        for (size_t i = 0; i < entry->list.len; i++)
            json_string(out, entry->list.items[i]);
        json_end_array(out);
    } else {
        json_string(out, entry->value);
    }
}

/* Writes the entries from `at` on whose names open with `prefix`, and returns the index of the
 * next. A name that is both a setting and a group keeps its dot. */
static size_t write_group(JsonWriter *out, const Settings *settings, size_t at, Str prefix,
                          unsigned levels_left)
{
    json_begin_object(out);
    while (at < settings->len && str_starts_with(settings->items[at].name, prefix)) {
        Str name = settings->items[at].name, rest = str_skip(name, prefix.len);
        size_t dot = levels_left ? str_find(rest, '.') : STR_NOT_FOUND;
        if (dot == STR_NOT_FOUND || settings_find(settings, str_slice(name, 0, prefix.len + dot))) {
            json_key_str(out, rest);
            write_value(out, &settings->items[at++]);
        } else {
            json_key_str(out, str_slice(rest, 0, dot));
            at = write_group(out, settings, at, str_slice(name, 0, prefix.len + dot + 1),
                             levels_left - 1);
        }
    }
    json_end_object(out);
    return at;
}

void json_settings(JsonWriter *out, const Settings *settings, bool flat)
{
    write_group(out, settings ? settings : &(Settings){0}, 0, STR_NONE, flat ? 0 : MAX_NESTING);
}
