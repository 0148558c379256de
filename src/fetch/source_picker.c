#include "fetch/source_picker.h"
#include <stdlib.h>

typedef struct PathNode {
    VEC(uint32_t) slots;
    bool has_children;
} PathNode;

typedef VEC(Str) PathList;

static PathNode *node_at(SourcePicker *picker, Str path)
{
    StrMapEntry *entry = str_map_entry(picker->arena, &picker->paths, path);
    if (!entry->value)
        entry->value = arena_new(picker->arena, PathNode);
    return entry->value;
}

void source_picker_add(SourcePicker *picker, Str path, uint32_t slot)
{
    PathNode *node = node_at(picker, path);
    if (node->slots.len && node->slots.items[node->slots.len - 1] == slot)
        return;
    vec_push(picker->arena, &node->slots, slot);
    for (size_t end = 1; end < path.len; end++)
        if (path.ptr[end] == '.')
            node_at(picker, str_slice(path, 0, end))->has_children = true;
}

static void find_copiers(SourcePicker *picker)
{
    FieldList fields = mapping_match_fields(picker->mapping, STR("*"), picker->arena);
    VEC_FOR_EACH(field, &fields) {
        VEC_FOR_EACH(target, &(*field)->copy_to) {
            StrMapEntry *entry = str_map_entry(picker->arena, &picker->copiers, *target);
            if (!entry->value)
                entry->value = arena_new(picker->arena, PathList);
            vec_push(picker->arena, (PathList *)entry->value, (*field)->source_path);
        }
    }
    picker->knows_copiers = true;
}

void source_picker_add_field(SourcePicker *picker, const Field *field, uint32_t slot)
{
    if (!picker->knows_copiers)
        find_copiers(picker);
    source_picker_add(picker, field->source_path, slot);
    const PathList *copiers = str_map_get(&picker->copiers, field->source_path);
    for (size_t i = 0; copiers && i < copiers->len; i++)
        source_picker_add(picker, copiers->items[i], slot);
}

Str source_path_join(Arena *arena, Str parent, Str key)
{
    if (parent.len == 0)
        return key;
    char *path = arena_alloc_raw(arena, parent.len + 1 + key.len);
    memcpy(path, parent.ptr, parent.len);
    path[parent.len] = '.';
    memcpy(path + parent.len + 1, key.ptr, key.len);
    return (Str){path, parent.len + 1 + key.len};
}

static void pick_in(const SourcePicker *picker, const Json *container, Str prefix, Arena *scratch,
                    PickedList *picked)
{
    JSON_FOR_EACH(child, container) {
        if (container->type == JSON_ARRAY) {
            pick_in(picker, child, prefix, scratch, picked);
            continue;
        }
        Str path = source_path_join(scratch, prefix, child->key);
        const PathNode *node = str_map_get(&picker->paths, path);
        if (!node)
            continue;
        VEC_FOR_EACH(slot, &node->slots)
            vec_push(scratch, picked, (Picked){*slot, child});
        if (node->has_children)
            pick_in(picker, child, path, scratch, picked);
    }
}

static int compare_picked(const void *left, const void *right)
{
    const Picked *a = left, *b = right;
    return a->slot != b->slot ? COMPARE(a->slot, b->slot) : COMPARE(a->value, b->value);
}

PickedList source_pick(const SourcePicker *picker, const Json *object, Str prefix, Arena *scratch)
{
    PickedList picked = {0};
    pick_in(picker, object, prefix, scratch, &picked);
    if (picked.len > 1)
        qsort(picked.items, picked.len, sizeof(Picked), compare_picked);
    return picked;
}

bool picked_next_run(PickedList *rest, PickedList *run)
{
    if (rest->len == 0)
        return false;
    *run = (PickedList){.items = rest->items};
    while (run->len < rest->len && rest->items[run->len].slot == rest->items[0].slot)
        run->len++;
    rest->items += run->len;
    rest->len -= run->len;
    return true;
}
