/* Minimal intervals ascend by start and by end alike, so every rule is one pass over its parts. */
#include "query/interval/stretches.h"
#include <stdlib.h>

static inline const StretchList *part_list(const Combiner *combiner, const Rule *rule, size_t part)
{
    return &combiner->lists[rule->parts.items[part]->id];
}

static inline Stretch stretch_of(int32_t start, int32_t end, int64_t gaps)
{
    return (Stretch){start, end, (int32_t)MAX(gaps, -INT32_MAX), end - start + 1};
}

static inline Stretch stretch_around(int32_t start, int32_t end, int64_t accounted)
{
    return stretch_of(start, end, end - start + 1 - accounted);
}

/* For stretches whose starts and ends never fall. */
static inline void add_minimal(const Combiner *combiner, StretchList *out, Stretch stretch)
{
    Stretch *last = out->len ? &out->items[out->len - 1] : NULL;
    if (last && last->end == stretch.end)
        *last = stretch;
    else if (!last || last->start != stretch.start)
        vec_push(combiner->arena, out, stretch);
}

static int compare_by_end(const void *left, const void *right)
{
    const Stretch *a = left, *b = right;
    if (a->end != b->end)
        return COMPARE(a->end, b->end);
    return a->start != b->start ? COMPARE(b->start, a->start) : COMPARE(a->gaps, b->gaps);
}

