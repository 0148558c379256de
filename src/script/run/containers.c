#include "script/run/containers.h"
#include "base/hash.h"
#include "codec/key.h"
#include "script/run/arithmetic.h"
#include <math.h>
#include <stdlib.h>

enum { SCANNED_MAX = 8 };

static bool equal_within(ScriptRun *run, ScriptValue a, ScriptValue b, unsigned depth);

static bool maps_equal(ScriptRun *run, ScriptValue a, ScriptValue b, unsigned depth)
{
    uint32_t cursor = 0;
    for (const MapEntry *entry; a.map->len == b.map->len && (entry = map_next(a.map, &cursor));) {
        const MapEntry *other = map_find(run, b.map, entry->key);
        bool keys_only = a.type == SCRIPT_SET && a.detail == VIEW_KEYS;
        if (!other || !(keys_only || equal_within(run, entry->value, other->value, depth + 1)))
            return false;
    }
    return a.map->len == b.map->len && a.detail == b.detail;
}

static bool lists_equal(ScriptRun *run, ScriptValue a, ScriptValue b, unsigned depth)
{
    if (collection_size(run, a) != collection_size(run, b))
        return false;
    uint32_t cursor = 0;
    ScriptValue other;
    COLLECTION_FOR_EACH(item, run, a)
    if (!collection_next(run, b, &cursor, &other) ||
        !equal_within(run, item.value, other, depth + 1))
        return false;
    return true;
}

/* Orders -0.0 before 0.0, and NaN last. */
static int64_t real_key(double value)
{
    return isnan(value) ? INT64_MAX : key_from_double(value);
}

/* Keys are compared by way of map_find, so the stack is watched as well as the depth. */
static bool may_descend(ScriptRun *run, unsigned depth)
{
    if (depth > VALUE_MAX_DEPTH ||
        run->stack_base - (const char *)__builtin_frame_address(0) > 2L * STACK_MAX_BYTES)
        run_halt(run, "values nested more than [%d] levels deep cannot be compared",
                 VALUE_MAX_DEPTH);
    return run_spend(run, 1).type != THROWN;
}

static bool equal_within(ScriptRun *run, ScriptValue a, ScriptValue b, unsigned depth)
{
    run->steps++;
    if (TYPE_BIT(a.type) & ON_LISTS && TYPE_BIT(b.type) & ON_LISTS)
        return a.object == b.object || (may_descend(run, depth) && lists_equal(run, a, b, depth));
    if (a.type != b.type)
        return false;
    switch (a.type) {
    case SCRIPT_STRING:
        return a.len == b.len && run_spend(run, a.len / BYTES_PER_STEP).type != THROWN &&
               str_equals(script_str(a), script_str(b));
    case SCRIPT_FLOAT:
    case SCRIPT_DOUBLE:
        return real_key(a.real) == real_key(b.real);
    case SCRIPT_SET:
    case SCRIPT_MAP:
        return (a.map == b.map && a.detail == b.detail) ||
               (may_descend(run, depth) && maps_equal(run, a, b, depth));
    case SCRIPT_ENTRY: {
        const BoundEntry *x = a.object, *y = b.object;
        return may_descend(run, depth) && equal_within(run, x->key, y->key, depth + 1) &&
               equal_within(run, x->value, y->value, depth + 1);
    }
    case SCRIPT_GEO_POINT: {
        const ScriptPoint *x = a.object, *y = b.object;
        return x->lat == y->lat && x->lon == y->lon;
    }
    default:
        return a.integer == b.integer && a.len == b.len && a.zone == b.zone && a.detail == b.detail;
    }
}

bool values_equal(ScriptRun *run, ScriptValue a, ScriptValue b)
{
    return equal_within(run, a, b, 0);
}

