/* A page of a listing can be asked for only once the one before has come. So a walk first splits
 * its prefix by folders, and then lists those side by side. It splits only a few times and into few
 * parts, since a bucket may have a folder for each object. */
#include "http/s3/listing.h"
#include <stdatomic.h>

enum { MAX_SPLITS = 8, MAX_PARTS = 128, ENOUGH_OBJECTS = 2048 };

typedef struct Part {
    S3Listing listing;
    Arena *place; /* Holds the listing's. NULL until it has one. */
    S3Objects found;
} Part;

struct S3Walk {
    const S3Bucket *bucket;
    Arena *arena;
    int page_size, splits;
    VEC(Part) parts;
    size_t unsplit; /* The parts before it cannot be split. */
    _Atomic size_t found;
};

static void add_part(S3Walk *walk, Str prefix)
{
    vec_push(walk->arena, &walk->parts, (Part){.listing = {prefix, .page_size = walk->page_size}});
}

S3Walk *s3_walk_begin(const S3Bucket *bucket, Str prefix, int page_size, Arena *arena)
{
    S3Walk *walk = arena_new(arena, S3Walk);
    *walk = (S3Walk){bucket, arena, .page_size = page_size};
    add_part(walk, prefix);
    return walk;
}

/* Stores differ in how they encode a folder's name, and a wrong one would list nothing. */
static bool is_plain_folder(Str folder, Str parent)
{
    for (size_t i = 0; i < folder.len; i++)
        if (folder.ptr[i] == '%' || folder.ptr[i] == '+' || (uint8_t)folder.ptr[i] > 127)
            return false;
    return folder.len > parent.len && str_starts_with(folder, parent) &&
           str_ends_with(folder, STR("/"));
}

static bool try_split(S3Walk *walk, Arena *arena, S3Objects *objects, Error *err)
{
    Part *part = &walk->parts.items[walk->unsplit++];
    S3Listing top = {part->listing.prefix, MIN(walk->page_size, MAX_PARTS), .names_folders = true};
    S3Page page;
    walk->splits++;
    if (!s3_list_page(walk->bucket, &top, arena, &page, err))
        return false;
    bool can_split = top.has_ended;
    VEC_FOR_EACH(folder, &page.folders)
        can_split = can_split && is_plain_folder(*folder, top.prefix);
    if (!can_split)
        return true;
    part->listing.has_ended = true;
    *objects = page.objects;
    VEC_FOR_EACH(folder, &page.folders)
        add_part(walk, arena_copy_str(walk->arena, *folder));
    return true;
}

static size_t count_open(const S3Walk *walk)
{
    size_t count = 0;
    VEC_FOR_EACH(part, &walk->parts)
        count += !part->listing.has_ended;
    return count;
}

static bool list_part(void *context, size_t piece, Arena *arena, Error *err)
{
    S3Walk *walk = context;
    Part *part = &walk->parts.items[piece];
    S3Listing *listing = &part->listing;
    part->found = (S3Objects){0};
    if (listing->has_ended || walk->found >= ENOUGH_OBJECTS)
        return true;
    S3Page page;
    if (!s3_list_page(walk->bucket, listing, arena, &page, err))
        return false;
    part->found = page.objects;
    walk->found += page.objects.len;
    if (listing->has_ended)
        return true;
    part->place = part->place ? part->place : arena_create_child(walk->arena);
    arena_reset(part->place);
    Str *place = listing->token.len ? &listing->token : &listing->start_after;
    *place = arena_copy_str(part->place, *place);
    return true;
}

bool s3_walk_next(S3Walk *walk, Arena *arena, S3Objects *objects, Error *err)
{
    *objects = (S3Objects){0};
    if (walk->splits < MAX_SPLITS && walk->unsplit < walk->parts.len &&
        count_open(walk) < S3_PARALLEL_CALLS)
        return try_split(walk, arena, objects, err);
    walk->splits = MAX_SPLITS; /* A part that has begun would be listed twice. */
    walk->found = 0;
    if (!s3_side_by_side(walk->parts.len, list_part, walk, arena, err))
        return false;
    vec_reserve(arena, objects, (size_t)walk->found);
    VEC_FOR_EACH(part, &walk->parts)
        VEC_FOR_EACH(object, &part->found)
            objects->items[objects->len++] = *object;
    return true;
}

bool s3_walk_has_ended(const S3Walk *walk)
{
    return count_open(walk) == 0;
}
