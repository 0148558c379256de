/* A bound on the summed scores of several terms of one field. A document has one length for all of
 * them, so the short document in which one term does best need not count for the others. */
#pragma once
#include "query/match/matchers.h"

enum { JOINT_TERMS_MAX = 4 };

typedef struct JointBound {
    Matcher *terms[JOINT_TERMS_MAX];
    size_t count;
    bool unsuitable;
} JointBound;

/* Takes each scoring part of a sum, into a zeroed struct. */
void joint_bound_add(JointBound *joint, Matcher *part);
/* At most `plain`, the sum of the parts' own bounds, and for the same windows. With `needs_all`,
 * it bounds only the documents that hold every term. */
float joint_bound_tighten(const JointBound *joint, uint32_t window, bool needs_all, float plain);
