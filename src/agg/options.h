/* Refusals and small readers that the aggregations' options share. */
#pragma once
#include "json/json.h"

/* Both return false. */
bool agg_option_unknown(const char *agg_type, const Json *member, Error *err);
bool agg_option_unsupported(const char *agg_type, const char *what, Error *err);

/* A string, number or boolean. */
bool agg_option_expect_scalar(const char *agg_type, const Json *value, Error *err);
/* An integer of at least `min`, which is 0 or 1. `name` is what the error calls it. */
bool agg_option_read_count(const Json *member, const char *name, int64_t min, Str agg_name,
                           int64_t *count, Error *err);
/* Whether `member` is a string among the NULL-terminated `names`, in any letter case. */
bool agg_option_is_one_of(const Json *member, const char *const *names);
/* Whether its key is among them. */
bool agg_option_is_listed(const Json *member, const char *const *names);

/* Walks the elements of an array, or else the value itself. */
static inline const Json *agg_option_first_item(const Json *value)
{
    return value + (value->type == JSON_ARRAY);
}

static inline size_t agg_option_item_count(const Json *value)
{
    return value->type == JSON_ARRAY ? value->len : 1;
}