/* Of two comparable values, or of entries that begin with them. */
static int order_of(const void *left, const void *right)
{
    const ScriptValue *a = left, *b = right;
    if (a->type != b->type && !type_promote(a->type, b->type))
        return COMPARE(a->type, b->type);
    if (a->type == SCRIPT_STRING) {
        for (uint32_t i = 0; i < MIN(a->len, b->len); i++)
            if (a->text[i] != b->text[i])
                return (uint8_t)a->text[i] - (uint8_t)b->text[i];
        return (int)a->len - (int)b->len;
    }
    if (type_promote(a->type, b->type) >= SCRIPT_FLOAT)
        return COMPARE(real_key(script_real(*a)), real_key(script_real(*b)));
    return a->integer != b->integer ? COMPARE(a->integer, b->integer) : COMPARE(a->len, b->len);
}

ScriptValue values_compare(ScriptRun *run, ScriptValue a, ScriptValue b)
{
    uint64_t comparable = ON(BOOLEAN) | ON(STRING) | ON_TEMPORALS | ON(DURATION) | ON(ENUM);
    if (!type_promote(a.type, b.type) && (a.type != b.type || !(comparable & TYPE_BIT(a.type))))
        return run_throw(run, a.type && b.type ? "ClassCast" : "NullPointer",
                         "cannot compare [%s] with [%s]", type_name(a.type), type_name(b.type));
    TRY(run_spend(run, 1 + (a.type == SCRIPT_STRING ? MIN(a.len, b.len) / 4 : 0)));
    return script_int(order_of(&a, &b));
}

static bool makes_lasting(const ScriptRun *run)
{
    return run->building_params || run->host.owns_new;
}

ScriptValue list_new(ScriptRun *run, size_t capacity)
{
    ScriptList *list = run_alloc(run, sizeof *list + capacity * sizeof(ScriptValue));
    *list = (ScriptList){(ScriptValue *)(list + 1), 0, (uint32_t)capacity, makes_lasting(run)};
    return object_value(SCRIPT_LIST, list);
}

void list_insert(ScriptRun *run, ScriptList *list, uint32_t index, ScriptValue value)
{
    list_touch(run, list);
    if (list->len == list->capacity) {
        list->capacity = MAX(list->capacity * 2, 8);
        list->items = memcpy(run_alloc(run, list->capacity * sizeof value), list->items,
                             list->len * sizeof value);
    }
    if (index < list->len)
        memmove(list->items + index + 1, list->items + index, (list->len - index) * sizeof value);
    run->steps += (list->len++ - index) / 4;
    list->items[index] = value;
}

ScriptValue list_remove(ScriptRun *run, ScriptList *list, uint32_t index)
{
    ScriptValue removed = list->items[index];
    list_touch(run, list);
    list->len--;
    if (index == 0) { /* A queue's head goes at no cost. */
        list->items++;
        list->capacity--;
        return removed;
    }
    memmove(list->items + index, list->items + index + 1, (list->len - index) * sizeof removed);
    run->steps += (list->len - index) / 4;
    return removed;
}

/* Looks one level into a container, which keeps it finite. */
static uint64_t hash_of(ScriptRun *run, ScriptValue value, bool descend)
{
    uint64_t hash = hash_table_seed();
    if (value.type == SCRIPT_STRING) {
        if (run)
            run->steps += value.len / BYTES_PER_STEP;
        return hash_bytes(value.text, value.len, hash);
    }
    if (value.type == SCRIPT_FLOAT || value.type == SCRIPT_DOUBLE)
        return hash_mix((uint64_t)real_key(value.real) ^ hash);
    if (descend && TYPE_BIT(value.type) & ON_LISTS) {
        COLLECTION_FOR_EACH(item, run, value)
        hash = hash_mix(hash + hash_of(run, item.value, false));
    } else if (descend && (value.type == SCRIPT_MAP || value.type == SCRIPT_SET)) {
        uint32_t cursor = 0;
        run->steps += value.map->used;
        for (const MapEntry *entry; (entry = map_next(value.map, &cursor));)
            hash +=
                hash_mix(hash_of(run, entry->key, false) +
                         (value.type == SCRIPT_MAP ? hash_of(run, entry->value, false) * 31 : 0));
    } else if (!(TYPE_BIT(value.type) & (ON_COLLECTIONS | ON(MAP) | ON(ENTRY) | ON(GEO_POINT)))) {
        return hash_mix((uint64_t)value.integer ^ hash);
    }
    return hash;
}

