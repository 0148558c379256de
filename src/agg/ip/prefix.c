/* `ip_prefix`: a bucket for each subnet of one length. A subnet's addresses are a run of ordinals,
 * so binding lists the shard's subnets, and tables are keyed by the place in that list. */
#include "agg/buckets/list.h"
#include "base/compare.h"
#include "mapping/values/address.h"
#include <inttypes.h>
#include <stdlib.h>

enum { ADDRESS_BITS = 8 * ADDRESS_LEN, IPV4_BITS = 32, CHECK_EVERY = 1024 };

typedef unsigned __int128 Address;

#define IPV4_SPACE ((Address)0xffff << IPV4_BITS)

typedef struct IpPrefixAgg {
    Agg base;
    int64_t length, min_doc_count;
    bool is_ipv6, appends_length, keyed;
    Address mask;
} IpPrefixAgg;

typedef struct SubnetRun {
    Address subnet;
    uint32_t *places; /* Of its first ordinal, in its segment's array. */
    uint32_t len;
} SubnetRun;

typedef struct BoundIpPrefix {
    BoundAgg base;
    VEC(SubnetRun) subnets; /* Ascending; in the end, one for each subnet. */
    uint32_t **places;      /* By segment and ordinal. */
} BoundIpPrefix;

typedef struct IpPrefixCollector {
    BucketTable table;
    VEC(uint32_t) indexes;
} IpPrefixCollector;

static bool parse_option(IpPrefixAgg *agg, const Json *member, Error *err)
{
    if (json_key_is(member, "prefix_length"))
        return json_read_int64(member, &agg->length, err);
    if (json_key_is(member, "min_doc_count"))
        return agg_option_read_count(member, "min_doc_count", 1, agg->base.name,
                                     &agg->min_doc_count, err);
    if (json_key_is(member, "is_ipv6"))
        return json_read_bool(member, &agg->is_ipv6, err);
    if (json_key_is(member, "append_prefix_length"))
        return json_read_bool(member, &agg->appends_length, err);
    if (json_key_is(member, "keyed"))
        return json_read_bool(member, &agg->keyed, err);
    return agg_read_common_option(&agg->base, member, err);
}

static bool ip_prefix_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    IpPrefixAgg *agg = (IpPrefixAgg *)base;
    agg->length = -1;
    JSON_FOR_EACH(member, body) {
        if (!parse_option(agg, member, err))
            return false;
    }
    int bits = agg->is_ipv6 ? ADDRESS_BITS : IPV4_BITS;
    if (agg->length < 0 || agg->length > bits)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[prefix_length] must be in range [0, %d] for aggregation [%.*s]", bits,
                         STR_ARG(base->name));
    int host_bits = bits - (int)agg->length;
    agg->mask = host_bits < ADDRESS_BITS ? ~(Address)0 << host_bits : 0;
    base->drops_buckets = agg->min_doc_count > 1;
    return true;
}

static Address masked_address(const IpPrefixAgg *agg, ValuesTerms *terms, uint32_t ordinal)
{
    Str term = values_terms_get(terms, ordinal);
    uint64_t halves[2] = {0};
    if (term.len == ADDRESS_LEN)
        memcpy(halves, term.ptr, ADDRESS_LEN);
    return ((Address)__builtin_bswap64(halves[0]) << 64 | __builtin_bswap64(halves[1])) & agg->mask;
}

static Str address_term(Address address, Arena *arena)
{
    uint64_t halves[2] = {__builtin_bswap64((uint64_t)(address >> 64)),
                          __builtin_bswap64((uint64_t)address)};
    return (Str){arena_copy(arena, halves, ADDRESS_LEN), ADDRESS_LEN};
}

/* Gallops, so that a large subnet costs a few look-ups. */
static uint32_t run_end(const IpPrefixAgg *agg, ValuesTerms *terms, uint32_t inside, Address subnet)
{
    enum { WALKED = 8 };
    uint32_t step = 1, outside = terms->count;
    for (uint32_t tries = 0; step<outside - inside; step *= ++tries> WALKED ? 4 : 1) {
        if (masked_address(agg, terms, inside + step) != subnet) {
            outside = inside + step;
            break;
        }
        inside += step;
    }
    while (outside - inside > 1) {
        uint32_t middle = inside + (outside - inside) / 2;
        *(masked_address(agg, terms, middle) == subnet ? &inside : &outside) = middle;
    }
    return outside;
}

static bool list_runs(BoundIpPrefix *bound, const ShardContext *shard, size_t segment, Error *err)
{
    const IpPrefixAgg *agg = (const IpPrefixAgg *)bound->base.agg;
    ValuesTerms terms = {0};
    values_terms_open(&terms, &bound->base.source, &shard->view->items[segment], shard->arena);
    uint32_t *places = agg_raw_array(shard->arena, uint32_t, terms.count, err);
    bound->places[segment] = places;
    for (uint32_t first = 0, end; places && first < terms.count; first = end) {
        Address subnet = masked_address(agg, &terms, first);
        end = run_end(agg, &terms, first, subnet);
        /* As in Elasticsearch, any address counts as IPv4 by its last four bytes. */
        if (!agg->is_ipv6)
            subnet = IPV4_SPACE | (uint32_t)subnet;
        if (!agg_reserve(shard->arena, &bound->subnets, bound->subnets.len + 1, err) ||
            (bound->subnets.len % CHECK_EVERY == 0 && !task_check(shard->task, err)))
            return false;
        bound->subnets.items[bound->subnets.len++] =
            (SubnetRun){subnet, places + first, end - first};
    }
    return places != NULL;
}

