/* `ip_range`: a bucket for each span of addresses, from included to excluded, or CIDR block. */
#include "agg/bucket/range.h"
#include "mapping/values/address.h"
#include <stdlib.h>

typedef struct AddressRange {
    Str name;
    Str ends[2]; /* Empty for open. */
    size_t place;
} AddressRange;

typedef struct IpRangeAgg {
    RangeAgg base;
    AddressRange *sorted;
} IpRangeAgg;

typedef struct IpRangeCollector {
    FixedCollector fixed;
    BoundRange *ranges;
    TermsCursor *cursor;
} IpRangeCollector;

static bool read_block(const Json *mask, Arena *arena, Str ends[2], Error *err)
{
    static const char zeros[ADDRESS_LEN];
    if (!address_parse_block(mask->text, arena, &ends[0], &ends[1], err))
        return false;
    uint8_t *after = arena_copy(arena, ends[1].ptr, ADDRESS_LEN);
    for (size_t i = ADDRESS_LEN; i > 0 && ++after[i - 1] == 0;)
        i--;
    ends[1].ptr = (const char *)after;
    for (size_t end = 0; end < 2; end++) {
        if (memcmp(ends[end].ptr, zeros, ADDRESS_LEN) == 0)
            ends[end] = STR_NONE;
    }
    return true;
}

static int compare_ranges(const void *a, const void *b)
{
    const AddressRange *left = a, *right = b;
    int order = str_compare(left->ends[0], right->ends[0]);
    order = order ? order : COMPARE(right->ends[1].len, left->ends[1].len);
    order = order ? order : str_compare(left->ends[1], right->ends[1]);
    return order ? order : COMPARE(left->place, right->place);
}

static bool ip_range_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    IpRangeAgg *agg = (IpRangeAgg *)base;
    if (!range_parse_options(&agg->base, arena, body, (const char *[]){NULL}, err))
        return false;
    size_t count = agg->base.ranges.len;
    agg->sorted = arena_array(arena, AddressRange, count);
    for (size_t i = 0; i < count; i++) {
        const RangeRequest *given = &agg->base.ranges.items[i];
        AddressRange *range = &agg->sorted[i];
        range->place = i;
        range->name = given->name.ptr || !given->mask ? given->name : given->mask->text;
        if (given->mask && !read_block(given->mask, arena, range->ends, err))
            return false;
        for (size_t end = 0; !given->mask && end < 2; end++) {
            if (given->ends[end] &&
                !address_parse(given->ends[end]->text, arena, &range->ends[end], err))
                return false;
        }
    }
    qsort(agg->sorted, count, sizeof *agg->sorted, compare_ranges);
    return true;
}

static void match_addresses(FixedCollector *collector, uint32_t window, WindowBits *sets)
{
    range_match(collector, ((IpRangeCollector *)collector)->ranges, window, sets);
}

static bool ip_range_enter(Collector *base, Error *err)
{
    IpRangeCollector *collector = (IpRangeCollector *)base;
    const IpRangeAgg *agg = (const IpRangeAgg *)base->agg;
    const Terms *terms = base->values.terms.stored;
    size_t count = agg->base.ranges.len;
    if (!collector->ranges) {
        collector->ranges = arena_array(base->arena, BoundRange, count);
        collector->cursor = terms_cursor_create(base->arena);
    }
    if (terms)
        terms_cursor_bind(collector->cursor, terms);
    for (size_t i = 0; i < count; i++) {
        const Str *ends = agg->sorted[i].ends;
        BoundRange *range = &collector->ranges[i];
        TermRange span = {ends[0], ends[1], true, false};
        range->holds_missing = base->bound->source.has_missing &&
                               term_range_holds(&span, base->bound->source.missing_term);
        range->stored = KEY_RANGE_NONE;
        if (!terms)
            continue;
        int64_t first = ends[0].len ? terms_rank(collector->cursor, ends[0]) : 0;
        int64_t end = ends[1].len ? terms_rank(collector->cursor, ends[1]) : terms->count;
        if (first < end)
            range->stored = (KeyRange){first, end - 1};
    }
    return fixed_enter(&collector->fixed, count, match_addresses, err);
}

static void render_head(const AddressRange *range, bool keyed, AggRender *render)
{
    Buf *text = &render->text;
    size_t starts[3] = {0};
    text->len = 0;
    for (size_t end = 0; end < 2; end++) {
        if (range->ends[end].len)
            address_print(range->ends[end], text);
        else
            buf_append_char(text, '*');
        buf_append_char(text, '-');
        starts[end + 1] = text->len;
    }
    Str name = range->name.ptr ? range->name : str_slice(buf_str(text), 0, text->len - 1);
    bucket_render_open(render->out, name, keyed);
    for (size_t end = 0; end < 2; end++) {
        if (range->ends[end].len)
            json_put_string(render->out, end ? "to" : "from",
                            str_slice(buf_str(text), starts[end], starts[end + 1] - 1));
    }
}

static bool ip_range_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const IpRangeAgg *agg = (const IpRangeAgg *)base;
    bucket_list_render_begin(render->out, agg->base.keyed);
    for (size_t i = 0; i < agg->base.ranges.len; i++) {
        Bucket bucket = bucket_list_get(result, (int64_t)i);
        render_head(&agg->sorted[i], agg->base.keyed, render);
        if (!bucket_render_close(base, &bucket, render, err))
            return false;
    }
    bucket_list_render_end(render->out, agg->base.keyed);
    return true;
}

const AggType ip_range_agg_type = {
    .name = "ip_range",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_ADDRESSES,
    .agg_size = sizeof(IpRangeAgg),
    .collector_size = sizeof(IpRangeCollector),
    .parse = ip_range_parse,
    .enter = ip_range_enter,
    .render = ip_range_render,
    FIXED_BUCKET_STAGES,
};
