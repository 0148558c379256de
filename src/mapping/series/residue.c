/* Splits a point's source into what its columns give back and the rest. */
#include "mapping/definition/tree.h"
#include "json/number.h"
#include <stdlib.h>

enum {
    ENTRIES_MAX = 1 << 16,
    COMPARED_TERMS_MAX = 32,
    FLOAT_DIGITS = 6,
    DOUBLE_TEXT_MAX = 24,
};

static bool real_is_kept(const Field *field, const Json *value)
{
    if (value->type == JSON_INT ? value->integer > 1LL << 53 || value->integer < -(1LL << 53)
                                : value->type != JSON_REAL || value->text.len > DOUBLE_TEXT_MAX)
        return false;
    double given = value->type == JSON_INT ? (double)value->integer : value->real;
    double kept = real_field_round(field, given);
    if (field->format.kind == VALUE_DOUBLE)
        return kept == given;
    if (field->type == &float_field_type && value->text.len <= FLOAT_DIGITS + 1 && given > 1e-30 &&
        given < 1e30)
        return true;
    char text[NUMBER_TEXT_MAX];
    return number_parse_double((Str){text, number_format_float((float)kept, text)}, &kept) &&
           kept == given;
}

/* An instant in UTC may come back in another spelling. */
static bool date_is_kept(const Field *field, const Json *value)
{
    bool in_nanos = field->format.kind == VALUE_DATE_NANOS;
    size_t longest = strlen("2000-01-01T00:00:00.000Z") + (in_nanos ? strlen("000000") : 0);
    if (field->format.date == value_format_of(field->format.kind).date &&
        (value->type == JSON_INT ||
         (value->text.len <= longest && str_ends_with(value->text, STR("Z")))))
        return true;
    Instant instant;
    if (value->type != JSON_STRING ||
        !date_try_parse(&(DateReading){.format = field->format.date}, value->text, &instant))
        return false;
    instant.nanos = in_nanos ? instant.nanos : 0;
    Buf text = {0};
    date_print(field->format.date, NULL, instant, &text);
    bool same = str_equals(buf_str(&text), value->text);
    buf_free(&text);
    return same;
}

static bool value_is_kept(const Field *field, const Json *value)
{
    if (UNLIKELY(field_is_preaggregated(field)))
        return value->type == JSON_OBJECT;
    switch (field->format.kind) {
    case VALUE_STRING:
        return value->type == JSON_STRING &&
               (field->is_constant || value->text.len <= field->ignore_above);
    case VALUE_IP:
        return value->type == JSON_STRING;
    case VALUE_BOOLEAN:
        return value->type == JSON_BOOL;
    case VALUE_LONG:
    case VALUE_UNSIGNED:
        return value->type == JSON_INT;
    case VALUE_DATE:
    case VALUE_DATE_NANOS:
        return date_is_kept(field, value);
    case VALUE_GEO_POINT:
        return value->type == JSON_STRING || field_takes_whole(field, value);
    default:
        return real_is_kept(field, value);
    }
}

/* A column keeps a term once. */
static bool has_no_repeats(const Json *array)
{
    if (array->len > COMPARED_TERMS_MAX)
        return false;
    for (const Json *element = array + 1; element < array + array->span; element++)
        for (const Json *earlier = array + 1; earlier < element; earlier++)
            if (str_equals(earlier->text, element->text))
                return false;
    return true;
}

static bool is_list(const Field *field, const Json *value)
{
    return value->type == JSON_ARRAY && !field_takes_whole(field, value);
}

static bool ascends(const Field *field, const Json *array)
{
    bool of_terms = field->format.kind == VALUE_STRING;
    if (value_kind_is_real(field->format.kind) && array->len > 1)
        return false;
    const Json *last = NULL;
    JSON_FOR_EACH(element, array) {
        if (last && !(of_terms ? str_compare(last->text, element->text) < 0
                               : last->type == JSON_INT && element->type == JSON_INT &&
                                     last->integer <= element->integer))
            return false;
        last = element;
    }
    return true;
}

static bool is_kept(const Field *field, const Json *value)
{
    if (!is_list(field, value))
        return value_is_kept(field, value);
    JSON_FOR_EACH(element, value)
        if (!value_is_kept(field, element))
            return false;
    return value->len && (field->schema.column != COLUMN_ORDINAL || has_no_repeats(value));
}

typedef struct Split {
    const Mapping *mapping;
    Arena *arena;
    SourceEntries entries;
    size_t capacity;
    size_t path_bytes_left; /* Long names repeat in paths, which must not outgrow the source. */
} Split;

static Str join(Split *split, Str parent, Str name)
{
    size_t len = parent.len + 1 + name.len;
    split->entries.cut_short |= len > split->path_bytes_left;
    if (parent.len == 0 || split->entries.cut_short)
        return name;
    split->path_bytes_left -= len;
    char *path = memcpy(arena_alloc_raw(split->arena, len), parent.ptr, parent.len);
    path[parent.len] = '.';
    memcpy(path + parent.len + 1, name.ptr, name.len);
    return (Str){path, len};
}

