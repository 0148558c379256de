/* A bound on the summed scores of several terms of one field. A document has one length for all of
 * them, so the short document in which one term does best need not count for the others. */
#pragma once
#include "query/match/matchers.h"

/* With more impacts, some term does well at nearly every length. */
enum { JOINT_TERMS_MAX = 4, JOINT_IMPACTS_MAX = 16 };

typedef struct JointBound {
    Matcher *terms[JOINT_TERMS_MAX];
    size_t count;
    bool unsuitable;
    /* The impacts that gave the last bound. Among similar documents they seldom change. */
    uint64_t impacts[JOINT_IMPACTS_MAX];
    size_t impact_count;
    float bound;
} JointBound;

/* Takes each scoring part of a sum, into a zeroed struct. */
void joint_bound_add(JointBound *joint, Matcher *part);
/* At most `plain`, the sum of the parts' own bounds, and for the same windows. With `needs_all`,
 * which never changes, it bounds only the documents that hold every term. */
float joint_bound_tighten(JointBound *joint, uint32_t window, bool needs_all, float plain);
