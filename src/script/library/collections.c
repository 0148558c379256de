/* Lists, sets, arrays and iterators. */
#include "script/library/library.h"
#include "script/run/access.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"
#include "script/run/evaluate.h"

/* The receiver, or a static method's first argument. */
static ScriptValue subject(const Call *call)
{
    return call->owner ? call->args[0] : call->self;
}

static ScriptValue copy(const Call *call)
{
    return collection_copy(call->run, subject(call));
}

/* The argument is a collection or a capacity. */
static ScriptValue new_list(const Call *call)
{
    if (call->count == 0 || call->args[0].type == SCRIPT_INT)
        return list_new(call->run, 0);
    return TYPE_BIT(call->args[0].type) & ON_ITERABLES
               ? copy(call)
               : throw_cannot_cast(call->run, call->args[0], "Collection");
}

static ScriptValue list_of(const Call *call)
{
    return copy(&(Call){
        .run = call->run,
        .self = object_value(SCRIPT_LIST, &(ScriptList){.items = call->args, .len = call->count})});
}

static ScriptValue to_array(const Call *call)
{
    return object_value(SCRIPT_ARRAY, copy(call).list);
}

static ScriptValue add_to(ScriptRun *run, ScriptValue collection, ScriptValue item)
{
    if (collection.type == SCRIPT_LIST) {
        list_add(run, collection.list, item);
        return script_boolean(true);
    }
    if (collection.detail != VIEW_KEYS)
        return run_throw(run, "UnsupportedOperation", "cannot add to a view of a map");
    if (map_find(run, collection.map, item))
        return script_boolean(false);
    TRY(map_put(run, collection.map, item, script_null()));
    return script_boolean(true);
}

static ScriptValue add_each(ScriptRun *run, ScriptValue collection, ScriptValue items)
{
    bool changed = false;
    const ScriptList *added = collection_copy(run, items).list;
    VEC_FOR_EACH(item, added) {
        changed |= TRY(add_to(run, collection, *item)).integer;
        TRY(run_spend(run, 1));
    }
    return script_boolean(changed);
}

ScriptValue set_of(ScriptRun *run, ScriptValue collection)
{
    ScriptValue set = map_view(script_new_map(run).map, VIEW_KEYS);
    TRY(add_each(run, set, collection));
    return set;
}

static ScriptValue new_set(const Call *call)
{
    ScriptValue set = map_view(script_new_map(call->run).map, VIEW_KEYS);
    set.map->sorted = call->variant;
    TRY(add_each(call->run, set, TRY(new_list(call))));
    return set;
}

static ScriptValue size(const Call *call)
{
    return script_int((int32_t)collection_size(call->run, call->self));
}

static ScriptValue is_empty(const Call *call)
{
    return script_boolean(collection_size(call->run, call->self) == 0);
}

/* The cursor just past the first equal item, or 0. */
static uint32_t find_item(ScriptRun *run, ScriptValue collection, ScriptValue wanted)
{
    if (collection.type == SCRIPT_SET && collection.detail == VIEW_KEYS) {
        const MapEntry *entry = map_find(run, collection.map, wanted);
        return entry ? (uint32_t)(entry - collection.map->entries) + 1 : 0;
    }
    COLLECTION_FOR_EACH(item, run, collection)
    if (values_equal(run, item.value, wanted))
        return item.cursor;
    return 0;
}

static ScriptValue contains(const Call *call)
{
    return script_boolean(find_item(call->run, call->self, call->args[0]));
}

static ScriptValue contains_all(const Call *call)
{
    COLLECTION_FOR_EACH(item, call->run, call->args[0])
    {
        TRY(run_spend(call->run, 1));
        if (!find_item(call->run, call->self, item.value))
            return script_boolean(false);
    }
    return script_boolean(true);
}

static ScriptValue index_of(const Call *call)
{
    return script_int((int32_t)find_item(call->run, call->self, call->args[0]) - 1);
}

static ScriptValue last_index_of(const Call *call)
{
    int32_t last = -1;
    COLLECTION_FOR_EACH(item, call->run, call->self)
    if (values_equal(call->run, item.value, call->args[0]))
        last = (int32_t)item.cursor - 1;
    return script_int(last);
}

static ScriptValue frequency(const Call *call)
{
    int32_t count = 0;
    COLLECTION_FOR_EACH(item, call->run, call->args[0])
    count += values_equal(call->run, item.value, call->args[1]);
    return script_int(count);
}

static ScriptValue get(const Call *call)
{
    return call->self.list
        ->items[TRY(index_check(call->run, call->args[0].integer, call->self.list->len)).integer];
}

static ScriptValue set(const Call *call)
{
    ScriptValue old = TRY(get(call));
    TRY(element_write(call->run, call->self, call->args[0], call->args[1]));
    return old;
}

static ScriptValue add(const Call *call)
{
    return add_to(call->run, call->self, call->args[0]);
}

static ScriptValue insert(const Call *call)
{
    ScriptList *list = call->self.list;
    int64_t index =
        call->count > 1
            ? TRY(index_check(call->run, call->args[0].integer, list->len + 1ULL)).integer
            : 0;
    list_insert(call->run, list, (uint32_t)index, call->args[call->count - 1]);
    return script_null();
}

