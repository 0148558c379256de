/* Lists, maps and sets, and the equality and order of values. */
#pragma once
#include "script/run/run.h"

/* What a set shows of its map. */
typedef enum MapView { VIEW_KEYS, VIEW_VALUES, VIEW_ENTRIES } MapView;

typedef struct MapEntry {
    ScriptValue key; /* THROWN once it is removed. */
    ScriptValue value;
} MapEntry;

struct ScriptMap {
    MapEntry *entries;
    uint32_t len, used, capacity;
    uint32_t first;  /* No entry before it is left. */
    uint32_t *slots; /* Twice the capacity, each an entry's index plus one. NULL in a small map. */
    bool lasting;
    bool sorted, needs_sorting;
};

/* A SCRIPT_ENTRY. */
typedef struct BoundEntry {
    ScriptValue key, value;
    ScriptMap *map;
} BoundEntry;

/* Java's equals: an int is no long. Too deep a value halts the run. */
bool values_equal(ScriptRun *run, ScriptValue a, ScriptValue b);
/* Java's compareTo, as an int. */
ScriptValue values_compare(ScriptRun *run, ScriptValue a, ScriptValue b);

ScriptValue list_new(ScriptRun *run, size_t capacity);
/* For script_host_restore. */
void list_save(ScriptRun *run, ScriptList *list);
void map_save(ScriptRun *run, ScriptMap *map);
/* To be called before any change to a list's items. */
static inline void list_touch(ScriptRun *run, ScriptList *list)
{
    run->params_stale |= list->lasting && !run->host.owns_new;
    if (UNLIKELY(run->host.protects) && list->lasting)
        list_save(run, list);
}
void list_insert(ScriptRun *run, ScriptList *list, uint32_t index, ScriptValue value);
static inline void list_add(ScriptRun *run, ScriptList *list, ScriptValue value)
{
    list_insert(run, list, list->len, value);
}
ScriptValue list_remove(ScriptRun *run, ScriptList *list, uint32_t index);

/* NULL when absent. Valid until the next insertion. */
MapEntry *map_find(ScriptRun *run, const ScriptMap *map, ScriptValue key);
/* The value that was there, or null. Only a sorted map throws. */
ScriptValue map_put(ScriptRun *run, ScriptMap *map, ScriptValue key, ScriptValue value);
void map_remove(ScriptRun *run, ScriptMap *map, MapEntry *entry);
/* The next entry, or NULL. `cursor` starts at 0. */
MapEntry *map_next(ScriptMap *map, uint32_t *cursor);

static inline ScriptValue map_view(ScriptMap *map, MapView view)
{
    return (ScriptValue){.type = SCRIPT_SET, .detail = view, .map = map};
}

/* These take a list, array, stream, set, or the values of a document's field. */
uint32_t collection_size(ScriptRun *run, ScriptValue collection);
bool collection_next(ScriptRun *run, ScriptValue collection, uint32_t *cursor, ScriptValue *item);
/* A new list. */
ScriptValue collection_copy(ScriptRun *run, ScriptValue collection);
/* Removes from a list or set what collection_next gave last. */
void collection_remove(ScriptRun *run, ScriptValue collection, uint32_t *cursor);

#define COLLECTION_FOR_EACH(item, run, collection) \
    for (struct {                                  \
             uint32_t cursor;                      \
             ScriptValue value;                    \
         } item = {0};                             \
         collection_next(run, collection, &(item).cursor, &(item).value);)
