/* Parents by their nested documents, and the reverse. */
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
/* The other way: the documents of `workspace` whose ancestors match. It does not score. */
Matcher *matcher_of_descendants(Workspace *workspace, Matcher *ancestors);