ScriptValue script_new_map(ScriptRun *run)
{
    return run_object(run, SCRIPT_MAP, ScriptMap, .lasting = makes_lasting(run));
}

static inline bool has_key(ScriptRun *run, const MapEntry *entry, ScriptValue key)
{
    if (key.type != SCRIPT_STRING)
        return values_equal(run, entry->key, key);
    if (entry->key.len != key.len || entry->key.type != key.type)
        return false;
    if (key.len == 0 || entry->key.text[0] != key.text[0])
        return key.len == 0;
    return key.len < BYTES_PER_STEP ? str_equals(script_str(entry->key), script_str(key))
                                    : values_equal(run, entry->key, key);
}

MapEntry *map_find(ScriptRun *run, const ScriptMap *map, ScriptValue key)
{
    if (!map->slots) {
        for (uint32_t i = 0; i < map->used; i++)
            if (has_key(run, &map->entries[i], key))
                return &map->entries[i];
        return NULL;
    }
    uint32_t mask = map->capacity * 2 - 1;
    for (uint32_t at = hash_of(run, key, true) & mask; map->slots[at]; at = (at + 1) & mask) {
        run->steps++;
        if (has_key(run, &map->entries[map->slots[at] - 1], key))
            return &map->entries[map->slots[at] - 1];
    }
    return NULL;
}

/* `run` may be NULL for a sorted map, whose keys hold nothing. */
static void index_entry(ScriptRun *run, ScriptMap *map, uint32_t index)
{
    uint32_t mask = map->capacity * 2 - 1;
    uint32_t at = hash_of(run, map->entries[index].key, run != NULL) & mask;
    while (map->slots[at])
        at = (at + 1) & mask;
    map->slots[at] = index + 1;
}

static void reindex(ScriptRun *run, ScriptMap *map)
{
    map->first = 0;
    if (!map->slots)
        return;
    memset(map->slots, 0, sizeof *map->slots * map->capacity * 2);
    for (uint32_t i = 0; i < map->used; i++)
        if (run ? run_spend(run, 1).type != THROWN : true)
            index_entry(run, map, i);
}

static void make_room(ScriptRun *run, ScriptMap *map)
{
    const MapEntry *old = map->entries;
    if (map->len * 2 >= map->capacity) {
        map->capacity = MAX(map->capacity * 2, 4);
        map->entries = run_alloc(run, map->capacity * sizeof *old);
        if (map->capacity > SCANNED_MAX)
            map->slots = run_alloc(run, sizeof *map->slots * map->capacity * 2);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < map->used; i++)
        if (old[i].key.type != THROWN)
            map->entries[kept++] = old[i];
    map->used = kept;
    reindex(run, map);
}

static void map_touch(ScriptRun *run, ScriptMap *map)
{
    run->params_stale |= map->lasting && !makes_lasting(run);
    if (UNLIKELY(run->host.protects) && map->lasting)
        map_save(run, map);
}

ScriptValue map_put(ScriptRun *run, ScriptMap *map, ScriptValue key, ScriptValue value)
{
    map_touch(run, map);
    MapEntry *entry = map_find(run, map, key);
    if (entry) {
        ScriptValue old = entry->value;
        entry->value = value;
        return old;
    }
    if (map->sorted) {
        TRY(values_compare(run, key, map->len ? map->entries[map->first].key : key));
        /* The next walk pays for sorting. */
        run->steps += map->needs_sorting ? 0 : 8ULL * map->used;
        map->needs_sorting = true;
    }
    if (map->used == map->capacity)
        make_room(run, map);
    map->entries[map->used] = (MapEntry){key, value};
    if (map->slots)
        index_entry(run, map, map->used);
    map->used++;
    map->len++;
    return script_null();
}

void map_remove(ScriptRun *run, ScriptMap *map, MapEntry *entry)
{
    map_touch(run, map);
    entry->key = SIGNAL(THROWN);
    map->len--;
    while (map->first < map->used && map->entries[map->first].key.type == THROWN)
        map->first++;
}

