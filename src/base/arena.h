/* Memory with one lifetime, charged to a budget. One thread uses an arena at a time.
 *
 * Plain allocations never fail: they overdraw the budget, and the next task_check reports it. An
 * allocation whose size a request can inflate uses arena_try_alloc, which reserves first. */
#pragma once
#include "base/budget.h"
#include <stdarg.h>

typedef struct Arena Arena;

/* `budget` may be NULL. Creating and freeing a small arena costs one malloc. */
Arena *arena_create(Budget *budget);
/* An arena on the same budget that goes with its parent at the latest; it may be freed earlier.
 * Creating and freeing children is safe from any thread, which gives parallel pieces their own. */
Arena *arena_create_child(Arena *parent);
void arena_free(Arena *arena);
/* Drops all allocations and children and runs the clean-ups, keeping a block for reuse. */
void arena_reset(Arena *arena);
/* The bytes it holds, those of its children aside. */
size_t arena_size(const Arena *arena);
Budget *arena_budget(const Arena *arena);
/* Calls `cleanup(subject)` when the arena is reset or freed, latest first and before its children
 * go. */
void arena_defer(Arena *arena, void (*cleanup)(void *), void *subject);

/* The arena's one struct for `key`, an address of the caller's own; zeroed at the first call. */
void *arena_local(Arena *arena, const void *key, size_t size);

/* Zeroed and aligned to 16 bytes. */
void *arena_alloc(Arena *arena, size_t size);
/* Not zeroed. */
void *arena_alloc_raw(Arena *arena, size_t size);
/* Zeroed; NULL when the budget refuses. */
void *arena_try_alloc(Arena *arena, size_t size, const char *label, Error *err);
void *arena_try_alloc_raw(Arena *arena, size_t size, const char *label, Error *err);
/* Keeps the content and zeroes the new part. `block` is NULL or a whole allocation of an arena. A
 * large block is reallocated, so growth leaves no garbage behind. */
void *arena_grow(Arena *arena, void *block, size_t old_size, size_t new_size);
void *arena_try_grow(Arena *arena, void *block, size_t old_size, size_t new_size, const char *label,
                     Error *err);
void *arena_copy(Arena *arena, const void *data, size_t size);
/* Both results are terminated, beyond their length. */
Str arena_copy_str(Arena *arena, Str s);
Str arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
Str arena_format_list(Arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);
/* The trimmed, non-empty pieces of `s`. They point into `s`. */
StrList arena_split(Arena *arena, Str s, char separator);

#define arena_new(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_alloc(arena, sizeof(Type) * (size_t)(count)))
