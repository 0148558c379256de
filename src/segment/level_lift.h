/* Finds the parents of some children by arithmetic on bits, at a cost that does not depend on how
 * many they are. It keeps a bit for each child and parent with the segment. */
#pragma once
#include "segment/level.h"

typedef struct LevelLift {
    const WindowBits *last_children, *parents_with_children;
    /* Of the window of parents under way: a bit for each that has children. */
    uint64_t found[2 * WINDOW_WORDS + 1];
    uint32_t found_count;
    bool carry;
} LevelLift;

/* `link` is bound to `lower` and its parent. */
void level_lift_open(LevelLift *lift, LevelLink *link, const Segment *lower, Arena *arena);
/* Takes, in order, each window of the children of one window of parents. `all` are those children,
 * and `some` is among them. */
void level_lift_add(LevelLift *lift, uint32_t window, const WindowBits *all,
                    const WindowBits *some);
/* Then gives their parents. */
void level_lift_take(LevelLift *lift, uint32_t window, WindowBits *parents);
