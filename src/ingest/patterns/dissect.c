#include "ingest/patterns/dissect.h"
#include "base/map.h"
#include <stdlib.h>

/* A key that takes part in the result. */
typedef struct Mention {
    Str name;
    char modifier; /* `+`, `*`, `&`, or 0. */
    int64_t order;
    uint32_t key;
} Mention;

typedef VEC(Mention) Mentions;

static bool refuse(const Dissect *dissect, const char *fault, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unable to parse pattern: %.*s Reason: %s",
                     (int)MIN(dissect->pattern.len, ERROR_TEXT_MAX / 2), dissect->pattern.ptr,
                     fault);
}

/* Takes the text before the next key. */
static Str take_delimiter(Str *rest)
{
    size_t len = str_find_part(*rest, STR("%{"));
    if (len == STR_NOT_FOUND || str_find(str_skip(*rest, len), '}') == STR_NOT_FOUND)
        len = rest->len;
    Str delimiter = str_slice(*rest, 0, len);
    *rest = str_skip(*rest, len);
    return delimiter;
}

static bool read_key(Dissect *dissect, Str *rest, Mentions *mentions, Arena *arena, Error *err)
{
    size_t end = str_find(*rest, '}');
    Mention mention = {.name = str_slice(*rest, 2, end), .key = (uint32_t)dissect->keys.len};
    *rest = str_skip(*rest, end + 1);
    DissectKey key = {take_delimiter(rest), str_ends_with(mention.name, STR("->"))};
    if (key.delimiter.len == 0 && rest->len)
        return refuse(dissect, "Two keys need a delimiter between them.", err);
    if (dissect->keys.len == DISSECT_MAX_KEYS)
        return refuse(dissect, arena_format(arena, "It may have %d keys.", DISSECT_MAX_KEYS).ptr,
                      err);
    vec_push(arena, &dissect->keys, key);

    Str *name = &mention.name;
    name->len -= key.skips_padding ? 2 : 0;
    if (name->len == 0 || name->ptr[0] == '?')
        return true;
    if (name->ptr[0] == '+' || name->ptr[0] == '*' || name->ptr[0] == '&') {
        mention.modifier = name->ptr[0];
        *name = str_skip(*name, 1);
    }
    size_t slash = str_find(*name, '/');
    if (slash != STR_NOT_FOUND) {
        if (mention.modifier != '+' || !str_to_int64(str_skip(*name, slash + 1), &mention.order))
            return refuse(dissect, "An order is written %{+name/1}.", err);
        name->len = slash;
    }
    if (name->len == 0 || strchr("+*&?", name->ptr[0]))
        return refuse(dissect, "A key needs a name, and may have only one modifier.", err);
    vec_push(arena, mentions, mention);
    return true;
}

static int compare_orders(const void *left, const void *right)
{
    const Mention *a = left, *b = right;
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->key, b->key);
}

/* `same` are the mentions of one name: all of them `*` or `&`, or none. */
static bool add_field(Dissect *dissect, Mentions *same, bool is_pair, Arena *arena, Error *err)
{
    DissectField field = {.name = same->items[0].name, .name_key = -1};
    if (is_pair && (same->len != 2 || same->items[0].modifier == same->items[1].modifier))
        return refuse(dissect, "Each %{*key} needs exactly one %{&key}.", err);
    bool appends = false;
    VEC_FOR_EACH(mention, same)
        appends |= mention->modifier == '+';
    qsort(same->items, same->len, sizeof(Mention), compare_orders);
    VEC_FOR_EACH(mention, same) {
        if (mention->modifier == '*') {
            field.name_key = (int32_t)mention->key;
            continue;
        }
        if (!appends)
            field.parts.len = 0;
        vec_push(arena, &field.parts, mention->key);
    }
    vec_push(arena, &dissect->fields, field);
    return true;
}

bool dissect_compile(Dissect *dissect, Str pattern, Arena *arena, Error *err)
{
    Mentions mentions = {0};
    dissect->pattern = pattern;
    dissect->prefix = take_delimiter(&pattern);
    while (pattern.len)
        if (!read_key(dissect, &pattern, &mentions, arena, err))
            return false;
    if (mentions.len == 0)
        return refuse(dissect, "Unable to find any keys or delimiters.", err);

    StrMap by_name[2] = {0}; /* The second has the pairs. */
    VEC_FOR_EACH(mention, &mentions) {
        bool is_pair = mention->modifier == '*' || mention->modifier == '&';
        StrMapEntry *entry = str_map_entry(arena, &by_name[is_pair], mention->name);
        if (!entry->value)
            entry->value = arena_new(arena, Mentions);
        vec_push(arena, (Mentions *)entry->value, *mention);
    }
    for (size_t kind = 0; kind < COUNT_OF(by_name); kind++)
        VEC_FOR_EACH(entry, &by_name[kind])
            if (!add_field(dissect, entry->value, kind == 1, arena, err))
                return false;
    return true;
}

bool dissect_match(const Dissect *dissect, Str text, Str *values)
{
    if (text.len <= dissect->prefix.len || !str_starts_with(text, dissect->prefix))
        return false;
    text = str_skip(text, dissect->prefix.len);
    const DissectKey *keys = dissect->keys.items;
    for (size_t i = 0, count = dissect->keys.len; i < count; i++) {
        Str delimiter = keys[i].delimiter;
        size_t len = delimiter.len ? str_find_part(text, delimiter) : text.len;
        if (len == STR_NOT_FOUND)
            return false;
        values[i] = str_slice(text, 0, len);
        text = str_skip(text, len + delimiter.len);
        /* Each repeat of the delimiter is padding, or else gives the next key an empty value. */
        while (delimiter.len && i + 1 < count && str_starts_with(text, delimiter)) {
            text = str_skip(text, delimiter.len);
            if (!keys[i].skips_padding)
                values[++i] = str_slice(text, 0, 0);
        }
    }
    return true;
}
