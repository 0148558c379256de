/* `auto_date_histogram`: at most `buckets` buckets, of the shortest round interval that allows it.
 *
 * The interval depends only on the earliest and latest date, so it is chosen last. Until then dates
 * are counted at the coarsest unit that the dates seen so far are sure to need. A table's key is
 * such a unit and a step of its grain: a fixed length that no edge of the unit falls within. */
#include "agg/buckets/intervals.h"
#include "agg/buckets/joinable.h"
#include "agg/values/rounding.h"

enum { DEFAULT_BUCKETS = 10, LEVEL_SHIFT = 52, MULTIPLE_MAX = 30, TRANSITIONS_MAX = 1000 };
enum { PAGED_STEPS_PER_BUCKET = 8 * MULTIPLE_MAX };

typedef struct DateLevel {
    const char *name, *letter;
    CalendarUnit unit;
    int64_t longest; /* In any zone. */
    int64_t largest_multiple;
    int multiples[7];
} DateLevel;

static const DateLevel levels[] = {
    {"second", "s", UNIT_SECOND, MILLIS_PER_SECOND, 30, {1, 5, 10, 30}},
    {"minute", "m", UNIT_MINUTE, MILLIS_PER_MINUTE, 30, {1, 5, 10, 30}},
    {"hour", "h", UNIT_HOUR, MILLIS_PER_HOUR, 12, {1, 3, 12}},
    {"day", "d", UNIT_DAY, MILLIS_PER_DAY, 7, {1, 7}},
    {"month", "M", UNIT_MONTH, 31LL * MILLIS_PER_DAY, 3, {1, 3}},
    {"year", "y", UNIT_YEAR, 366LL * MILLIS_PER_DAY, 100, {1, 5, 10, 20, 50, 100}},
};

enum { LEVEL_COUNT = COUNT_OF(levels) };

typedef struct AutoDateAgg {
    Agg base;
    int64_t buckets;
    int least_level;
    const TimeZone *zone;
} AutoDateAgg;

typedef struct BoundAutoDate {
    BoundAgg base;
    int64_t grains[LEVEL_COUNT];
} BoundAutoDate;

typedef struct OwnerDates {
    KeyRange range;
    int level;
    bool has_any;
} OwnerDates;

typedef struct WaitingWindow {
    WindowBits docs;
    uint32_t window;
    bool whole;
} WaitingWindow;

typedef struct AutoDateCollector {
    JoinableCollector base;
    VEC(WaitingWindow) waiting;
    KeyRange reached; /* Some waiting date is at most `min`, and some at least `max`. */
    VEC(OwnerDates) owners;
    VEC(int64_t) keys;
    int wide_level; /* Of the table's wide pages; -1 before this segment has any. */
} AutoDateCollector;

typedef struct AutoDates {
    BucketList list; /* Keyed by instants, each within one unit of any level that may be chosen. */
    KeyRange range;
} AutoDates;

static bool parse_option(AutoDateAgg *agg, const Json *member, Error *err)
{
    Str *zone = &agg->base.values.time_zone;
    if (json_key_is(member, "buckets"))
        return agg_option_read_count(member, "buckets", 1, agg->base.name, &agg->buckets, err);
    if (json_key_is(member, "time_zone"))
        return json_read_string(member, zone, err) && time_zone_find(*zone, &agg->zone, err);
    if (!json_key_is(member, "minimum_interval"))
        return agg_read_common_option(&agg->base, member, err);
    for (int level = 0; level < LEVEL_COUNT && member->type != JSON_NULL; level++) {
        if (str_is(member->text, levels[level].name)) {
            agg->least_level = level;
            return true;
        }
    }
    return member->type == JSON_NULL ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "minimum_interval must be one of [year, month, day, hour, minute, second]");
}

