/* Small allocations are cut from blocks that double in size. A large one is a malloc of its own,
 * so that it can be resized. The budget is charged by the block, never by the allocation. */
#include "base/arena.h"
#include "base/breaker.h"
#include "base/memory.h"
#include <pthread.h>
#include <sanitizer/asan_interface.h>
#include <stdarg.h>
#include <stdio.h>

enum { ALIGNMENT = 16, FIRST_BLOCK = 4096, MAX_BLOCK = 128 << 10, LARGE = 16 << 10 };
/* calloc clears a large block by giving its pages back, and each then costs a fault. */
enum { FRESH_PAGES_MIN = 256 << 10 };

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { RED_ZONE = 16 };
#else
enum { RED_ZONE = 0 };
#endif

/* Beyond any budget, yet safe to add to. */
#define IMPOSSIBLE_SIZE ((size_t)1 << 46)

typedef struct Block {
    _Alignas(ALIGNMENT) struct Block *next;
    struct Block *previous; /* Of large blocks only. */
    Arena *owner;
    size_t size; /* This header included. */
} Block;

typedef struct Cleanup {
    struct Cleanup *next;
    void (*run)(void *);
    void *subject;
} Cleanup;

typedef struct Local {
    struct Local *next;
    const void *key;
    void *value;
} Local;

struct Arena {
    _Alignas(ALIGNMENT) char *cursor;
    char *end;
    Block *blocks; /* Latest first. The first block of all follows this struct instead. */
    Block *large;
    Cleanup *cleanups;
    Local *locals;
    Budget *budget;
    size_t size;
    Arena *parent;
    Arena *previous_sibling, *next_sibling; /* Under the parent's lock. */
    Arena *children;
    pthread_mutex_t children_lock;
};

