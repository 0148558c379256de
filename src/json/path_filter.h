/* The patterns of `filter_path`, matched one key at a time. All patterns advance together as a set
 * of positions, so a key costs at most one comparison for each part of each pattern. */
#pragma once
#include "base/arena.h"

typedef struct PathFilter PathFilter;

typedef enum PathFate {
    PATH_DROPPED,   /* The value and all below it. */
    PATH_UNDECIDED, /* Shown only as the way to something below it. */
    PATH_SHOWN,     /* Though something below it may be dropped. */
} PathFate;

PathFilter *path_filter_create(Arena *arena, StrList patterns);
PathFate path_filter_root(const PathFilter *filter);
/* The fate of the member `key` of an object whose own fate is `parent`. `depth` counts the keys on
 * the way to that object, and the last call at the depth above must have been for it. */
PathFate path_filter_step(PathFilter *filter, size_t depth, PathFate parent, Str key);
