/* The hits that a scroll will take next from one shard. Ranking a page can cost as much as visiting
 * every match, so a long scroll ranks ever more pages at once. Safe from any thread. */
#pragma once
#include "search/pass.h"

typedef struct LookAhead LookAhead;

/* It lives in `arena`, and charges its budget. */
LookAhead *look_ahead_create(Arena *arena);
/* As pass_run, for a page after the first, which follows `after`. */
bool look_ahead_run(LookAhead *ahead, const Pass *pass, const Hit *after, SearchPartial *result,
                    Error *err);
