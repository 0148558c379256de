#include "agg/terms/filter.h"
#include "base/murmur.h"
#include "codec/pattern/regexp.h"
#include "codec/sort.h"
#include "query/field/pattern.h"
#include <stdlib.h>

/* Partitions hash as Elasticsearch's do, so a value is in the same one on both. */
enum { PARTITION_SEED = 31, CHECK_EVERY = 4096 };

static bool parse_partition(TermSelector *selector, const Json *json, Error *err)
{
    JSON_FOR_EACH(member, json) {
        if (!json_key_is(member, "partition") && !json_key_is(member, "num_partitions"))
            return error_set(err, ERR_PARSE, "Unknown parameter in Include/Exclude clause: %.*s",
                             STR_ARG(member->key));
    }
    const Json *partition = json_get(json, "partition"), *count = json_get(json, "num_partitions");
    if (!partition || !count)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Missing [%s] parameter for partition-based include",
                         partition ? "num_partitions" : "partition");
    if (!json_read_int(partition, INT32_MIN, INT32_MAX, &selector->partition, err) ||
        !json_read_int(count, INT32_MIN, INT32_MAX, &selector->partitions, err))
        return false;
    return (selector->partition >= 0 && selector->partition < selector->partitions) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Partition must be >=0 and < numPartition which is %d", selector->partitions);
}

static bool parse_selector(TermSelector *selector, const Agg *agg, const Json *json, Arena *arena,
                           Error *err)
{
    selector->json = json;
    if (!json)
        return true;
    if (json->type == JSON_STRING) {
        selector->pattern = regexp_compile(arena, json->text, REGEXP_DEFAULTS, err);
        return selector->pattern != NULL;
    }
    if (json->type == JSON_OBJECT && json_key_is(json, "include"))
        return parse_partition(selector, json, err);
    if (json->type != JSON_ARRAY)
        return error_set(err, ERR_CONTENT_PARSE, "[%s] %.*s doesn't support values of type: %s",
                         agg->type->name, STR_ARG(json->key), json_token_name(json));
    JSON_FOR_EACH(value, json) {
        if (!agg_option_expect_scalar(agg->type->name, value, err))
            return false;
    }
    return true;
}

bool term_filter_parse(TermFilter *filter, const Agg *agg, const Json *body, Arena *arena,
                       Error *err)
{
    if (!parse_selector(&filter->include, agg, json_get(body, "include"), arena, err) ||
        !parse_selector(&filter->exclude, agg, json_get(body, "exclude"), arena, err))
        return false;
    return !filter->include.partitions || !filter->exclude.json ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Cannot specify any excludes when using a partition-based include");
}

static bool check_pattern(const BoundAgg *agg, Str pattern, Error *err)
{
    if (agg->source.format.kind != VALUE_STRING)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Aggregation [%.*s] cannot support regular expression style "
                         "include/exclude settings as they can only be applied to string fields. "
                         "Use an array of values for include/exclude clauses",
                         STR_ARG(agg->agg->name));
    return regexp_check_length(agg->plan->shard, pattern, err);
}

static bool bind_selector(SelectorValues *values, const TermSelector *selector, const BoundAgg *agg,
                          Arena *arena, Error *err)
{
    const Json *json = selector->json;
    if (selector->pattern)
        return check_pattern(agg, json->text, err);
    if (!json || json->type != JSON_ARRAY || json->len == 0)
        return true;
    const ValueFormat *format = &agg->source.format;
    bool has_terms = value_kind_has_terms(format->kind);
    if (has_terms ? !agg_reserve(arena, &values->terms, json->len, err)
                  : !agg_reserve(arena, &values->keys, 2 * (size_t)json->len, err))
        return false;
    JSON_FOR_EACH(value, json) {
        if (has_terms ? !value_parse_term(format, value, arena,
                                          &values->terms.items[values->terms.len++], err)
                      : !value_parse_key(format, value, agg->plan->shard->now_millis,
                                         &values->keys.items[values->keys.len++], err))
            return false;
    }
    if (has_terms)
        qsort(values->terms.items, json->len, sizeof(Str), str_compare_indirect);
    else
        sort_keys(values->keys.items, json->len, 0, values->keys.items + json->len);
    return true;
}

bool term_filter_bind(BoundTermFilter *bound, const TermFilter *filter, const BoundAgg *agg,
                      Arena *arena, Error *err)
{
    *bound = (BoundTermFilter){.filter = filter, .task = agg->plan->shard->task};
    return bind_selector(&bound->included, &filter->include, agg, arena, err) &&
           bind_selector(&bound->excluded, &filter->exclude, agg, arena, err);
}