static bool auto_date_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    ((AutoDateAgg *)base)->buckets = DEFAULT_BUCKETS;
    base->drops_buckets = true; /* Several become one. */
    JSON_FOR_EACH(member, body) {
        if (!parse_option((AutoDateAgg *)base, member, err))
            return false;
    }
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    for (int64_t rest; b != 0; a = b, b = rest)
        rest = a % b;
    return a < 0 ? -a : a;
}

/* The longest part of a day that divides all the zone's offsets and changes among `dates`. */
static int64_t zone_grain(const TimeZone *zone, KeyRange dates)
{
    int64_t grain = MILLIS_PER_DAY, at = dates.min;
    for (int tried = 0; zone && dates.min <= dates.max; tried++) {
        grain = common_divisor(grain, time_zone_offset(zone, at));
        if ((at = time_zone_next_transition(zone, at)) > dates.max)
            break;
        if (tried == TRANSITIONS_MAX)
            return common_divisor(grain, 15LL * MILLIS_PER_MINUTE); /* Yearly rules, by now. */
        grain = common_divisor(grain, at);
    }
    return grain;
}

static bool auto_date_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    const AutoDateAgg *agg = (const AutoDateAgg *)base->agg;
    KeyRange dates = values_view_bounds(&base->source, shard->view);
    int64_t limit = base->plan->max_buckets / MULTIPLE_MAX;
    if (agg->buckets > limit)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "buckets must be less than %lld",
                         (long long)limit);
    if (dates.min <= -ROUNDING_MAX_MILLIS || dates.max >= ROUNDING_MAX_MILLIS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%.*s] is out of range for [auto_date_histogram]",
                         STR_ARG(agg->base.values.field));
    int64_t grain = zone_grain(agg->zone, dates);
    for (int level = 0; level < LEVEL_COUNT; level++)
        ((BoundAutoDate *)base)->grains[level] = common_divisor(levels[level].longest, grain);
    return true;
}

/* The first level from `level` on that the length of `dates` does not rule out. A change of offset
 * can stretch units, but by no more than the spare ones. */
static int needed_level(const AutoDateAgg *agg, KeyRange dates, int level)
{
    enum { SPARE_UNITS = 2 };
    level = MAX(level, agg->least_level);
    while (level < LEVEL_COUNT - 1 &&
           dates.max - dates.min > (agg->buckets * levels[level].largest_multiple + SPARE_UNITS) *
                                       levels[level].longest)
        level++;
    return level;
}

static void widen(const AutoDateAgg *agg, OwnerDates *owner, KeyRange dates)
{
    if (owner->has_any)
        dates = (KeyRange){MIN(dates.min, owner->range.min), MAX(dates.max, owner->range.max)};
    *owner = (OwnerDates){dates, needed_level(agg, dates, owner->level), true};
}

static int64_t table_key(const BoundAutoDate *bound, int level, int64_t millis)
{
    return ((int64_t)level << LEVEL_SHIFT) + floor_divide(millis, bound->grains[level]);
}

static int64_t key_instant(const BoundAutoDate *bound, int64_t key)
{
    int64_t level = (key + (INT64_C(1) << (LEVEL_SHIFT - 1))) >> LEVEL_SHIFT;
    return (key - (level << LEVEL_SHIFT)) * bound->grains[level];
}

static bool auto_date_enter(Collector *base, Error *err)
{
    ((AutoDateCollector *)base)->wide_level = -1;
    ((AutoDateCollector *)base)->reached = KEY_RANGE_NONE;
    return bucket_table_enter((BucketTable *)base, KEY_RANGE_NONE, false, err);
}

SIMD_CLONES static KeyRange range_of(const int64_t *keys, uint32_t count)
{
    KeyRange range = KEY_RANGE_NONE;
    for (uint32_t i = 0; i < count; i++)
        range = (KeyRange){MIN(range.min, keys[i]), MAX(range.max, keys[i])};
    return range;
}

