/* `variable_width_histogram`: clusters of nearby values. A shard counts each value, and cuts them
 * into up to `shard_size` runs: at wide gaps, and otherwise by equal shares. In the end, the two
 * clusters whose means are nearest are joined until `buckets` are left. */
#include "agg/buckets/joinable.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { DEFAULT_BUCKETS = 10, CLUSTERS_PER_BUCKET = 50 };

typedef struct VariableWidthAgg {
    Agg base;
    int64_t buckets, shard_size;
} VariableWidthAgg;

typedef struct Cluster {
    double min, mean, max;
    int64_t values;
} Cluster;

typedef struct Clusters {
    BucketList list; /* Keyed by the clusters' means. */
    Cluster *items;
    size_t len, capacity;
} Clusters;

static bool parse_option(VariableWidthAgg *agg, const Json *member, Error *err)
{
    Str name = agg->base.name;
    int64_t buffer; /* It trades accuracy for memory, and here every value is counted. */
    if (json_key_is(member, "buckets"))
        return agg_option_read_count(member, "buckets", 1, name, &agg->buckets, err);
    if (json_key_is(member, "shard_size"))
        return agg_option_read_count(member, "shard_size", 1, name, &agg->shard_size, err);
    if (json_key_is(member, "initial_buffer"))
        return agg_option_read_count(member, "initial_buffer", 1, name, &buffer, err);
    return agg_read_common_option(&agg->base, member, err);
}

static bool variable_width_parse(Agg *base, UNUSED Arena *arena, const Json *body, Error *err)
{
    VariableWidthAgg *agg = (VariableWidthAgg *)base;
    agg->buckets = DEFAULT_BUCKETS;
    base->drops_buckets = true;
    JSON_FOR_EACH(member, body) {
        if (!parse_option(agg, member, err))
            return false;
    }
    agg->buckets = MIN(agg->buckets, INT32_MAX);
    agg->shard_size =
        agg->shard_size ? MAX(agg->shard_size, agg->buckets) : agg->buckets * CLUSTERS_PER_BUCKET;
    return true;
}

static bool variable_width_enter(Collector *collector, Error *err)
{
    return bucket_table_enter((BucketTable *)collector, collector->values.bounds, false, err);
}

static bool variable_width_collect(Collector *collector, const AggBatch *batch, Error *err)
{
    ColumnValues values;
    return values_read_keys(&collector->values, &batch->docs, &values, err) &&
           joinable_collect((JoinableCollector *)collector, batch, values, collector->values.bounds,
                            err);
}

static void absorb(Cluster *cluster, const Cluster *other)
{
    double own = (double)cluster->values, added = (double)other->values;
    cluster->mean = (cluster->mean * own + other->mean * added) / (own + added);
    cluster->min = fmin(cluster->min, other->min);
    cluster->max = fmax(cluster->max, other->max);
    cluster->values += other->values;
}

/* Either kind of cut is made at most half of `shard_size` times. Sets `starts` to each cluster's
 * least key. */
static void cut(const BoundAgg *bound, const Joinable *values, Clusters *clusters, int64_t *starts)
{
    const ValuesSource *source = &bound->source;
    const KeyedItem *parts = values->parts;
    int64_t wanted = ((const VariableWidthAgg *)bound->agg)->shard_size, distinct = 0, total = 0;
    for (size_t i = 0; i < values->len; i++) {
        distinct += i == 0 || parts[i].key != parts[i - 1].key;
        total += joinable_count(values, parts[i]);
    }
    double cuts = ceil((double)wanted / 2), share = (double)total / cuts;
    double gap = (values_key_to_double(source, parts[values->len - 1].key) -
                  values_key_to_double(source, parts[0].key)) /
                 cuts;
    Cluster *last = NULL;
    for (size_t i = 0; i < values->len;) {
        int64_t key = parts[i].key;
        double value = values_key_to_double(source, key);
        Cluster one = {value, value, value, 0};
        for (; i < values->len && parts[i].key == key; i++)
            one.values += joinable_count(values, parts[i]);
        if (!last || distinct <= wanted || value - last->min > gap ||
            (double)last->values >= share) {
            starts[clusters->len] = key;
            *(last = &clusters->items[clusters->len++]) = one;
        } else {
            absorb(last, &one);
        }
    }
}

