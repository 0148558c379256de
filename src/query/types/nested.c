/* `nested`: the documents that have a nested object which matches a query. */
#include "query/nested.h"
#include "query/explain/explainer.h"
#include "query/match/nested.h"
#include "query/types/options.h"
#include "segment/level.h"

/* Indexed by ChildScores. */
static const char *const mode_names[] = {"avg", "sum", "min", "max", "none", NULL};

typedef struct NestedQuery {
    Query base;
    InnerHitsClause clause;
    ChildScores mode;
} NestedQuery;

typedef struct NestedWeight {
    Weight base;
    const Weight *children;
    const ShardContext *level;
    ChildScores mode;
} NestedWeight;

const ShardContext *context_at_level(const ShardContext *shard, const NestedObject *object,
                                     Error *err)
{
    if (!nested_is_below(object, shard->level)) {
        error_set(err, ERR_QUERY_SHARD, "[nested] path [%.*s] is not inside nested object [%.*s]",
                  STR_ARG(object->level.path), STR_ARG(shard->level));
        return NULL;
    }
    ShardContext *level = arena_copy(shard->arena, shard, sizeof *shard);
    level->root = context_root(shard);
    level->level = object->level.path;
    level->view = view_of_level(level->root->view, level->level, shard->arena);
    return level;
}

const InnerHitsClause *query_inner_hits(const Query *query)
{
    return query->inner_hits;
}

static bool option_score_mode(OptionInput in, Error *err)
{
    for (ChildScores mode = 0; mode_names[mode]; mode++) {
        if (str_is(in.value->text, mode_names[mode])) {
            *(ChildScores *)in.target = mode;
            return true;
        }
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "No score mode for child query [%.*s] found",
                     STR_ARG(in.value->text));
}

static bool option_inner_hits(OptionInput in, Error *err)
{
    *(const Json **)in.target = in.value;
    return json_expect(in.value, JSON_OBJECT, err);
}

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("path", option_string, NestedQuery, clause.path),
        REQUIRED_OPTION("query", option_query, NestedQuery, clause.query),
        OPTION("score_mode", option_score_mode, NestedQuery, mode),
        OPTION("ignore_unmapped", option_bool, NestedQuery, clause.ignore_unmapped),
        OPTION("inner_hits", option_inner_hits, NestedQuery, clause.definition),
        {0},
    };
    InnerHitsClause *clause = &((NestedQuery *)query)->clause;
    clause->next = parser->inner_hits;
    parser->inner_hits = NULL;
    bool ok = options_read(parser, body, options, query, err);
    parser->inner_hits = clause->definition ? clause : clause->next;
    return ok;
}

static Matcher *nested_open(const Weight *weight, Workspace *workspace, bool scored, Error *err)
{
    const NestedWeight *nested = (const NestedWeight *)weight;
    const ViewSegment *level = context_segment_at(nested->level, weight->shard, workspace->segment);
    if (level->doc_count == 0)
        return matcher_none(workspace);
    Workspace *own = arena_new(workspace->arena, Workspace);
    own->segment = level;
    own->arena = workspace->arena;
    Matcher *children = weight_open(nested->children, own, scored, err);
    return children
               ? matcher_of_parents(workspace, children, scored ? nested->mode : CHILDREN_UNSCORED)
               : NULL;
}

static void nested_describe(const Weight *weight, bool scored, Buf *out)
{
    const NestedWeight *nested = (const NestedWeight *)weight;
    buf_append_str(out, STR("ToParentBlockJoinQuery ("));
    weight_describe(nested->children, scored && nested->mode != CHILDREN_UNSCORED, out);
    buf_append_char(out, ')');
}

/* Counts the matches among `range`, and finds the best. */
static bool find_best(const NestedWeight *nested, DocRange range, ExplainedDoc *best,
                      uint32_t *count, Error *err)
{
    Matcher *matcher = weight_matcher(nested->children, best->segment, best->arena, err);
    if (!matcher)
        return false;
    ScoredDocs list;
    float best_score = NO_FLOOR;
    for (uint32_t window = window_of(range.first); window_base(window) < range.end; window++) {
        WindowBits docs;
        doc_range_window(range, window, &docs);
        matcher_read(matcher, window, NO_FLOOR, &docs, &list);
        *count += list.count;
        for (uint32_t i = 0; i < list.count; i++) {
            if (list.scores[i] > best_score) {
                best_score = list.scores[i];
                best->doc = window_base(window) + list.offsets[i];
            }
        }
    }
    return true;
}

static bool nested_explain(const Weight *weight, const ExplainedDoc *doc, Explanation *node,
                           Error *err)
{
    const NestedWeight *nested = (const NestedWeight *)weight;
    if (!node->matched) {
        explanation_word(node, doc->arena, "Not a match");
        return true;
    }
    ExplainedDoc best = {.segment = context_segment_at(nested->level, weight->shard, doc->segment),
                         .arena = doc->arena};
    DocRange range = level_descendants(doc->segment->segment, best.segment->segment,
                                       (DocRange){doc->doc, doc->doc + 1});
    uint32_t count = 0;
    if (!find_best(nested, range, &best, &count, err))
        return false;
    explanation_word(node, doc->arena,
                     "Score based on %u child docs in range from %u to %u, using score mode %s",
                     count, range.first, range.end - 1, mode_names[nested->mode]);
    if (nested->mode == CHILDREN_UNSCORED || count == 0)
        return true;
    Explanation *detail = weight_explain(nested->children, &best, err);
    if (detail)
        vec_push(doc->arena, &node->details, detail);
    return detail != NULL;
}

static Weight *bind_children(const NestedQuery *query, Binding binding, const ShardContext *level,
                             Error *err)
{
    /* Statistics point into the segments of one level. */
    StrMap outer_stats = binding.state->field_stats;
    binding.state->field_stats = (StrMap){0};
    binding.shard = level;
    binding.scored &= query->mode != CHILDREN_UNSCORED;
    Weight *children = query_bind_inner(query->clause.query, binding, err);
    binding.state->field_stats = outer_stats;
    return children;
}

static Weight *bind(const Query *base, Binding binding, Error *err)
{
    static const WeightType type = {.open = nested_open};
    static const Explainer explainer = {nested_describe, nested_explain};
    const NestedQuery *query = (const NestedQuery *)base;
    const NestedObject *object = mapping_nested(binding.shard->mapping, query->clause.path);
    if (!object && query->clause.ignore_unmapped)
        return weight_none(binding);
    if (!object) {
        error_set(err, ERR_QUERY_SHARD,
                  "failed to create query: [nested] failed to find nested object under path [%.*s]",
                  STR_ARG(query->clause.path));
        return NULL;
    }
    const ShardContext *level = context_at_level(binding.shard, object, err);
    const Weight *children = level ? bind_children(query, binding, level, err) : NULL;
    if (!children)
        return NULL;
    if (weight_is_none(children))
        return weight_none(binding);
    NestedWeight *weight = weight_create(binding, &type, sizeof *weight);
    weight->children = children;
    weight->level = level;
    weight->mode = query->mode;
    weight->base.explainer = &explainer;
    if (query->mode == CHILDREN_UNSCORED) {
        weight->base.score = 0;
    } else if (binding.scored) {
        weight->base.constant = children->constant && query->mode != CHILDREN_SUM;
        weight->base.score = children->score;
    }
    return &weight->base;
}

const QueryType nested_query_type = {"nested", sizeof(NestedQuery), parse, bind};