static ScriptValue add_all(const Call *call)
{
    return add_each(call->run, call->self, call->args[0]);
}

static ScriptValue remove_at(const Call *call)
{
    TRY(get(call));
    return list_remove(call->run, call->self.list, (uint32_t)call->args[0].integer);
}

static ScriptValue remove_item(const Call *call)
{
    uint32_t cursor = find_item(call->run, call->self, call->args[0]);
    bool found = cursor > 0;
    if (found)
        collection_remove(call->run, call->self, &cursor);
    return script_boolean(found);
}

enum { END_LAST = 1, END_REMOVES = 2, END_MAY_BE_EMPTY = 4 };

static ScriptValue take_end(const Call *call)
{
    ScriptList *list = call->self.type == SCRIPT_LIST ? call->self.list : copy(call).list;
    if (list->len == 0)
        return call->variant & END_MAY_BE_EMPTY
                   ? script_null()
                   : run_throw(call->run, "NoSuchElement", "the collection is empty");
    uint32_t index = call->variant & END_LAST ? list->len - 1 : 0;
    return call->variant & END_REMOVES ? list_remove(call->run, list, index) : list->items[index];
}

enum { REMOVE_LISTED, REMOVE_UNLISTED, REMOVE_MATCHING, REMOVE_ALL };

static ScriptValue is_doomed(const Call *call, ScriptValue item)
{
    ScriptRun *run = call->run;
    TRY(run_spend(run, 1));
    if (call->variant == REMOVE_MATCHING)
        return value_test(run, call_with(run, call->args[0], item));
    return script_boolean(call->variant == REMOVE_ALL || !find_item(run, call->args[0], item) ==
                                                             (call->variant == REMOVE_UNLISTED));
}

static ScriptValue remove_some(const Call *call)
{
    ScriptRun *run = call->run;
    ScriptValue self = call->self;
    uint32_t before = collection_size(run, self);
    ScriptList *kept = self.type == SCRIPT_LIST ? list_new(run, before).list : NULL;
    COLLECTION_FOR_EACH(item, run, self)
    {
        bool doomed = TRY(is_doomed(call, item.value)).integer;
        if (kept && !doomed)
            list_add(run, kept, item.value);
        else if (!kept && doomed)
            collection_remove(run, self, &item.cursor);
    }
    if (kept) {
        list_touch(run, self.list);
        *self.list = *kept;
    }
    return script_boolean(collection_size(run, self) != before);
}

static ScriptValue sub_list(const Call *call)
{
    ScriptList whole = *(call->self.type == SCRIPT_LIST ? call->self : copy(call)).list;
    int64_t end = TRY(index_check(call->run, call->args[1].integer, whole.len + 1ULL)).integer;
    int64_t start = TRY(index_check(call->run, call->args[0].integer, (size_t)end + 1)).integer;
    whole.items += start;
    whole.len = (uint32_t)(end - start);
    return collection_copy(call->run, object_value(SCRIPT_LIST, &whole));
}

static ScriptValue merge_sort(ScriptRun *run, ScriptValue *items, ScriptValue *spare, size_t len,
                              ScriptValue comparator)
{
    if (len < 2)
        return script_null();
    size_t half = len / 2, left = 0, right = half, out = 0;
    TRY(merge_sort(run, items, spare, half, comparator));
    TRY(merge_sort(run, items + half, spare, len - half, comparator));
    memcpy(spare, items, half * sizeof *items);
    while (left < half) {
        bool swap =
            right < len && TRY(compare_by(run, comparator, spare[left], items[right])).integer > 0;
        items[out++] = swap ? items[right++] : spare[left++];
    }
    return script_null();
}

/* It sorts a copy, since the comparator may throw or change the list. */
ScriptValue list_sort(ScriptRun *run, ScriptList *list, ScriptValue comparator)
{
    ScriptList *sorted = collection_copy(run, object_value(SCRIPT_LIST, list)).list;
    TRY(merge_sort(run, sorted->items, list_new(run, sorted->len / 2).list->items, sorted->len,
                   comparator));
    list_touch(run, list);
    *list = *sorted;
    return script_null();
}

static ScriptValue writable_list(const Call *call)
{
    ScriptValue list = subject(call);
    return list.type == SCRIPT_LIST || list.type == SCRIPT_ARRAY
               ? list
               : throw_cannot_cast(call->run, list, "ArrayList");
}

static ScriptValue sort(const Call *call)
{
    bool has_comparator = call->count > (call->owner != NULL);
    return list_sort(call->run, TRY(writable_list(call)).list,
                     has_comparator ? call->args[call->count - 1] : script_null());
}

static ScriptValue reverse(const Call *call)
{
    ScriptList *list = TRY(writable_list(call)).list;
    list_touch(call->run, list);
    for (uint32_t i = 0; i < list->len / 2; i++) {
        ScriptValue first = list->items[i];
        list->items[i] = list->items[list->len - 1 - i];
        list->items[list->len - 1 - i] = first;
    }
    return run_spend(call->run, list->len);
}

