/* Finds the values of many fields in one walk of a source, however it spells their paths: as
 * objects, arrays of objects or keys with dots. Its cost does not grow with the fields that a
 * document lacks. */
#pragma once
#include "base/map.h"
#include "base/vec.h"
#include "mapping/mapping.h"

/* Starts zeroed but for its first two members. */
typedef struct SourcePicker {
    Arena *arena;
    const Mapping *mapping;
    StrMap paths;
    StrMap copiers; /* By the path that they copy to. Filled when first needed. */
    bool knows_copiers;
} SourcePicker;

/* `slot` is the caller's number for what it wants at `path`. */
void source_picker_add(SourcePicker *picker, Str path, uint32_t slot);
/* The field's own path, and those of the fields that are copied to it. */
void source_picker_add_field(SourcePicker *picker, const Field *field, uint32_t slot);

typedef struct Picked {
    uint32_t slot;
    const Json *value; /* May be an array. */
} Picked;

typedef VEC(Picked) PickedList;

/* `object` stands at `prefix`, which is empty for a whole document. The result is ordered by slot,
 * and then as the source is. */
PickedList source_pick(const SourcePicker *picker, const Json *object, Str prefix, Arena *scratch);

/* Moves the items of the first slot from `rest` to `run`. False once `rest` is empty. */
bool picked_next_run(PickedList *rest, PickedList *run);

/* `parent.key`, or `key` under an empty parent. */
Str source_path_join(Arena *arena, Str parent, Str key);