/* For a batch whose owners are all at one level. */
static bool collect_level(AutoDateCollector *collector, const AggBatch *batch, ColumnValues values,
                          KeyRange dates, int level, Error *err)
{
    BucketTable *table = &collector->base.table;
    const BoundAutoDate *bound = (const BoundAutoDate *)table->base.bound;
    KeyRange all = table->base.values.bounds;
    if (level > collector->wide_level) {
        collector->wide_level = level;
        all = (KeyRange){table_key(bound, level, all.min), table_key(bound, level, all.max)};
        /* A level with that many steps in the segment is likely to be outgrown. */
        int64_t buckets = ((const AutoDateAgg *)bound->base.agg)->buckets;
        if (all.max - all.min > PAGED_STEPS_PER_BUCKET * buckets)
            all = KEY_RANGE_NONE;
        if (!bucket_table_enter(table, all, false, err))
            return false;
    }
    int64_t first = table_key(bound, level, dates.min), last = table_key(bound, level, dates.max);
    if (first == last && !values.rows)
        return bucket_table_collect_key(table, batch, first, err);
    uint32_t *indexes = (uint32_t *)collector->keys.items;
    intervals_index_steps(values.keys, values.count, key_instant(bound, first),
                          bound->grains[level], (uint32_t)(last - first), indexes);
    KeyIndexes keys = {values.count, values.rows, indexes, first, (uint32_t)(last - first) + 1};
    return bucket_table_collect_indexes(table, batch, keys, err);
}

/* Sets `done` for a whole window that lies in one step, whose values need not be read. */
static bool collect_unread(AutoDateCollector *collector, const AggBatch *batch, bool *done,
                           Error *err)
{
    const Collector *base = &collector->base.table.base;
    const BoundAutoDate *bound = (const BoundAutoDate *)base->bound;
    WindowValues window;
    if (!batch->docs.whole || batch->owners ||
        !values_window(&base->values, batch->docs.window, &window) || !window.all_have)
        return true;
    OwnerDates *owner = &collector->owners.items[batch->first_owner];
    widen((const AutoDateAgg *)base->agg, owner, window.bounds);
    *done = table_key(bound, owner->level, window.bounds.min) ==
            table_key(bound, owner->level, window.bounds.max);
    return !*done ||
           collect_level(collector, batch, (ColumnValues){0}, window.bounds, owner->level, err);
}

static bool collect_dates(Collector *base, const AggBatch *batch, Error *err)
{
    enum { INDEXED_STEPS_MAX = 1 << 22 };
    AutoDateCollector *collector = (AutoDateCollector *)base;
    const BoundAutoDate *bound = (const BoundAutoDate *)base->bound;
    const AutoDateAgg *agg = (const AutoDateAgg *)base->agg;
    ColumnValues values;
    bool done = false;
    if (!agg_reserve(base->arena, &collector->owners, agg_batch_owner_end(batch), err) ||
        !collect_unread(collector, batch, &done, err))
        return false;
    if (done)
        return true;
    if (!values_read_keys(&base->values, &batch->docs, &values, err) ||
        !agg_reserve(base->arena, &collector->keys, values.count, err))
        return false;
    if (values.count == 0)
        return true;
    OwnerDates *owners = collector->owners.items + batch->first_owner;
    KeyRange dates = range_of(values.keys, values.count);
    if (!batch->owners)
        widen(agg, owners, dates);
    for (uint32_t i = 0; batch->owners && i < values.count; i++) {
        OwnerDates *owner = &owners[agg_batch_owner(batch, values.rows, i)];
        int64_t date = values.keys[i];
        if (!owner->has_any || date < owner->range.min || date > owner->range.max)
            widen(agg, owner, (KeyRange){date, date});
    }
    int level = owners[agg_batch_owner(batch, values.rows, 0)].level, others = 0;
    for (uint32_t i = 0; batch->owners && i < values.count; i++)
        others |= owners[agg_batch_owner(batch, values.rows, i)].level ^ level;
    if (!others && !values_share_rows(values) &&
        (dates.max - dates.min) / bound->grains[level] < INDEXED_STEPS_MAX)
        return collect_level(collector, batch, values, dates, level, err);
    for (uint32_t i = 0; i < values.count; i++)
        collector->keys.items[i] =
            table_key(bound, owners[agg_batch_owner(batch, values.rows, i)].level, values.keys[i]);
    values.keys = collector->keys.items;
    return joinable_collect(&collector->base, batch, values, KEY_RANGE_ALL, err);
}

