#include "query/field/min_match.h"

static void skip_blanks(Str *rest)
{
    while (rest->len && rest->ptr[0] == ' ')
        *rest = str_skip(*rest, 1);
}

static bool take(Str *rest, char wanted)
{
    skip_blanks(rest);
    bool found = rest->len && rest->ptr[0] == wanted;
    *rest = str_skip(*rest, found);
    return found;
}

static bool take_integer(Str *rest, int64_t *value)
{
    bool negative = take(rest, '-');
    if (!negative)
        take(rest, '+');
    size_t len = 0;
    while (len < rest->len && rest->ptr[len] >= '0' && rest->ptr[len] <= '9')
        len++;
    if (!str_to_int64(str_slice(*rest, 0, len), value) || *value > INT32_MAX)
        return false;
    *value = negative ? -*value : *value;
    *rest = str_skip(*rest, len);
    return true;
}

/* A count or a percentage; a negative one says how many may be missing. */
static bool take_amount(Str *rest, int64_t optional, int64_t *required)
{
    int64_t amount;
    if (!take_integer(rest, &amount))
        return false;
    /* In float, as Elasticsearch does, which decides the cases at a boundary. */
    int64_t count = take(rest, '%') ? (int64_t)((float)(optional * amount) * (1 / 100.0f)) : amount;
    *required = amount < 0 ? optional + count : count;
    return true;
}

bool min_match_resolve(Str spec, size_t optional, uint32_t *required)
{
    int64_t count = (int64_t)optional, result = spec.len ? count : 0;
    if (str_find(spec, '<') != STR_NOT_FOUND) {
        for (bool settled = false; spec.len; skip_blanks(&spec)) {
            int64_t threshold, amount;
            if (!take_integer(&spec, &threshold) || !take(&spec, '<') ||
                !take_amount(&spec, count, &amount))
                return false;
            settled |= count <= threshold;
            result = settled ? result : amount;
        }
    } else if (spec.len && !take_amount(&spec, count, &result)) {
        return false;
    }
    *required = (uint32_t)MIN(MAX(result, 0), INT32_MAX);
    return str_trim(spec).len == 0;
}

Weight *weight_of_clauses_matching(Binding binding, const ClauseList *clauses, Str spec)
{
    size_t optional = 0;
    VEC_FOR_EACH(clause, clauses)
        optional += clause->occur == OCCUR_SHOULD;
    uint32_t required = 0;
    min_match_resolve(spec, optional, &required);
    return weight_of_clauses(binding, clauses, required);
}
