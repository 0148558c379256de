#include "query/weight/descendants.h"
#include "query/match/nested.h"
#include "query/nested.h"

typedef struct DescendantWeight {
    Weight base;
    const Weight *roots;
} DescendantWeight;

static Matcher *descendants_open(const Weight *weight, Workspace *workspace, UNUSED bool scored,
                                 Error *err)
{
    const Weight *roots = ((const DescendantWeight *)weight)->roots;
    const ViewSegment *root = context_segment_at(roots->shard, weight->shard, workspace->segment);
    Matcher *matcher = weight_matcher(roots, root, workspace->arena, err);
    return matcher ? matcher_of_descendants(workspace, matcher) : NULL;
}

Weight *weight_of_descendants(Binding binding, const Weight *roots)
{
    static const WeightType type = {.open = descendants_open};
    DescendantWeight *weight = weight_create(binding, &type, sizeof *weight);
    weight->roots = roots;
    return &weight->base;
}