/* Dates in order would be counted at each level in turn, and most finely where that costs most. So
 * where it can, a segment's counting waits until the bounds of its windows have ruled levels out.
 */
static bool auto_date_collect(Collector *base, const AggBatch *batch, Error *err)
{
    AutoDateCollector *collector = (AutoDateCollector *)base;
    const DocBatch *docs = &batch->docs;
    WindowValues window;
    if (!values_window(&base->values, docs->window, &window))
        return true;
    if (base->agg->parent || base->agg->children.len > 0 || !docs->bits || !window.all_have)
        return collect_dates(base, batch, err);
    if (!agg_reserve(base->arena, &collector->waiting, collector->waiting.len + 1, err))
        return false;
    collector->waiting.items[collector->waiting.len++] =
        (WaitingWindow){*docs->bits, docs->window, docs->whole};
    collector->reached = (KeyRange){MIN(collector->reached.min, window.bounds.max),
                                    MAX(collector->reached.max, window.bounds.min)};
    return true;
}

static bool auto_date_leave(Collector *base, Error *err)
{
    AutoDateCollector *collector = (AutoDateCollector *)base;
    if (collector->reached.min < collector->reached.max) {
        if (!agg_reserve(base->arena, &collector->owners, 1, err))
            return false;
        OwnerDates *owner = collector->owners.items;
        owner->level =
            needed_level((const AutoDateAgg *)base->agg, collector->reached, owner->level);
    }
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    VEC_FOR_EACH(it, &collector->waiting) {
        DocBatch docs = {it->window, window_list(&it->docs, offsets), offsets, &it->docs,
                         it->whole};
        if (!collect_dates(base, &(AggBatch){.docs = docs, .owner_span = 1}, err) ||
            !task_check(base->run->plan->shard->task, err))
            return false;
    }
    collector->waiting.len = 0;
    return true;
}

static Rounding rounding_at(const AutoDateAgg *agg, int level)
{
    Rounding rounding = rounding_of_unit(levels[level].unit);
    rounding.zone = agg->zone;
    return rounding;
}

static bool auto_date_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result,
                             Error *err)
{
    const AutoDateAgg *agg = (const AutoDateAgg *)base->agg;
    OwnerDates all = {0};
    VEC_FOR_EACH(slot, &slots) {
        const AutoDateCollector *collector = agg_slot_collector(finish, base->agg, *slot);
        if (slot->owner < collector->owners.capacity &&
            collector->owners.items[slot->owner].has_any)
            widen(agg, &all, collector->owners.items[slot->owner].range);
    }
    *result = NULL;
    if (!all.has_any)
        return true;
    Joinable joinable;
    if (!joinable_of_slots(&joinable, base->agg, finish, slots, err))
        return false;
    const BoundAutoDate *bound = (const BoundAutoDate *)base;
    Rounding rounding = rounding_at(agg, all.level);
    for (KeyedItem *part = joinable.parts; part < joinable.parts + joinable.len; part++)
        part->key = rounding_floor(&rounding, key_instant(bound, part->key));
    VEC_FOR_EACH(part, &joinable.later)
        part->previous = rounding_floor(&rounding, key_instant(bound, part->previous));
    const BucketList *list = joinable_list(&joinable, base->agg, finish, err);
    if (list)
        *result = arena_copy(finish->arena, &(AutoDates){*list, all.range}, sizeof(AutoDates));
    return list != NULL;
}