static bool is_in_partition(const TermSelector *selector, int64_t hash)
{
    int64_t rest = hash % selector->partitions;
    return rest + (rest < 0 ? selector->partitions : 0) == selector->partition;
}

/* Variant 9 of David Stafford's mixers. */
static int64_t partition_hash(uint64_t x)
{
    x = (x ^ x >> 32) * 0x4cd6944c5cc20b6dULL;
    x = (x ^ x >> 29) * 0xfc12c5b19d3259e9ULL;
    return (int64_t)(x ^ x >> 32);
}

static bool selects_key(const TermSelector *selector, const SelectorValues *values, int64_t key)
{
    size_t at;
    return selector->partitions ? is_in_partition(selector, partition_hash((uint64_t)key))
                                : sorted_keys_find(values->keys.items, values->keys.len, key, &at);
}

bool term_filter_accepts_key(const BoundTermFilter *bound, int64_t key)
{
    const TermFilter *filter = bound->filter;
    return (!filter->include.json || selects_key(&filter->include, &bound->included, key)) &&
           !(filter->exclude.json && selects_key(&filter->exclude, &bound->excluded, key));
}

static bool selects_term(const TermSelector *selector, const SelectorValues *values, Str term)
{
    size_t at;
    if (selector->pattern)
        return automaton_run(selector->pattern, term, &at) != STATE_REJECTS;
    if (selector->partitions)
        return is_in_partition(selector, murmur_of(term, PARTITION_SEED));
    at = str_lower_bound(values->terms.items, values->terms.len, sizeof(Str), term);
    return at < values->terms.len && str_equals(values->terms.items[at], term);
}

static bool is_excluded(const BoundTermFilter *bound, Str term)
{
    const TermSelector *exclude = &bound->filter->exclude;
    return exclude->json && selects_term(exclude, &bound->excluded, term);
}

bool term_filter_accepts_term(const BoundTermFilter *bound, Str term)
{
    const TermSelector *include = &bound->filter->include;
    return (!include->json || selects_term(include, &bound->included, term)) &&
           !is_excluded(bound, term);
}

/* The first place from `from` on whose term is not below `wanted`. */
static size_t gallop(ValuesTerms *terms, const int64_t *ordinals, size_t from, size_t len,
                     Str wanted)
{
    size_t end = len;
    for (size_t step = 1; from < end; step *= end == len ? 2 : 1) {
        size_t probe = from + MIN(step - 1, (end - from) / 2);
        if (str_compare(values_terms_get(terms, (uint32_t)ordinals[probe]), wanted) < 0)
            from = probe + 1;
        else
            end = probe;
    }
    return from;
}

/* For a term that is not included: a string that every later included term reaches, if there can
 * be any. It is empty where nothing is known. */
static bool next_includable(const BoundTermFilter *bound, Str term, Buf *scratch, Str *next)
{
    const TermSelector *include = &bound->filter->include;
    *next = STR_NONE;
    size_t read;
    if (include->pattern) {
        automaton_run(include->pattern, term, &read);
        if (read++ == term.len)
            return true;
        scratch->len = 0;
        buf_append(scratch, term.ptr, read);
        if (!automaton_skip_ahead(include->pattern, scratch->data, &scratch->len))
            return false;
        *next = buf_str(scratch);
    } else if (!include->partitions) {
        const SelectorValues *values = &bound->included;
        size_t at = str_lower_bound(values->terms.items, values->terms.len, sizeof(Str), term);
        if (at == values->terms.len)
            return false;
        *next = values->terms.items[at];
    }
    return true;
}

bool term_filter_keep(const BoundTermFilter *bound, ValuesTerms *terms, int64_t *ordinals,
                      size_t *len, Error *err)
{
    const TermSelector *include = &bound->filter->include;
    Buf scratch = {0};
    size_t kept = 0;
    bool ok = true;
    for (size_t at = 0, step = 1; ok && at < *len; step++) {
        int64_t ordinal = ordinals[at++];
        Str term = values_terms_get(terms, (uint32_t)ordinal), next;
        if (!include->json || selects_term(include, &bound->included, term)) {
            ordinals[kept] = ordinal;
            kept += !is_excluded(bound, term);
        } else if (!next_includable(bound, term, &scratch, &next)) {
            break;
        } else if (next.len > 0) {
            at = gallop(terms, ordinals, at, *len, next);
        }
        ok = step % CHECK_EVERY != 0 || task_check(bound->task, err);
    }
    buf_free(&scratch);
    *len = kept;
    return ok;
}
