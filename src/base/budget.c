#include "base/budget.h"
#include "base/units.h"
#include <inttypes.h>

void budget_init(Budget *budget, const char *name, int64_t limit, Budget *parent)
{
    *budget = (Budget){.name = name, .parent = parent, .limit = limit};
}

static int64_t add(Budget *level, int64_t bytes)
{
    return atomic_fetch_add_explicit(&level->used, bytes, memory_order_relaxed) + bytes;
}

static bool trip(Budget *level, int64_t used, const char *label, Error *err)
{
    int64_t limit = level->limit;
    level->trips++;
    return error_set(err, ERR_BREAKER,
                     "[%s] Data too large, data for [%s] would be [%" PRId64
                     "/%s], which is larger than the limit of [%" PRId64 "/%s]",
                     level->name, label, used, units_format_bytes(used).text, limit,
                     units_format_bytes(limit).text);
}

bool budget_reserve(Budget *budget, size_t bytes, const char *label, Error *err)
{
    if (budget && bytes > (size_t)1 << 56) /* Adding it could overflow. */
        return trip(budget, INT64_MAX, label, err);
    for (Budget *level = budget; level; level = level->parent) {
        int64_t used = add(level, (int64_t)bytes);
        if (used <= level->limit)
            continue;
        for (Budget *charged = budget; charged && charged != level->parent;
             charged = charged->parent)
            add(charged, -(int64_t)bytes);
        return trip(level, used, label, err);
    }
    return true;
}

void budget_charge(Budget *budget, size_t bytes)
{
    for (Budget *level = budget; level; level = level->parent)
        add(level, (int64_t)bytes);
}

bool budget_check(Budget *budget, Error *err)
{
    for (Budget *level = budget; level; level = level->parent) {
        int64_t used = level->used;
        if (UNLIKELY(used > level->limit))
            return trip(level, used, "<request>", err);
    }
    return true;
}

void budget_release(Budget *budget, size_t bytes)
{
    for (Budget *level = budget; level; level = level->parent)
        add(level, -(int64_t)bytes);
}
