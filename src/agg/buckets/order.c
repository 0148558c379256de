#include "agg/buckets/order.h"
#include <math.h>

static bool invalid_path(Str path, const char *problem, Str name, const char *rest, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Invalid aggregation order path [%.*s]. %s [%.*s]%s", STR_ARG(path), problem,
                     STR_ARG(name), rest);
}

static const Agg *find_child(const Agg *parent, Str name, size_t *place)
{
    for (*place = 0; *place < parent->children.len; ++*place) {
        if (str_equals(parent->children.items[*place]->name, name))
            return parent->children.items[*place];
    }
    return NULL;
}

/* Splits `name[metric]`, and `name.metric` unless that is a child's whole name. */
static Str split_metric_name(const Agg *parent, Str *element)
{
    size_t place, at = str_find(*element, '['), end = element->len;
    if (at != STR_NOT_FOUND && str_ends_with(*element, STR("]")))
        end--;
    else
        at = find_child(parent, *element, &place) ? STR_NOT_FOUND : str_find_last(*element, '.');
    /* A percentile's name has a dot of its own. */
    if (at != STR_NOT_FOUND && end == element->len &&
        !find_child(parent, str_slice(*element, 0, at), &place))
        at = str_find(*element, '.');
    if (at == STR_NOT_FOUND)
        return STR_NONE;
    Str metric_name = str_slice(*element, at + 1, end);
    element->len = at;
    return metric_name;
}

static bool parse_path(OrderRule *rule, const Agg *agg, Str path, Arena *arena, Error *err)
{
    Str rest = path, element;
    while (str_split_next(&rest, '>', &element)) {
        if (rest.len == 0)
            rule->metric_name = split_metric_name(agg, &element);
        size_t place;
        agg = find_child(agg, element, &place);
        if (!agg)
            return invalid_path(path, "The provided aggregation", element,
                                " either does not exist, or is a pipeline aggregation and cannot "
                                "be used to sort the buckets.",
                                err);
        if (agg->type->family == AGG_MULTI_BUCKET)
            return invalid_path(path, "Can't sort on the multi-bucket aggregation", element, "",
                                err);
        vec_push(arena, &rule->path, place);
    }
    double ignored;
    if (rule->path.len > 0 && agg->type->metric &&
        agg->type->metric(agg, NULL, rule->metric_name, &ignored))
        return true;
    if (rule->metric_name.len == 0)
        return invalid_path(path, "Missing value key in", agg->name,
                            " which refers to a multi-value metric aggregation", err);
    return invalid_path(path, "Unknown value key", rule->metric_name, "", err);
}

static bool parse_rule(OrderRule *rule, const Agg *agg, const Json *json, Arena *arena, Error *err)
{
    if (json->type != JSON_OBJECT || json->len == 0)
        return error_set(err, ERR_PARSING, "Must specify at least one field for [order]");
    if (json->len > 1)
        return error_set(err, ERR_PARSING,
                         "Each object in [order] takes one field; list several in an array");
    const Json *member = json + 1;
    rule->ascending = str_equals_ignoring_case(member->text, STR("asc"));
    if (!rule->ascending && !str_equals_ignoring_case(member->text, STR("desc")))
        return error_set(err, ERR_PARSING, "Unknown order direction [%.*s]", STR_ARG(member->text));
    rule->by = json_key_is(member, "_count") ? ORDER_BY_COUNT
               : json_key_is(member, "_key") ? ORDER_BY_KEY
                                             : ORDER_BY_METRIC;
    return rule->by != ORDER_BY_METRIC || parse_path(rule, agg, member->key, arena, err);
}

bool bucket_order_parse(BucketOrder *order, const Agg *agg, const Json *json, bool by_count,
                        Arena *arena, Error *err)
{
    size_t given = json ? agg_option_item_count(json) : 0;
    *order = (BucketOrder){.agg = agg, .items = arena_array(arena, OrderRule, given + 2)};
    if (given == 0 && by_count)
        order->items[order->len++].by = ORDER_BY_COUNT;
    bool has_key = false;
    const Json *item = json ? agg_option_first_item(json) : NULL;
    for (size_t i = 0; i < given; i++, item += item->span) {
        OrderRule rule = {0};
        if (!parse_rule(&rule, agg, item, arena, err))
            return false;
        if (has_key)
            continue;
        order->items[order->len++] = rule;
        order->has_metric |= rule.by == ORDER_BY_METRIC;
        has_key = rule.by == ORDER_BY_KEY;
    }
    if (!has_key)
        order->items[order->len++] = (OrderRule){.by = ORDER_BY_KEY, .ascending = true};
    return true;
}