static size_t padded(size_t size)
{
    return (size + RED_ZONE + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static void use_space(Arena *arena, void *start, void *end)
{
    arena->cursor = start;
    arena->end = end;
    ASAN_POISON_MEMORY_REGION(start, (size_t)(arena->end - arena->cursor));
}

Arena *arena_create(Budget *budget)
{
    Arena *arena = memory_alloc(FIRST_BLOCK);
    *arena =
        (Arena){.budget = budget, .size = FIRST_BLOCK, .children_lock = PTHREAD_MUTEX_INITIALIZER};
    use_space(arena, arena + 1, (char *)arena + FIRST_BLOCK);
    budget_charge(budget, FIRST_BLOCK);
    return arena;
}

Arena *arena_create_child(Arena *parent)
{
    Arena *child = arena_create(parent->budget);
    child->parent = parent;
    pthread_mutex_lock(&parent->children_lock);
    child->next_sibling = parent->children;
    if (parent->children)
        parent->children->previous_sibling = child;
    parent->children = child;
    pthread_mutex_unlock(&parent->children_lock);
    return child;
}

static void leave_parent(Arena *arena)
{
    Arena *parent = arena->parent;
    pthread_mutex_lock(&parent->children_lock);
    if (arena->previous_sibling)
        arena->previous_sibling->next_sibling = arena->next_sibling;
    else
        parent->children = arena->next_sibling;
    if (arena->next_sibling)
        arena->next_sibling->previous_sibling = arena->previous_sibling;
    pthread_mutex_unlock(&parent->children_lock);
}

static void free_blocks(Block *block)
{
    while (block) {
        Block *next = block->next;
        free(block);
        block = next;
    }
}

/* Clean-ups run first, because one of them may free a child. */
static void release_dependents(Arena *arena)
{
    while (arena->cleanups) {
        Cleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->next;
        cleanup->run(cleanup->subject);
    }
    while (arena->children) {
        Arena *child = arena->children;
        arena->children = child->next_sibling;
        if (arena->children)
            arena->children->previous_sibling = NULL;
        child->parent = NULL;
        arena_free(child);
    }
}

void arena_free(Arena *arena)
{
    if (!arena)
        return;
    release_dependents(arena);
    if (arena->parent)
        leave_parent(arena);
    free_blocks(arena->blocks);
    free_blocks(arena->large);
    budget_release(arena->budget, arena->size);
    free(arena);
}

void arena_reset(Arena *arena)
{
    release_dependents(arena);
    free_blocks(arena->large);
    arena->large = NULL;
    arena->locals = NULL;
    Block *kept = arena->blocks;
    size_t size = FIRST_BLOCK;
    if (kept) {
        free_blocks(kept->next);
        kept->next = NULL;
        size += kept->size;
        ASAN_POISON_MEMORY_REGION(arena + 1, FIRST_BLOCK - sizeof(Arena));
        use_space(arena, kept + 1, (char *)kept + kept->size);
    } else {
        use_space(arena, arena + 1, (char *)arena + FIRST_BLOCK);
    }
    if (arena->size != size)
        budget_release(arena->budget, arena->size - size);
    arena->size = size;
}

size_t arena_size(const Arena *arena)
{
    return arena->size;
}

Budget *arena_budget(const Arena *arena)
{
    return arena->budget;
}

void arena_defer(Arena *arena, void (*cleanup)(void *), void *subject)
{
    Cleanup *entry = arena_alloc_raw(arena, sizeof(Cleanup));
    *entry = (Cleanup){arena->cleanups, cleanup, subject};
    arena->cleanups = entry;
}

void *arena_local(Arena *arena, const void *key, size_t size)
{
    for (const Local *local = arena->locals; local; local = local->next)
        if (local->key == key)
            return local->value;
    Local *local = arena_new(arena, Local);
    *local = (Local){arena->locals, key, arena_alloc(arena, size)};
    arena->locals = local;
    return local->value;
}

/* Who pays for new memory: with an `err` the budget may refuse, without one it is overdrawn. */
typedef struct Payment {
    const char *label;
    Error *err;
} Payment;

static bool pay(Arena *arena, size_t bytes, Payment payment)
{
    if (!payment.err)
        budget_charge(arena->budget, bytes);
    else if (!budget_reserve(arena->budget, bytes, payment.label, payment.err))
        return false;
    arena->size += bytes;
    return true;
}

static bool is_possible(size_t size, Payment payment)
{
    if (size < IMPOSSIBLE_SIZE)
        return true;
    if (!payment.err)
        memory_exhausted(size);
    return breaker_refuse(payment.err, BREAKER_CAP, payment.label, (int64_t)MIN(size, INT64_MAX),
                          IMPOSSIBLE_SIZE);
}

static void link_large(Arena *arena, Block *block)
{
    if (block->previous)
        block->previous->next = block;
    else
        arena->large = block;
    if (block->next)
        block->next->previous = block;
}

static void *alloc_large(Arena *arena, size_t size, bool zeroed, Payment payment)
{
    size_t total = sizeof(Block) + size;
    if (!is_possible(size, payment) || !pay(arena, total, payment))
        return NULL;
    bool fresh_pages = zeroed && size >= FRESH_PAGES_MIN;
    Block *block = fresh_pages ? memory_zeroed(total) : memory_alloc(total);
    if (zeroed && !fresh_pages)
        memset(block + 1, 0, size);
    *block = (Block){.next = arena->large, .owner = arena, .size = total};
    link_large(arena, block);
    return block + 1;
}

static bool add_block(Arena *arena, size_t wanted, Payment payment)
{
    size_t size = MIN(2 * (arena->blocks ? arena->blocks->size : FIRST_BLOCK), (size_t)MAX_BLOCK);
    while (size < sizeof(Block) + wanted)
        size *= 2;
    if (!pay(arena, size, payment))
        return false;
    Block *block = memory_alloc(size);
    *block = (Block){.next = arena->blocks, .owner = arena, .size = size};
    arena->blocks = block;
    use_space(arena, block + 1, (char *)block + size);
    return true;
}

static inline void *allocate(Arena *arena, size_t size, bool zeroed, Payment payment)
{
    if (UNLIKELY(size >= LARGE))
        return alloc_large(arena, size, zeroed, payment);
    size_t step = padded(size);
    if (UNLIKELY(step > (size_t)(arena->end - arena->cursor)) && !add_block(arena, step, payment))
        return NULL;
    void *result = arena->cursor;
    arena->cursor += step;
    ASAN_UNPOISON_MEMORY_REGION(result, size);
    return zeroed ? memset(result, 0, size) : result;
}

void *arena_alloc(Arena *arena, size_t size)
{
    return allocate(arena, size, true, (Payment){0});
}

void *arena_alloc_raw(Arena *arena, size_t size)
{
    return allocate(arena, size, false, (Payment){0});
}

void *arena_try_alloc(Arena *arena, size_t size, const char *label, Error *err)
{
    return allocate(arena, size, true, (Payment){label, err});
}

void *arena_try_alloc_raw(Arena *arena, size_t size, const char *label, Error *err)
{
    return allocate(arena, size, false, (Payment){label, err});
}

static void *resize_large(Arena *arena, Block *block, size_t size, Payment payment)
{
    size_t total = sizeof(Block) + size;
    if (!is_possible(size, payment))
        return NULL;
    if (total <= block->size)
        return block + 1;
    if (!pay(arena, total - block->size, payment))
        return NULL;
    block = memory_resize(block, total);
    block->size = total;
    link_large(arena, block);
    return block + 1;
}

static bool extend_in_place(Arena *arena, char *data, size_t old_size, size_t new_size)
{
    if (new_size >= LARGE || data + padded(old_size) != arena->cursor ||
        padded(new_size) > (size_t)(arena->end - data))
        return false;
    arena->cursor = data + padded(new_size);
    ASAN_UNPOISON_MEMORY_REGION(data, new_size);
    return true;
}

static void *grow(Arena *arena, void *data, size_t old_size, size_t new_size, Payment payment)
{
    if (!data)
        return allocate(arena, new_size, true, payment);
    if (new_size <= old_size)
        return data;
    char *grown;
    if (old_size >= LARGE && ((Block *)data - 1)->owner == arena) {
        grown = resize_large(arena, (Block *)data - 1, new_size, payment);
    } else if (extend_in_place(arena, data, old_size, new_size)) {
        grown = data;
    } else {
        grown = allocate(arena, new_size, false, payment);
        if (grown)
            memcpy(grown, data, old_size);
    }
    if (grown)
        memset(grown + old_size, 0, new_size - old_size);
    return grown;
}

void *arena_grow(Arena *arena, void *block, size_t old_size, size_t new_size)
{
    return grow(arena, block, old_size, new_size, (Payment){0});
}

void *arena_try_grow(Arena *arena, void *block, size_t old_size, size_t new_size, const char *label,
                     Error *err)
{
    return grow(arena, block, old_size, new_size, (Payment){label, err});
}

void *arena_copy(Arena *arena, const void *data, size_t size)
{
    void *copy = arena_alloc_raw(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

Str arena_copy_str(Arena *arena, Str s)
{
    char *copy = arena_alloc_raw(arena, s.len + 1);
    if (s.len)
        memcpy(copy, s.ptr, s.len);
    copy[s.len] = '\0';
    return (Str){copy, s.len};
}

Str arena_format_list(Arena *arena, const char *format, va_list args)
{
    char small[256];
    va_list trial;
    va_copy(trial, args);
    int written = vsnprintf(small, sizeof small, format, trial);
    va_end(trial);
    size_t len = (size_t)MAX(written, 0);
    if (len < sizeof small)
        return arena_copy_str(arena, (Str){small, len});
    char *text = arena_alloc_raw(arena, len + 1);
    vsnprintf(text, len + 1, format, args);
    return (Str){text, len};
}

Str arena_format(Arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    Str text = arena_format_list(arena, format, args);
    va_end(args);
    return text;
}

StrList arena_split(Arena *arena, Str s, char separator)
{
    size_t count = 0;
    Str piece;
    for (Str rest = s; str_split_next(&rest, separator, &piece);)
        count += str_trim(piece).len > 0;
    StrList list = {arena_alloc_raw(arena, count * sizeof(Str)), 0};
    while (str_split_next(&s, separator, &piece)) {
        piece = str_trim(piece);
        if (piece.len)
            list.items[list.len++] = piece;
    }
    return list;
}