static bool auto_date_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                            void **result, Error *err)
{
    AutoDates *merged = arena_copy(arena, parts[0], sizeof *merged);
    for (size_t i = 1; i < count; i++) {
        KeyRange range = ((const AutoDates *)parts[i])->range;
        merged->range.min = MIN(merged->range.min, range.min);
        merged->range.max = MAX(merged->range.max, range.max);
    }
    if (!bucket_list_merge(agg, parts, count, arena, result, err))
        return false;
    merged->list = *(const BucketList *)*result;
    *result = merged;
    return true;
}

static void auto_date_transfer(const Agg *agg, void **result, Transfer *t)
{
    AutoDates *dates = transfer_object(t, result, sizeof *dates);
    transfer_signed(t, &dates->range.min);
    transfer_near(t, &dates->range.max, dates->range.min);
    transfer_require(t, dates->range.min > -ROUNDING_MAX_MILLIS &&
                            dates->range.min <= dates->range.max &&
                            dates->range.max < ROUNDING_MAX_MILLIS);
    joinable_transfer(agg, &dates->list, t);
}

/* The starts of the units that the dates meet, and how many make a bucket. */
typedef struct DateScale {
    int level, multiple;
    VEC(int64_t) starts;
} DateScale;

static bool choose_scale(const AutoDateAgg *agg, KeyRange dates, DateScale *scale,
                         AggRender *render, Error *err)
{
    for (scale->level = needed_level(agg, dates, 0);; scale->level++) {
        const DateLevel *level = &levels[scale->level];
        Rounding rounding = rounding_at(agg, scale->level);
        scale->starts.len = 0;
        for (int64_t start = rounding_floor(&rounding, dates.min); start <= dates.max;
             start = rounding_next(&rounding, start)) {
            if (!agg_check_bucket_count((int64_t)scale->starts.len / level->largest_multiple,
                                        render->options->max_buckets, err) ||
                !agg_reserve(render->arena, &scale->starts, scale->starts.len + 1, err))
                return false;
            scale->starts.items[scale->starts.len++] = start;
        }
        for (const int *multiple = level->multiples; *multiple; multiple++) {
            scale->multiple = *multiple;
            if ((int64_t)scale->starts.len <= agg->buckets * *multiple)
                return true;
        }
        if (scale->level == LEVEL_COUNT - 1)
            return true;
    }
}

static bool auto_date_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const AutoDateAgg *agg = (const AutoDateAgg *)base;
    const AutoDates *dates = result;
    DateScale scale = {.level = agg->least_level, .multiple = 1};
    JsonWriter *out = render->out;
    if (dates && !choose_scale(agg, dates->range, &scale, render, err))
        return false;
    bucket_list_render_begin(out, false);
    for (size_t unit = 0, at = 0; unit < scale.starts.len;) {
        int64_t start = scale.starts.items[unit];
        unit += (size_t)scale.multiple;
        int64_t last = unit < scale.starts.len ? scale.starts.items[unit] - 1 : INT64_MAX;
        Bucket bucket;
        if (!joinable_take(base, &dates->list, &at, last, render->arena, &bucket, err))
            return false;
        json_begin_object(out);
        if (agg_render_has_text(render, base))
            json_put_string(out, "key_as_string", agg_render_key_text(render, base, start));
        json_put_int(out, "key", start);
        if (!bucket_render_close(base, &bucket, render, err))
            return false;
    }
    bucket_list_render_end(out, false);
    json_put_string(
        out, "interval",
        arena_format(render->arena, "%d%s", scale.multiple, levels[scale.level].letter));
    return true;
}

const AggType auto_date_histogram_agg_type = {
    .name = "auto_date_histogram",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_WHOLE_DATES,
    .agg_size = sizeof(AutoDateAgg),
    .bound_size = sizeof(BoundAutoDate),
    .collector_size = sizeof(AutoDateCollector),
    .parse = auto_date_parse,
    .bind = auto_date_bind,
    .enter = auto_date_enter,
    .collect = auto_date_collect,
    .leave = auto_date_leave,
    .finish = auto_date_finish,
    .merge = auto_date_merge,
    .transfer = auto_date_transfer,
    .render = auto_date_render,
};
