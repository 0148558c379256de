#include "agg/options.h"
#include <inttypes.h>

bool agg_option_unknown(const char *agg_type, const Json *member, Error *err)
{
    return error_set(err, ERR_CONTENT_PARSE, "[%s] unknown field [%.*s]", agg_type,
                     STR_ARG(member->key));
}

bool agg_option_unsupported(const char *agg_type, const char *what, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] aggregation does not support %s", agg_type,
                     what);
}

bool agg_option_expect_scalar(const char *agg_type, const Json *value, Error *err)
{
    if (value->type != JSON_NULL && !json_is_container(value))
        return true;
    return error_set(err, ERR_CONTENT_PARSE, "[%s] %.*s doesn't support values of type: %s",
                     agg_type, STR_ARG(value->key.ptr ? value->key : STR("an element")),
                     json_token_name(value));
}

bool agg_option_read_count(const Json *member, const char *name, int64_t min, Str agg_name,
                           int64_t *count, Error *err)
{
    if (!json_read_int64(member, count, err))
        return false;
    return *count >= min ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[%s] must be greater than %s0. Found [%" PRId64 "] in [%.*s]", name,
                     min ? "" : "or equal to ", *count, STR_ARG(agg_name));
}

bool agg_option_is_one_of(const Json *member, const char *const *names)
{
    Error ignored;
    int choice;
    return json_read_choice(member, names, &choice, &ignored);
}

bool agg_option_is_listed(const Json *member, const char *const *names)
{
    while (*names && !json_key_is(member, *names))
        names++;
    return *names != NULL;
}