static int compare_by_start(const void *left, const void *right)
{
    const Stretch *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static void any(const Combiner *combiner, const Rule *rule, StretchList *out)
{
    size_t sources = 0;
    for (size_t i = 0; i < rule->parts.len; i++) {
        if (!work_meter_add(combiner->meter, part_list(combiner, rule, i)->len))
            return;
        sources += part_list(combiner, rule, i)->len > 0;
        VEC_FOR_EACH(stretch, part_list(combiner, rule, i))
            vec_push(combiner->arena, out, stretch_of(stretch->start, stretch->end, stretch->gaps));
    }
    if (sources < 2)
        return;
    qsort(out->items, out->len, sizeof(Stretch),
          rule->kind == RULE_ANY ? compare_by_end : compare_by_start);
    size_t kept = 0;
    VEC_FOR_EACH(stretch, out)
        if (rule->kind != RULE_ANY || kept == 0 || stretch->start > out->items[kept - 1].start)
            out->items[kept++] = *stretch;
    out->len = kept;
}

/* After each stretch of the first part, takes the earliest that follows of each other part. */
static void in_order(const Combiner *combiner, const Rule *rule, StretchList *out)
{
    VEC_FOR_EACH(first, part_list(combiner, rule, 0)) {
        if (!work_meter_add(combiner->meter, rule->parts.len))
            return;
        int64_t end = first->end, accounted = first->width, between = 0;
        for (size_t i = 1; i < rule->parts.len; i++) {
            if (rule->parts.items[i]->kind == RULE_SPAN_GAP) {
                end += rule->parts.items[i]->amount;
                continue;
            }
            const StretchList *list = part_list(combiner, rule, i);
            size_t *at = &combiner->cursors[i];
            while (*at < list->len && list->items[*at].start <= end)
                ++*at;
            if (*at == list->len)
                return;
            between += list->items[*at].start - end - 1;
            accounted += list->items[*at].width;
            end = list->items[*at].end;
        }
        end = MIN(end, INT32_MAX - 1);
        if (rule->kind == RULE_ORDERED)
            add_minimal(combiner, out, stretch_around(first->start, (int32_t)end, accounted));
        else if (between <= rule->amount)
            vec_push(combiner->arena, out, stretch_of(first->start, (int32_t)end, between));
    }
}

/* Holds one stretch of each part, and always moves on the earliest. */
static void in_any_order(const Combiner *combiner, const Rule *rule, StretchList *out)
{
    bool minimal = rule->kind == RULE_UNORDERED;
    for (int32_t end = 0; work_meter_add(combiner->meter, rule->parts.len);) {
        const Stretch *earliest = NULL;
        size_t moved = 0;
        int64_t accounted = 0;
        for (size_t i = 0; i < rule->parts.len; i++) {
            const StretchList *list = part_list(combiner, rule, i);
            if (combiner->cursors[i] == list->len)
                return;
            const Stretch *own = &list->items[combiner->cursors[i]];
            end = MAX(end, own->end);
            accounted += own->width;
            if (!earliest || own->start < earliest->start ||
                (own->start == earliest->start &&
                 (minimal ? own->end > earliest->end : own->end < earliest->end))) {
                earliest = own;
                moved = i;
            }
        }
        Stretch all = stretch_around(earliest->start, end, accounted);
        if (minimal)
            add_minimal(combiner, out, all);
        else if (all.gaps <= rule->amount)
            vec_push(combiner->arena, out, stretch_of(all.start, all.end, all.width));
        combiner->cursors[moved]++;
    }
}

static void repeated(const Combiner *combiner, const Rule *rule, StretchList *out)
{
    const StretchList *list = part_list(combiner, rule, 0);
    int64_t accounted = 0;
    for (size_t i = 0, count = (size_t)rule->amount; i < list->len; i++) {
        accounted += list->items[i].end - list->items[i].start + 1;
        if (i + 1 < count)
            continue;
        const Stretch *first = &list->items[i + 1 - count];
        Stretch run = stretch_around(first->start, list->items[i].end, accounted);
        run.width = (int32_t)MIN(accounted, INT32_MAX);
        vec_push(combiner->arena, out, run);
        accounted -= first->end - first->start + 1;
    }
}

static void each_alone(const Combiner *combiner, const Rule *rule, StretchList *out)
{
    VEC_FOR_EACH(own, part_list(combiner, rule, 0)) {
        int32_t start =
            rule->kind == RULE_EXTENDED ? MAX(own->start - rule->amount, 0) : own->start;
        if (rule->kind == RULE_EXTENDED ||
            (rule->kind == RULE_MAX_GAPS ? own->gaps <= rule->amount : own->end < rule->amount))
            vec_push(combiner->arena, out, stretch_of(start, own->end, own->gaps));
    }
}

/* Whether `other` lies too early to matter to `own`, or to any stretch after it. */
static bool is_passed(const Rule *rule, const Stretch *own, const Stretch *other)
{
    switch (rule->kind) {
    case RULE_CONTAINING:
    case RULE_NOT_CONTAINING:
    case RULE_SPAN_CONTAINING:
        return other->start < own->start;
    case RULE_CONTAINED_BY:
    case RULE_NOT_CONTAINED_BY:
    case RULE_SPAN_WITHIN:
        return other->end < own->end;
    case RULE_BEFORE:
        return other->start <= own->end;
    case RULE_AFTER:
        return false;
    default:
        return other->end < (int64_t)own->start - rule->amount;
    }
}

static bool is_related(const Rule *rule, const Stretch *own, const Stretch *other)
{
    switch (rule->kind) {
    case RULE_CONTAINING:
    case RULE_NOT_CONTAINING:
    case RULE_SPAN_CONTAINING:
        return other->end <= own->end;
    case RULE_CONTAINED_BY:
    case RULE_NOT_CONTAINED_BY:
    case RULE_SPAN_WITHIN:
        return other->start <= own->start;
    case RULE_BEFORE:
        return true;
    case RULE_AFTER:
        return other->end < own->start;
    default:
        return other->start <= (int64_t)own->end + rule->extra;
    }
}

static void filtered(const Combiner *combiner, const Rule *rule, StretchList *out)
{
    const StretchList *others = part_list(combiner, rule, 1);
    bool wanted = rule_requires_part(rule, 1);
    size_t at = 0;
    VEC_FOR_EACH(own, part_list(combiner, rule, 0)) {
        while (at < others->len && is_passed(rule, own, &others->items[at]))
            at++;
        if ((at < others->len && is_related(rule, own, &others->items[at])) == wanted)
            vec_push(combiner->arena, out, stretch_of(own->start, own->end, own->gaps));
    }
}

bool rule_requires_part(const Rule *rule, size_t part)
{
    switch (rule->kind) {
    case RULE_ANY:
    case RULE_SPAN_ANY:
        return false;
    case RULE_NOT_CONTAINING:
    case RULE_NOT_CONTAINED_BY:
    case RULE_NOT_OVERLAPPING:
    case RULE_SPAN_NOT:
        return part == 0;
    default:
        return rule->parts.items[part]->kind != RULE_SPAN_GAP;
    }
}

void stretches_combine(const Combiner *combiner, const Rule *rule, StretchList *out)
{
    memset(combiner->cursors, 0, rule->parts.len * sizeof *combiner->cursors);
    switch (rule->kind) {
    case RULE_ANY:
    case RULE_SPAN_ANY:
        any(combiner, rule, out);
        break;
    case RULE_BLOCK:
    case RULE_ORDERED:
    case RULE_SPAN_ORDERED:
        in_order(combiner, rule, out);
        break;
    case RULE_UNORDERED:
    case RULE_SPAN_UNORDERED:
        in_any_order(combiner, rule, out);
        break;
    case RULE_REPEATED:
        repeated(combiner, rule, out);
        break;
    case RULE_MAX_GAPS:
    case RULE_EXTENDED:
    case RULE_SPAN_FIRST:
        each_alone(combiner, rule, out);
        break;
    default:
        filtered(combiner, rule, out);
    }
}