/* Turns each key into the mean of its cluster. */
static void assign(Joinable *values, const Clusters *clusters, const int64_t *starts)
{
    for (size_t i = 0, at = 0; i < values->len; i++) {
        at += at + 1 < clusters->len && values->parts[i].key == starts[at + 1];
        values->parts[i].key = key_from_double(clusters->items[at].mean);
    }
    VEC_FOR_EACH(part, &values->later) {
        size_t at = sorted_keys_below(starts, clusters->len, part->previous + 1) - 1;
        part->previous = key_from_double(clusters->items[at].mean);
    }
}

static bool variable_width_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots,
                                  void **result, Error *err)
{
    Joinable values;
    if (!joinable_of_slots(&values, bound->agg, finish, slots, err))
        return false;
    size_t len = values.len, wanted = (size_t)((const VariableWidthAgg *)bound->agg)->shard_size;
    Clusters *clusters = *result = len ? arena_new(finish->arena, Clusters) : NULL;
    if (len == 0)
        return true;
    /* Rounding may make a cut or two more. */
    size_t most = len / 2 > wanted ? 2 * wanted + 2 : len;
    int64_t *starts = agg_raw_array(finish->arena, int64_t, most, err);
    if (!starts || !agg_reserve(finish->arena, clusters, most, err))
        return false;
    cut(bound, &values, clusters, starts);
    assign(&values, clusters, starts);
    const BucketList *list = joinable_list(&values, bound->agg, finish, err);
    if (list)
        clusters->list = *list;
    return list != NULL;
}

static bool variable_width_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                                 void **result, Error *err)
{
    Clusters *all = arena_new(arena, Clusters);
    for (size_t i = 0; i < count; i++) {
        const Clusters *part = parts[i];
        if (!agg_reserve(arena, all, all->len + part->len, err))
            return false;
        memcpy(all->items + all->len, part->items, part->len * sizeof(Cluster));
        all->len += part->len;
    }
    if (!bucket_list_merge(agg, parts, count, arena, result, err))
        return false;
    all->list = *(const BucketList *)*result;
    *result = all;
    return true;
}

static void variable_width_transfer(const Agg *agg, void **result, Transfer *t)
{
    Clusters *clusters = transfer_object(t, result, sizeof *clusters);
    transfer_vec(t, clusters, SIZE_MAX);
    transfer_require(t, clusters->len > 0);
    VEC_FOR_EACH(cluster, clusters) {
        transfer_double(t, &cluster->min);
        transfer_double(t, &cluster->mean);
        transfer_double(t, &cluster->max);
        transfer_count(t, &cluster->values);
    }
    joinable_transfer(agg, &clusters->list, t);
}

static int compare_means(const void *a, const void *b)
{
    const Cluster *left = a, *right = b;
    int order = COMPARE(key_from_double(left->mean), key_from_double(right->mean));
    return order ? order : COMPARE(left->values, right->values);
}

/* A tournament over the distances from each cluster to the next, which knows the first least. */
typedef struct Distances {
    double *nodes; /* Node i has the children 2i and 2i + 1. */
    size_t leaves;
} Distances;

static void set_distance(Distances distances, size_t cluster, double distance)
{
    size_t node = distances.leaves + cluster;
    for (distances.nodes[node] = distance; node > 1; node /= 2)
        distances.nodes[node / 2] = fmin(distances.nodes[node], distances.nodes[node ^ 1]);
}

static size_t nearest_pair(Distances distances)
{
    size_t node = 1;
    while (node < distances.leaves)
        node = 2 * node + (distances.nodes[2 * node + 1] < distances.nodes[2 * node]);
    return node - distances.leaves;
}