static bool sort_runs(BoundIpPrefix *bound, KeyedItem *order, Arena *arena, Error *err)
{
    size_t count = bound->subnets.len;
    SubnetRun *runs = bound->subnets.items, *sorted = agg_raw_array(arena, SubnetRun, count, err);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i].item = i;
    for (int shift = 0; shift < ADDRESS_BITS; shift += 64) {
        for (size_t i = 0; i < count; i++)
            order[i].key = key_from_unsigned((uint64_t)(runs[order[i].item].subnet >> shift));
        sort_keyed_items(order, count, 0, order + count);
    }
    for (size_t i = 0; i < count; i++)
        sorted[i] = runs[order[i].item];
    bound->subnets.items = sorted;
    return true;
}

static bool ip_prefix_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    BoundIpPrefix *bound = (BoundIpPrefix *)base;
    bound->places = arena_array(shard->arena, uint32_t *, shard->view->len);
    for (size_t segment = 0; segment < shard->view->len; segment++) {
        if (!list_runs(bound, shard, segment, err))
            return false;
    }
    size_t count = bound->subnets.len, distinct = 0;
    KeyedItem *order = agg_raw_array(shard->arena, KeyedItem, 2 * count, err);
    if (!order || !sort_runs(bound, order, shard->arena, err))
        return false;
    SubnetRun *runs = bound->subnets.items;
    for (size_t i = 0; i < count; i++) {
        SubnetRun run = runs[i];
        if (distinct == 0 || run.subnet != runs[distinct - 1].subnet)
            runs[distinct++] = run;
        for (uint32_t n = 0; n < run.len; n++)
            run.places[n] = (uint32_t)distinct - 1;
    }
    bound->subnets.len = distinct;
    return true;
}

static bool ip_prefix_enter(Collector *collector, Error *err)
{
    int64_t count = (int64_t)((const BoundIpPrefix *)collector->bound)->subnets.len;
    return bucket_table_enter((BucketTable *)collector, (KeyRange){0, count - 1}, false, err);
}

static bool ip_prefix_collect(Collector *base, const AggBatch *batch, Error *err)
{
    IpPrefixCollector *collector = (IpPrefixCollector *)base;
    const BoundIpPrefix *bound = (const BoundIpPrefix *)base->bound;
    const uint32_t *places = bound->places[base->run->segment_index];
    ColumnValues values;
    if (!values_read_ordinals(&base->values, &batch->docs, &values, err) ||
        !agg_reserve(base->arena, &collector->indexes, values.count, err))
        return false;
    uint32_t *indexes = collector->indexes.items, last = base->values.terms.count - 1;
    for (uint32_t i = 0; i < values.count; i++)
        indexes[i] = places[MIN(values.ordinals[i], last)];
    values_sort_rows(values.rows, values.count, indexes, sizeof *indexes, compare_u32);
    KeyIndexes keys = {values.count, values.rows, indexes, 0, (uint32_t)bound->subnets.len};
    return bucket_table_collect_indexes(&collector->table, batch, keys, err);
}

static bool ip_prefix_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result,
                             Error *err)
{
    const SubnetRun *subnets = ((const BoundIpPrefix *)base)->subnets.items;
    BucketList *list = bucket_list_of_slots(base->agg, finish, slots, KEY_RANGE_ALL, err);
    if (!list)
        return false;
    list->keys = BUCKET_KEYS_TERM;
    VEC_FOR_EACH(bucket, list) {
        bucket->term = address_term(subnets[bucket->key].subnet, finish->arena);
        bucket->key = 0;
    }
    *result = list;
    return true;
}

static void ip_prefix_transfer(const Agg *agg, void **result, Transfer *t)
{
    bucket_result_transfer(agg, result, (BucketRules){.keys = BUCKET_KEYS_TERM}, t);
}

static bool ip_prefix_render(const Agg *base, const void *result, AggRender *render, Error *err)
{
    const IpPrefixAgg *agg = (const IpPrefixAgg *)base;
    const BucketList *list = result ? result : &(BucketList){0};
    JsonWriter *out = render->out;
    render->text.len = 0;
    address_print(address_term(IPV4_SPACE | (uint32_t)agg->mask, render->arena), &render->text);
    Str netmask = arena_copy_str(render->arena, buf_str(&render->text));
    bucket_list_render_begin(out, agg->keyed);
    VEC_FOR_EACH(bucket, list) {
        if (bucket->doc_count < agg->min_doc_count)
            continue;
        render->text.len = 0;
        address_print(bucket->term, &render->text);
        if (agg->appends_length)
            buf_format(&render->text, "/%" PRId64, agg->length);
        bucket_render_open(out, buf_str(&render->text), agg->keyed);
        if (!agg->is_ipv6)
            json_put_string(out, "netmask", netmask);
        json_put_bool(out, "is_ipv6", agg->is_ipv6);
        json_put_int(out, "prefix_length", agg->length);
        if (!bucket_render_close(base, bucket, render, err))
            return false;
    }
    bucket_list_render_end(out, agg->keyed);
    return true;
}

const AggType ip_prefix_agg_type = {
    .name = "ip_prefix",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_ADDRESSES,
    .agg_size = sizeof(IpPrefixAgg),
    .bound_size = sizeof(BoundIpPrefix),
    .collector_size = sizeof(IpPrefixCollector),
    .parse = ip_prefix_parse,
    .bind = ip_prefix_bind,
    .enter = ip_prefix_enter,
    .collect = ip_prefix_collect,
    .finish = ip_prefix_finish,
    .merge = bucket_list_merge,
    .transfer = ip_prefix_transfer,
    .render = ip_prefix_render,
};
