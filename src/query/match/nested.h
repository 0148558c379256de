/* Parents by their nested documents. */
#pragma once
#include "query/match/workspace.h"

typedef enum ChildScores {
    CHILDREN_AVG,
    CHILDREN_SUM,
    CHILDREN_MIN,
    CHILDREN_MAX,
    CHILDREN_UNSCORED,
} ChildScores;

/* `children` has a workspace of its own, on a level below that of `workspace`. */
Matcher *matcher_of_parents(Workspace *workspace, Matcher *children, ChildScores mode);
