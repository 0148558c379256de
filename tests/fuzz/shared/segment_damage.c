#include "segment_damage.h"
#include "base/memory.h"
#include "base/vec.h"
#include "codec/wire.h"
#include "support/segment_walk.h"

enum { SMALL_DOCS = 12, LARGE_DOCS = 1100, PLACE_BYTES = 3 };

typedef VEC(uint64_t) Pages;

static Segment *small, *large;
static Pages *pages_of_field;
static size_t field_count;

/* A page is verified when it is first read. */
static Pages find_pages(size_t field)
{
    uint8_t *bytes;
    Segment *copy = segment_copy(large, false, &bytes);
    const SegmentFile *file = segment_file(copy);
    uint64_t count = DIV_CEIL(file->paged_size, (uint64_t)SEGMENT_PAGE_SIZE);
    for (uint64_t page = 0; page < count; page += 64)
        file->verified[page / 64] = 0;
    segment_walk_field(copy, field);
    Pages pages = {0};
    for (uint64_t page = 0; page < count; page++)
        if (file->verified[page / 64] >> (page % 64) & 1)
            vec_push(NULL, &pages, page);
    segment_release(copy);
    return pages;
}

static void damage_field(size_t field, WireReader *in)
{
    const Pages *pages = &pages_of_field[field];
    uint8_t *bytes;
    SegmentFile *file = segment_copy_file(large, true, &bytes);
    while (pages->len && in->end - in->at > PLACE_BYTES) {
        uint64_t place = wire_get_fixed(in, PLACE_BYTES);
        uint64_t page = pages->items[(place >> SEGMENT_PAGE_SHIFT) % pages->len];
        uint64_t at = page * SEGMENT_PAGE_SIZE + place % SEGMENT_PAGE_SIZE;
        bytes[at % file->directory_offset] = (uint8_t)wire_get_fixed(in, 1);
    }
    Segment *copy = segment_open(file, &(Error){0});
    if (copy)
        segment_walk_field(copy, field);
    segment_release(copy);
}

static void damage_whole(bool in_directory, WireReader *in)
{
    uint8_t *bytes;
    SegmentFile *file = segment_copy_file(small, true, &bytes);
    uint64_t first = in_directory ? file->directory_offset : 0;
    while (in->end - in->at > PLACE_BYTES) {
        uint64_t at = first + wire_get_fixed(in, PLACE_BYTES) % (file->paged_size - first);
        bytes[at] = (uint8_t)wire_get_fixed(in, 1);
    }
    Segment *copy = segment_open(file, &(Error){0});
    if (copy)
        segment_exercise(copy);
    segment_release(copy);
}

void segment_damage(Segment *(*create)(uint32_t count), Str input)
{
    if (!small) {
        small = create(SMALL_DOCS);
        large = create(LARGE_DOCS);
        segment_fields(large, &field_count);
        pages_of_field = memory_array(Pages, field_count);
        for (size_t field = 0; field < field_count; field++)
            pages_of_field[field] = find_pages(field);
    }
    WireReader in = wire_reader(input);
    size_t choice = wire_get_fixed(&in, 1);
    if ((choice & 1) && field_count)
        damage_field(choice / 2 % field_count, &in);
    else
        damage_whole(choice & 2, &in);
}
