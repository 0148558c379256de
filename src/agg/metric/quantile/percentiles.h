/* The result of `percentiles` as its answers alone, which are far smaller than its sketch. NULL
 * stands for a result without values. */
#pragma once
#include "agg/agg.h"

/* NULL when the budget refuses. */
const double *percentiles_answers(const Agg *base, const void *sketch, Arena *arena, Error *err);
/* As the type's `render` and `metric`. */
bool percentiles_render_answers(const Agg *base, const double *answers, AggRender *render,
                                Error *err);
bool percentiles_pick_answer(const Agg *base, const double *answers, Str key, double *value);