MapEntry *map_next(ScriptMap *map, uint32_t *cursor)
{
    if (map->needs_sorting && *cursor == 0) {
        qsort(map->entries, map->used, sizeof *map->entries, order_of);
        map->used = map->len;
        map->needs_sorting = false;
        reindex(NULL, map);
    }
    for (*cursor = MAX(*cursor, map->first); *cursor < map->used;) {
        MapEntry *entry = &map->entries[(*cursor)++];
        if (entry->key.type != THROWN)
            return entry;
    }
    return NULL;
}

ScriptValue script_map_get(ScriptRun *run, ScriptValue map, Str key)
{
    const MapEntry *entry = map_find(run, map.map, script_string(key));
    return entry ? entry->value : script_null();
}

void script_map_put(ScriptRun *run, ScriptValue map, Str key, ScriptValue value)
{
    map_put(run, map.map, script_string(key), value);
}

bool script_map_next(ScriptValue map, uint32_t *cursor, ScriptValue *key, ScriptValue *value)
{
    const MapEntry *entry = map_next(map.map, cursor);
    if (entry) {
        *key = entry->key;
        *value = entry->value;
    }
    return entry != NULL;
}

static bool is_field(ScriptValue value)
{
    return value.type == SCRIPT_DOC_VALUES || value.type == SCRIPT_DOC_FIELD;
}

uint32_t collection_size(ScriptRun *run, ScriptValue collection)
{
    if (is_field(collection))
        return run->docs->count(run->docs, collection.object);
    return collection.type == SCRIPT_SET ? collection.map->len : collection.list->len;
}

bool collection_next(ScriptRun *run, ScriptValue collection, uint32_t *cursor, ScriptValue *item)
{
    run->steps++;
    if (collection.type == SCRIPT_SET) {
        uint32_t start = MAX(*cursor, collection.map->first);
        const MapEntry *entry = map_next(collection.map, cursor);
        run->steps += *cursor > start ? *cursor - start : 0;
        if (entry && collection.detail == VIEW_ENTRIES)
            *item =
                run_object(run, SCRIPT_ENTRY, BoundEntry, entry->key, entry->value, collection.map);
        else if (entry)
            *item = collection.detail == VIEW_KEYS ? entry->key : entry->value;
        return entry != NULL;
    }
    if (*cursor >= collection_size(run, collection))
        return false;
    if (!is_field(collection)) {
        *item = collection.list->items[(*cursor)++];
        return true;
    }
    ScriptField *field = collection.object;
    *item = run->docs->value(run->docs, field, (*cursor)++);
    if (collection.type == SCRIPT_DOC_FIELD && field->exact_type != field->type)
        *item = number_cast(*item, field->exact_type);
    return true;
}

ScriptValue collection_copy(ScriptRun *run, ScriptValue collection)
{
    ScriptValue copy = list_new(run, collection_size(run, collection));
    COLLECTION_FOR_EACH(item, run, collection)
    list_add(run, copy.list, item.value);
    return copy;
}

void collection_remove(ScriptRun *run, ScriptValue collection, uint32_t *cursor)
{
    if (collection.type == SCRIPT_LIST && *cursor <= collection.list->len)
        list_remove(run, collection.list, --*cursor);
    else if (collection.type == SCRIPT_SET && *cursor <= collection.map->used &&
             collection.map->entries[*cursor - 1].key.type != THROWN)
        map_remove(run, collection.map, &collection.map->entries[*cursor - 1]);
}

bool script_elements(ScriptRun *run, ScriptValue value, const ScriptList **list, Error *err)
{
    if (TYPE_BIT(value.type) & ON_ITERABLES) {
        *list = collection_copy(run, value).list;
    } else {
        ScriptList *single = list_new(run, 1).list;
        list_add(run, single, value);
        *list = single;
    }
    return run_spend(run, 0).type != THROWN || run_report(run, err);
}

ScriptValue script_new_list(ScriptRun *run, const ScriptValue *items, size_t count)
{
    ScriptValue list = list_new(run, count);
    for (size_t i = 0; i < count; i++)
        list_add(run, list.list, items[i]);
    return list;
}