/* Joins `clusters` into their earlier neighbours. Those that are left form a list through `next`.
 */
static bool join_nearest(Cluster *clusters, size_t count, size_t wanted, size_t *next, Arena *arena,
                         Error *err)
{
    Distances distances = {.leaves = 1};
    while (distances.leaves < count)
        distances.leaves *= 2;
    size_t *previous = next + count;
    if (!(distances.nodes = agg_raw_array(arena, double, 2 * distances.leaves, err)))
        return false;
    for (size_t i = 0; i < 2 * distances.leaves; i++)
        distances.nodes[i] = INFINITY;
    for (size_t i = 0; i < count; i++) {
        next[i] = i + 1;
        previous[i + 1] = i;
        if (i + 1 < count)
            set_distance(distances, i, fmin(clusters[i + 1].mean - clusters[i].mean, DBL_MAX));
    }
    for (size_t left = count; left > wanted || distances.nodes[1] == 0; left--) {
        size_t kept = nearest_pair(distances), gone = next[kept];
        absorb(&clusters[kept], &clusters[gone]);
        next[kept] = next[gone];
        previous[next[kept]] = kept;
        set_distance(distances, gone, INFINITY);
        for (size_t i = kept ? previous[kept] : 0; i <= kept; i = next[i])
            set_distance(distances, i,
                         next[i] < count ? fmin(clusters[next[i]].mean - clusters[i].mean, DBL_MAX)
                                         : INFINITY);
    }
    return true;
}

static void render_value(const Agg *agg, const char *key, const char *text_key, double value,
                         AggRender *render)
{
    json_put_double(render->out, key, value);
    if (agg_render_has_text(render, agg))
        json_put_string(render->out, text_key, agg_render_double_text(render, agg, value));
}

static bool render_clusters(const Agg *agg, const Clusters *given, AggRender *render, Error *err)
{
    size_t count = given->len;
    Cluster *clusters = arena_copy(render->arena, given->items, count * sizeof *clusters);
    int64_t *keys = arena_array(render->arena, int64_t, count);
    size_t *next = arena_array(render->arena, size_t, 2 * count + 1);
    qsort(clusters, count, sizeof *clusters, compare_means);
    for (size_t i = 0; i < count; i++)
        keys[i] = key_from_double(clusters[i].mean);
    if (!join_nearest(clusters, count, (size_t)((const VariableWidthAgg *)agg)->buckets, next,
                      render->arena, err))
        return false;
    for (size_t i = 0, at = 0; i < count; i = next[i]) {
        Cluster *cluster = &clusters[i], *after = next[i] < count ? &clusters[next[i]] : NULL;
        /* Clusters from different shards may overlap, and then meet halfway. */
        if (after && after->min < cluster->max)
            after->min = cluster->max = (after->min + cluster->max) / 2;
        json_begin_object(render->out);
        render_value(agg, "min", "min_as_string", cluster->min, render);
        render_value(agg, "key", "key_as_string", cluster->mean, render);
        render_value(agg, "max", "max_as_string", cluster->max, render);
        Bucket bucket;
        if (!joinable_take(agg, &given->list, &at, keys[next[i] - 1], render->arena, &bucket,
                           err) ||
            !bucket_render_close(agg, &bucket, render, err))
            return false;
    }
    return true;
}

static bool variable_width_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    bucket_list_render_begin(render->out, false);
    if (result && !render_clusters(agg, result, render, err))
        return false;
    bucket_list_render_end(render->out, false);
    return true;
}

const AggType variable_width_histogram_agg_type = {
    .name = "variable_width_histogram",
    .family = AGG_MULTI_BUCKET,
    .values = VALUES_NUMBERS,
    .agg_size = sizeof(VariableWidthAgg),
    .collector_size = sizeof(JoinableCollector),
    .parse = variable_width_parse,
    .enter = variable_width_enter,
    .collect = variable_width_collect,
    .finish = variable_width_finish,
    .merge = variable_width_merge,
    .transfer = variable_width_transfer,
    .render = variable_width_render,
};
