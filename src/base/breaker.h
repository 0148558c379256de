/* What a budget says when it refuses, and how a shared one treats the requests under it.
 *
 * A request's own budget is a cap. So that the greedy fail and their neighbours do not, a request
 * that holds little may overdraw the shared budgets by an eighth of their limits. */
#pragma once
#include "base/budget.h"

#define BREAKER_CAP "single_request"
/* For memory that was charged with no label. */
#define BREAKER_NO_LABEL "<request>"

void budget_init_cap(Budget *cap, int64_t limit, Budget *parent);
/* Gives a request of any size that same leeway: its reply has begun, and could only be cut off. No
 * other thread may be charging it. */
void budget_favour(Budget *cap);

/* An ERR_BREAKER that says what grew and what to change. Returns false. */
bool breaker_refuse(Error *err, const char *breaker, const char *label, int64_t wanted,
                    int64_t limit);
/* Gives a refusal that has no label this one. Any other error stays as it is. Returns false. */
bool breaker_blame(Error *err, const char *label);

typedef struct Refusal {
    char breaker[32], label[64];
    int64_t wanted, limit;
    bool is_permanent; /* The request would fail on an idle node too. */
} Refusal;

/* The reason holds the figures, so they survive wherever an error is copied or sent. */
bool breaker_read_refusal(const Error *err, Refusal *refusal);
