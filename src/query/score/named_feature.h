/* One feature of a rank_features field. Its values are a term's frequencies, so the term's impacts
 * bound its scores. */
#pragma once
#include "query/score/curve.h"
#include "query/weight/weight.h"

/* `curve` rises. `label` describes it in explanations. */
Weight *weight_of_named_feature(Binding binding, const Field *field, Str name, Curve curve,
                                Str label);
