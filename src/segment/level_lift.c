#include "segment/level_lift.h"
#include "segment/memo.h"
#include "segment/state.h"

/* The last child of each parent, and then the parents that have one. */
static const WindowBits *derive_bits(LevelLink *link, const Segment *lower, Arena *arena)
{
    uint32_t child_windows = window_count(lower->doc_count);
    uint32_t parent_windows = window_count(lower->parent->doc_count), starts[WINDOW_DOCS + 1];
    Arena *scratch = arena_create_child(arena);
    WindowBits *bits = arena_array(scratch, WindowBits, child_windows + parent_windows);
    for (uint32_t window = 0; window < parent_windows; window++) {
        level_link_window(link, window, starts);
        for (uint32_t offset = 0; offset < WINDOW_DOCS; offset++) {
            if (starts[offset + 1] == starts[offset])
                continue;
            uint32_t last = starts[offset + 1] - 1;
            window_add(&bits[window_of(last)], window_offset(last));
            window_add(&bits[child_windows + window], offset);
        }
    }
    const WindowBits *kept = segment_memo_keep((Segment *)lower, &lower->starts, bits,
                                               (child_windows + parent_windows) * sizeof *bits);
    arena_free(scratch);
    return kept;
}

void level_lift_open(LevelLift *lift, LevelLink *link, const Segment *lower, Arena *arena)
{
    const WindowBits *bits = segment_memo_find(lower, &lower->starts);
    bits = bits ? bits : derive_bits(link, lower, arena);
    *lift = (LevelLift){.last_children = bits,
                        .parents_with_children = bits + window_count(lower->doc_count)};
}

SIMD_CLONES void level_lift_add(LevelLift *lift, uint32_t window, const WindowBits *all,
                                const WindowBits *some)
{
    WindowBits last = lift->last_children[window], found;
    window_and(&last, all);
    /* Adding ones to a parent's other children carries into its last one, if any of them is set. */
    for (int i = 0; i < WINDOW_WORDS; i++) {
        uint64_t others = ~last.words[i];
        unsigned __int128 sum = (unsigned __int128)(some->words[i] & others) + others + lift->carry;
        lift->carry = sum >> 64;
        found.words[i] = ((uint64_t)sum | some->words[i]) & last.words[i];
    }
    window_rank(&found, &last);
    uint32_t count = window_population(&last), shift = lift->found_count % 64;
    uint64_t *words = lift->found + lift->found_count / 64;
    for (uint32_t i = 0; i < DIV_CEIL(count, 64); i++) {
        words[i] |= found.words[i] << shift;
        words[i + 1] = found.words[i] >> 1 >> (63 - shift);
    }
    lift->found_count = MIN(lift->found_count + count, (uint32_t)WINDOW_DOCS); /* Against damage. */
}

void level_lift_take(LevelLift *lift, uint32_t window, WindowBits *parents)
{
    *parents = lift->parents_with_children[window];
    window_and_spread(parents, &lift->parents_with_children[window], lift->found);
    lift->found[0] = lift->found_count = 0;
    lift->carry = false;
}