bool bucket_order_finish_metrics(const BucketOrder *order, AggFinish *finish, AggSlots slots,
                                 void **children, Error *err)
{
    VEC_FOR_EACH(rule, order) {
        if (rule->by != ORDER_BY_METRIC)
            continue;
        size_t place = rule->path.items[0];
        const Agg *child = order->agg->children.items[place];
        if (!child->type->finish(finish->plan->bound[child->id], finish, slots, &children[place],
                                 err))
            return false;
    }
    return true;
}

static int64_t metric_word(const OrderRule *rule, const Agg *agg, void *const *children)
{
    const void *result = NULL;
    for (size_t step = 0; step < rule->path.len; step++) {
        if (step > 0)
            children = bucket_list_get(result, 0).children;
        agg = agg->children.items[rule->path.items[step]];
        result = children ? children[rule->path.items[step]] : NULL;
    }
    double value;
    agg->type->metric(agg, result, rule->metric_name, &value);
    if (isnan(value))
        return INT64_MAX; /* Last in both directions. */
    return rule->ascending ? key_from_double(value) : ~key_from_double(value);
}

bool bucket_ranking_init(BucketRanking *ranking, const BucketOrder *order, size_t wanted,
                         size_t offers, Arena *arena, Error *err)
{
    size_t capacity = MIN(wanted, offers), room = MIN(offers, capacity + MAX(capacity, 16));
    size_t words = (room + 1) * order->len;
    int64_t *rows = agg_raw_array(arena, int64_t, 2 * words, err);
    KeyedItem *sorting = rows ? agg_raw_array(arena, KeyedItem, 2 * room, err) : NULL;
    if (!sorting)
        return false;
    *ranking = (BucketRanking){.order = order,
                               .capacity = capacity,
                               .rows = rows,
                               .spare_rows = rows + words,
                               .sorting = sorting,
                               .room = room};
    return true;
}

static int64_t *row_at(const BucketRanking *ranking, size_t at)
{
    return ranking->rows + at * ranking->order->len;
}

static bool is_better(const BucketRanking *ranking, size_t a, size_t b)
{
    const int64_t *left = row_at(ranking, a), *right = row_at(ranking, b);
    size_t word = 0;
    while (word + 1 < ranking->order->len && left[word] == right[word])
        word++;
    return left[word] < right[word];
}

/* Stable sorts, from the last rule to the first. */
static void sort_and_cut(BucketRanking *ranking)
{
    KeyedItem *items = ranking->sorting;
    size_t words = ranking->order->len, len = ranking->len;
    for (size_t i = 0; i < len; i++)
        items[i].item = i;
    for (size_t word = words; word-- > 0;) {
        for (size_t i = 0; i < len; i++)
            items[i].key = row_at(ranking, items[i].item)[word];
        sort_keyed_items(items, len, 0, items + len);
    }
    ranking->len = MIN(len, ranking->capacity);
    int64_t *sorted = ranking->spare_rows;
    for (size_t i = 0; i < ranking->len; i++) {
        for (size_t word = 0; word < words; word++)
            sorted[i * words + word] = row_at(ranking, items[i].item)[word];
    }
    ranking->spare_rows = ranking->rows;
    ranking->rows = sorted;
    ranking->is_full = len > 0 && len >= ranking->capacity;
    if (ranking->is_full && bucket_order_is_by_most_docs(ranking->order))
        ranking->least_count = ~row_at(ranking, ranking->len - 1)[0];
}

void bucket_ranking_offer(BucketRanking *ranking, int64_t place, int64_t doc_count,
                          void *const *children)
{
    if (ranking->len == ranking->room)
        sort_and_cut(ranking);
    const BucketOrder *order = ranking->order;
    int64_t *word = row_at(ranking, ranking->len);
    VEC_FOR_EACH(rule, order) {
        int64_t value = rule->by == ORDER_BY_KEY ? place : doc_count;
        *word++ = rule->by == ORDER_BY_METRIC ? metric_word(rule, order->agg, children)
                  : rule->ascending           ? value
                                              : ~value;
    }
    ranking->len += !ranking->is_full || is_better(ranking, ranking->len, ranking->capacity - 1);
}

int64_t *bucket_ranking_end(BucketRanking *ranking)
{
    sort_and_cut(ranking);
    size_t last = ranking->order->len - 1;
    bool ascending = ranking->order->items[last].ascending;
    for (size_t i = 0; i < ranking->len; i++)
        ranking->rows[i] = ascending ? row_at(ranking, i)[last] : ~row_at(ranking, i)[last];
    return ranking->rows;
}