static ScriptValue replace_each(const Call *call)
{
    COLLECTION_FOR_EACH(item, call->run, call->self)
    TRY(element_write(call->run, call->self, script_int((int32_t)item.cursor - 1),
                      TRY(call_with(call->run, call->args[0], item.value))));
    return script_null();
}

typedef struct Iterator {
    ScriptValue collection;
    uint32_t cursor;
    bool may_remove;
} Iterator;

static ScriptValue new_iterator(const Call *call)
{
    return run_object(call->run, SCRIPT_ITERATOR, Iterator, .collection = call->self);
}

static ScriptValue has_next(const Call *call)
{
    Iterator ahead = *(const Iterator *)call->self.object;
    ScriptValue item;
    return script_boolean(collection_next(call->run, ahead.collection, &ahead.cursor, &item));
}

static ScriptValue next(const Call *call)
{
    Iterator *iterator = call->self.object;
    ScriptValue item;
    iterator->may_remove =
        collection_next(call->run, iterator->collection, &iterator->cursor, &item);
    return iterator->may_remove ? item
                                : run_throw(call->run, "NoSuchElement", "the iterator has ended");
}

static ScriptValue remove_last_seen(const Call *call)
{
    Iterator *iterator = call->self.object;
    if (!iterator->may_remove || !(TYPE_BIT(iterator->collection.type) & (ON(LIST) | ON(SET))))
        return run_throw(call->run, "IllegalState", "the iterator has nothing that it can remove");
    iterator->may_remove = false;
    collection_remove(call->run, iterator->collection, &iterator->cursor);
    return script_null();
}

#define LISTS "ArrayList LinkedList ArrayDeque"
#define ON_WRITABLE (ON(LIST) | ON(SET))

const Method collection_methods[] = {
    STATIC(LISTS, "new", "", new_list),
    STATIC(LISTS, "new", "o", new_list),
    STATIC("HashSet LinkedHashSet", "new", "", new_set),
    STATIC("HashSet LinkedHashSet", "new", "o", new_set),
    STATIC("TreeSet", "new", "", new_set, true),
    STATIC("TreeSet", "new", "c", new_set, true),
    STATIC("Collections", "emptyList", "", list_of),
    STATIC("Collections", "singletonList", "o", list_of),
    STATIC("Collections", "emptySet", "", new_set),
    STATIC("Arrays", "asList", "c", copy),
    METHOD("asList clone", ON_ITERABLES, "", copy),
    METHOD("toArray", ON_ITERABLES | ON(STREAM), "", to_array),
    METHOD("toArray", ON_ITERABLES, "o", to_array),
    METHOD("size getLength", ON_ITERABLES, "", size, .result = SCRIPT_INT),
    METHOD("isEmpty", ON_ITERABLES, "", is_empty, .result = SCRIPT_BOOLEAN),
    METHOD("contains", ON_COLLECTIONS, "o", contains, .result = SCRIPT_BOOLEAN),
    METHOD("containsAll", ON_COLLECTIONS, "c", contains_all, .result = SCRIPT_BOOLEAN),
    METHOD("indexOf", ON_LISTS, "o", index_of, .result = SCRIPT_INT),
    METHOD("lastIndexOf", ON_LISTS, "o", last_index_of, .result = SCRIPT_INT),
    STATIC("Collections", "frequency", "co", frequency),
    METHOD("get", ON(LIST), "i", get, .result = PURE),
    METHOD("set", ON(LIST), "io", set),
    METHOD("add addLast offer", ON_WRITABLE, "o", add),
    METHOD("add", ON(LIST), "io", insert),
    METHOD("addFirst push", ON(LIST), "o", insert),
    METHOD("addAll", ON_WRITABLE, "c", add_all),
    METHOD("remove", ON(LIST), "i", remove_at),
    METHOD("remove", ON(SET), "o", remove_item),
    METHOD("getFirst first, getLast last", ON_COLLECTIONS, "", take_end),
    METHOD("removeFirst pop, removeLast, peek peekFirst, peekLast, poll pollFirst, pollLast",
           ON(LIST), "", take_end, END_REMOVES),
    METHOD("removeAll, retainAll", ON_WRITABLE, "c", remove_some),
    METHOD("removeIf", ON_WRITABLE, "f", remove_some, REMOVE_MATCHING),
    METHOD("clear", ON_WRITABLE, "", remove_some, REMOVE_ALL),
    METHOD("subList", ON_LISTS, "ii", sub_list),
    METHOD("sort", ON(LIST), "o", sort),
    STATIC("Collections Arrays", "sort", "c", sort),
    STATIC("Collections Arrays", "sort", "co", sort),
    STATIC("Collections", "reverse", "c", reverse),
    METHOD("replaceAll", ON(LIST), "f", replace_each),
    METHOD("iterator", ON_ITERABLES, "", new_iterator),
    METHOD("hasNext", ON(ITERATOR), "", has_next),
    METHOD("next", ON(ITERATOR), "", next),
    METHOD("remove", ON(ITERATOR), "", remove_last_seen),
    {0},
};
