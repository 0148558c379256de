#include "collect/groups.h"
#include "base/hash.h"

enum { FIRST_SLOTS = 128, SLOTS_PER_ROW = 4 };

static int64_t group_at(const Groups *groups, size_t number)
{
    return groups->rows[(number + 1) * groups->width - 1];
}

static uint32_t *find_slot(const Groups *groups, int64_t group)
{
    size_t mask = groups->slot_count - 1, at = hash_mix((uint64_t)group) & mask;
    while (groups->slots[at] && group_at(groups, groups->slots[at] - 1) != group)
        at = (at + 1) & mask;
    return &groups->slots[at];
}

static void grow(Groups *groups)
{
    size_t row_bytes = groups->width * sizeof(int64_t);
    groups->slot_count = MAX(groups->slot_count * 2, (size_t)FIRST_SLOTS);
    groups->rows = arena_grow(groups->arena, groups->rows, groups->len * row_bytes,
                              groups->slot_count / SLOTS_PER_ROW * row_bytes);
    groups->slots = arena_array(groups->arena, uint32_t, groups->slot_count);
    for (size_t i = 0; i < groups->len; i++)
        *find_slot(groups, group_at(groups, i)) = (uint32_t)i + 1;
}

int64_t *groups_row(Groups *groups, int64_t group, bool *is_new)
{
    if (groups->len * SLOTS_PER_ROW == groups->slot_count)
        grow(groups);
    uint32_t *slot = find_slot(groups, group);
    *is_new = *slot == 0;
    if (*is_new)
        *slot = (uint32_t)++groups->len;
    return groups->rows + (*slot - 1) * groups->width;
}

void groups_clear(Groups *groups)
{
    if (groups->len)
        memset(groups->slots, 0, groups->slot_count * sizeof *groups->slots);
    groups->len = 0;
}
