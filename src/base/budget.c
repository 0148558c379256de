#include "base/budget.h"
#include "base/breaker.h"

enum { LEEWAY_SHARE = 8, MODEST_SHARE = 32, MODEST_CAP_BYTES = 256 << 10, MODEST_BYTES = 16 << 10 };

/* A cap is known by the address of its name. */
static const char cap_name[] = BREAKER_CAP, favoured_cap_name[] = BREAKER_CAP;

void budget_init(Budget *budget, const char *name, int64_t limit, Budget *parent)
{
    *budget = (Budget){.name = name, .parent = parent, .limit = limit};
}

void budget_init_cap(Budget *cap, int64_t limit, Budget *parent)
{
    budget_init(cap, cap_name, limit, parent);
}

void budget_favour(Budget *cap)
{
    cap->name = favoured_cap_name;
}

static bool is_cap(const Budget *budget)
{
    return budget->name == cap_name || budget->name == favoured_cap_name;
}

static int64_t add(Budget *level, int64_t bytes)
{
    return atomic_fetch_add_explicit(&level->used, bytes, memory_order_relaxed) + bytes;
}

/* Whether `level`, which is over its limit, lets this much pass for `asker`. */
static bool has_leeway(const Budget *asker, size_t bytes, const Budget *level, int64_t used)
{
    if (level == asker || is_cap(level) || used - level->limit > level->limit / LEEWAY_SHARE)
        return false;
    if (!is_cap(asker))
        return bytes <= MODEST_BYTES;
    return asker->name == favoured_cap_name ||
           asker->used <= MAX(asker->limit / MODEST_SHARE, (int64_t)MODEST_CAP_BYTES);
}

/* A cap ends with its request, so its trips count for the budget that it is under. */
static bool trip(Budget *level, int64_t used, const char *label, Error *err)
{
    Budget *counter = level;
    while (is_cap(counter) && counter->parent)
        counter = counter->parent;
    counter->trips++;
    return breaker_refuse(err, level->name, label, used, level->limit);
}

bool budget_reserve(Budget *budget, size_t bytes, const char *label, Error *err)
{
    if (budget && bytes > (size_t)1 << 56) /* Adding it could overflow. */
        return trip(budget, INT64_MAX, label, err);
    for (Budget *level = budget; level; level = level->parent) {
        int64_t used = add(level, (int64_t)bytes);
        if (LIKELY(used <= level->limit) || has_leeway(budget, bytes, level, used))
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
        if (UNLIKELY(used > level->limit) && !has_leeway(budget, 0, level, used))
            return trip(level, used, BREAKER_NO_LABEL, err);
    }
    return true;
}

void budget_release(Budget *budget, size_t bytes)
{
    for (Budget *level = budget; level; level = level->parent)
        add(level, -(int64_t)bytes);
}