/* `object` is NULL for one that only stands for dotted names, under `subobjects: false`. */
static void split_members(Split *split, const MappingNode *object, Str path, const Json *members)
{
    JSON_FOR_EACH(member, members) {
        const MappingNode *node = object ? object_slot(object, member->key)->node : NULL;
        Str own = node ? node->path : join(split, path, member->key);
        node = node ? node : str_map_get(&split->mapping->nodes, own);
        const Field *field = node                               ? node->field
                             : str_equals(own, DOC_COUNT_FIELD) ? &split->mapping->doc_count
                                                                : NULL;
        if (split->entries.cut_short || split->entries.len == split->capacity) {
            split->entries.cut_short = true;
            return;
        }
        if (member->type == JSON_OBJECT && member->len && !field &&
            (node ? !node->disabled : !object || object->flat)) {
            split_members(split, node, own, member);
            continue;
        }
        SourceEntry *entry = &split->entries.items[split->entries.len++];
        *entry = (SourceEntry){.path = own, .value = member, .field = field};
        entry->shuffled =
            field && field->dimension && member->type == JSON_ARRAY && !ascends(field, member);
        entry->in_columns = field && field->rebuilt && !entry->shuffled && is_kept(field, member);
        if (entry->in_columns)
            entry->value_count = is_list(field, member) ? member->len : 1;
    }
}

SourceEntries source_entries(const Mapping *mapping, const Json *root, Arena *arena)
{
    Split split = {mapping, arena, .capacity = MIN(root->span, (uint32_t)ENTRIES_MAX),
                   .path_bytes_left = 16 * root->text.len + FIELD_PATH_MAX};
    split.entries.items = arena_alloc_raw(arena, split.capacity * sizeof(SourceEntry));
    split_members(&split, &mapping->root, STR_NONE, root);
    return split.entries;
}

/* Whether the columns hold the entries and nothing else. */
static bool is_all_in_columns(const Mapping *mapping, const SourceEntries *entries,
                              const Document *document)
{
    size_t count = 0;
    VEC_FOR_EACH(entry, entries) {
        if (!entry->in_columns)
            return false;
        count += entry->field->is_constant ? 0 : entry->value_count;
    }
    for (size_t i = 0; i < document->field_count; i++) {
        const Field *field = field_of_values(&document->fields[i]);
        if (field == &mapping->ignored)
            return false;
        count -= field->rebuilt && !field->is_constant ? document->fields[i].len : 0;
    }
    return count == 0;
}

static SourceEntry *first_from(const SourceEntries *entries, Str path)
{
    size_t at = str_lower_bound(entries->items, entries->len, sizeof(SourceEntry), path);
    return at < entries->len ? &entries->items[at] : NULL;
}

static SourceEntry *find_in_columns(const SourceEntries *entries, Str path)
{
    SourceEntry *entry = first_from(entries, path);
    return entry && entry->in_columns && str_equals(entry->path, path) ? entry : NULL;
}

/* Dotted names can reach one place twice, or lead into a value that is kept as it is. */
static bool paths_collide(const SourceEntries *entries, Arena *arena)
{
    VEC_FOR_EACH(entry, entries) {
        const SourceEntry *next = entry + 1;
        if (next == entries->items + entries->len || !str_starts_with(next->path, entry->path))
            continue;
        if (next->path.len == entry->path.len)
            return true;
        Str inside = arena_format(arena, "%.*s.", STR_ARG(entry->path));
        if (!entry->in_columns && (next = first_from(entries, inside)) &&
            str_starts_with(next->path, inside))
            return true;
    }
    return false;
}

typedef VEC(Str) Paths;

/* Lists the columns whose values are not those of an entry. False if one has values of both kinds,
 * or lacks some. */
static bool list_strays(const Mapping *mapping, SourceEntries *entries, const Document *document,
                        Arena *arena, Paths *strays)
{
    for (size_t i = 0; i < document->field_count; i++) {
        const FieldValues *values = &document->fields[i];
        const Field *field = field_of_values(values);
        SourceEntry *entry = field->rebuilt ? find_in_columns(entries, field->path) : NULL;
        if (entry)
            entry->value_count -= values->len;
        else if (field->rebuilt)
            vec_push(arena, strays, field->path);
        for (size_t at = 0; field == &mapping->ignored && at < values->len; at++)
            if (find_in_columns(entries, (Str){values->items[at].term, values->items[at].term_len}))
                return false;
    }
    VEC_FOR_EACH(entry, entries)
        if (entry->value_count)
            return false;
    if (strays->len)
        qsort(strays->items, strays->len, sizeof(Str), str_compare_indirect);
    return true;
}

static Str print_residue(const SourceEntries *entries, const Paths *strays, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_array(&out);
    json_begin_array(&out);
    VEC_FOR_EACH(path, strays)
        if (path == strays->items || !str_equals(path[-1], *path))
            json_string(&out, *path);
    json_end_array(&out);
    VEC_FOR_EACH(entry, entries) {
        if (!entry->in_columns) {
            json_string(&out, entry->path);
            json_value(&out, entry->value);
        }
    }
    json_end_array(&out);
    return buf_move_to_arena(&out.buf, arena);
}

Str source_residue(const Mapping *mapping, SourceEntries *entries, const Document *document,
                   Arena *arena)
{
    if (mapping->series.stores_source || entries->cut_short)
        return document->source;
    if (LIKELY(is_all_in_columns(mapping, entries, document)))
        return STR_NONE;
    Paths strays = {0};
    qsort(entries->items, entries->len, sizeof(SourceEntry), str_compare_indirect);
    return !paths_collide(entries, arena) && list_strays(mapping, entries, document, arena, &strays)
               ? print_residue(entries, &strays, arena)
               : document->source;
}
