#include "query/match/positions.h"

/* Where the phrase would start, going by this word. */
static inline int64_t start_of(const PositionList *list)
{
    return (int64_t)(*list->at - list->base) - list->offset;
}

static inline uint64_t rotate_right(uint64_t bits, uint32_t count)
{
    return bits >> (count % 64) | bits << (-count % 64);
}

SIMD_CLONES uint32_t positions_narrow_starts(const BlockPositions *block, uint32_t word_offset,
                                             uint32_t slop, uint16_t *offsets, uint64_t *masks,
                                             uint32_t count)
{
    enum { USUAL_FREQ = 4 };
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint16_t offset = offsets[i];
        const uint32_t *starts = block->starts + block->indexes[offset];
        const uint32_t *sums = block->sums + starts[0];
        uint32_t freq = starts[1] - starts[0];
        uint64_t mask = 0;
        /* Repeating the last position spares a branch that cannot be predicted. */
        for (uint32_t done = 0; done < freq; done += USUAL_FREQ)
            for (uint32_t j = 1; j <= USUAL_FREQ; j++)
                mask |= 1ULL << (sums[MIN(done + j, freq)] % 64);
        mask = rotate_right(mask, sums[0] + word_offset);
        for (uint32_t moves = 0; moves < slop; moves++)
            mask |= rotate_right(mask, 1);
        mask &= masks[i];
        offsets[kept] = offset;
        masks[kept] = mask;
        kept += mask != 0;
    }
    return kept;
}

float positions_exact_freq(PositionList *lists, size_t count, bool first_only, WorkMeter *meter)
{
    uint32_t freq = 0;
    for (PositionList *lead = lists; lead->at < lead->end; lead->at++) {
        int64_t start = start_of(lead);
        size_t i = 1;
        for (; i < count; i++) {
            PositionList *list = &lists[i];
            while (start_of(list) < start)
                if (++list->at == list->end)
                    return (float)freq;
            if (start_of(list) != start)
                break;
        }
        freq += i == count;
        if ((freq && first_only) || !work_meter_add(meter, i))
            break;
    }
    return (float)freq;
}

static bool precedes(const PositionList *a, const PositionList *b)
{
    return start_of(a) != start_of(b) ? start_of(a) < start_of(b) : a->offset < b->offset;
}

static PositionList *earliest(PositionList *lists, size_t count, const PositionList *except)
{
    PositionList *best = NULL;
    for (PositionList *list = lists; list < lists + count; list++)
        if (list != except && (!best || precedes(list, best)))
            best = list;
    return best;
}

/* Moves a word on, and with it each later repeat that would share a token with the one before. */
static bool advance(PositionList *list, int64_t *latest)
{
    for (;; list++) {
        if (++list->at == list->end)
            return false;
        *latest = MAX(*latest, start_of(list));
        if (!list->repeats_later || list[1].at != list->at)
            return true;
    }
}

/* Until no two words share a token, moves on the one of them that is later in the phrase. False
 * when a word runs out, or the request must stop. */
static bool part_words(PositionList *lists, size_t count, PositionList *moved, int64_t *latest,
                       WorkMeter *meter)
{
    for (PositionList *other = lists; moved->may_collide && other < lists + count;) {
        if (other == moved || *other->at - other->base != *moved->at - moved->base) {
            other++;
            continue;
        }
        moved = other->offset > moved->offset ? other : moved;
        other = lists;
        if (!advance(moved, latest) || !work_meter_add(meter, count))
            return false;
    }
    return work_meter_add(meter, count);
}

float positions_sloppy_freq(PositionList *lists, size_t count, uint32_t slop, bool first_only,
                            WorkMeter *meter)
{
    int64_t latest = INT64_MIN;
    for (PositionList *list = lists; list < lists + count; list++) {
        if (list->repeat >= list->end - list->at)
            return 0;
        list->at += list->repeat;
        latest = MAX(latest, start_of(list));
    }
    for (PositionList *list = lists; list < lists + count; list++)
        if (!part_words(lists, count, list, &latest, meter))
            return 0;
    float freq = 0;
    for (bool more = true; more && !(first_only && freq > 0);) {
        PositionList *first = earliest(lists, count, NULL);
        int64_t second = start_of(earliest(lists, count, first));
        int64_t moves = latest - start_of(first);
        while (
            (more = advance(first, &latest) && part_words(lists, count, first, &latest, meter)) &&
            start_of(first) <= second)
            moves = MIN(moves, latest - start_of(first));
        if (moves <= slop)
            freq += 1.0f / (1.0f + (float)moves);
    }
    return freq;
}
