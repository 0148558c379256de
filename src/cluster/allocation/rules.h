/* Whether a node may have a copy of a shard: a table of rules, each of which can say why. */
#pragma once
#include "cluster/allocation/layout.h"

/* The worst of several is the greatest. */
typedef enum Verdict { VERDICT_YES, VERDICT_THROTTLE, VERDICT_NO } Verdict;

typedef enum Purpose {
    TO_CREATE = 1,     /* The first copy of a shard. */
    TO_ACCOMPANY = 2,  /* A replica of a shard that is still empty. */
    TO_RECOVER = 4,    /* A replica of any other. */
    TO_MOVE = 8,       /* A copy that may not stay where it is. */
    TO_REBALANCE = 16, /* One that may. */
    TO_OBEY = 32,      /* A user's command, which is neither disabled nor throttled. */
    TO_REMAIN = 64,
} Purpose;

typedef struct Ruling {
    const char *rule;
    Verdict verdict;
    Str reason;
} Ruling;

typedef VEC(Ruling) Rulings;

typedef struct Question {
    Layout *layout;
    const ShardLayout *shard;
    Purpose purpose;
    const Seat *seat; /* The copy that would move or remain; NULL for a new one. */
    bool ignores_disks;
} Question;

/* If `rulings` is not NULL, it gains one for each rule that applies. */
Verdict rules_judge(const Question *question, const Host *host, Rulings *rulings);
bool rules_let_remain(Layout *layout, const ShardLayout *shard, const Seat *seat);
/* Whether the `enable` settings let the copy be rebalanced. */
bool rules_let_rebalance(const ShardLayout *shard, const Seat *seat);

/* Negative if `a` is the better place for a copy of the focused index: it has fewer of that index,
 * or as many and fewer in all. */
static inline int hosts_compare(const Layout *layout, const Host *a, const Host *b)
{
    int order = host_index_copies(layout, a) - host_index_copies(layout, b);
    return order ? order : a->copies - b->copies;
}

typedef struct Choice {
    Host *host; /* NULL if the verdict is no. */
    Verdict verdict;
} Choice;

/* The best place that the rules allow, now or later. Unless `below` is NULL, it is better than
 * that. */
Choice rules_choose(const Question *question, const Host *below);

/* `YES`, `THROTTLE` or `NO`. */
const char *verdict_name(Verdict verdict);
