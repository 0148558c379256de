/* An ordinary disjunction scores and prunes. The weight here only filters what that finds. */
#include "query/score/quorum.h"
#include "query/score/measure.h"

typedef struct QuorumWeight {
    Weight base;
    Quorum quorum;
    Measure measure;
} QuorumWeight;

typedef struct QuorumMatcher {
    Matcher base;
    const ShardContext *shard;
    Matcher **parts;
    size_t count;
    MeasureRun measure;
    DocScriptRun *script;
} QuorumMatcher;

static uint32_t quorum_next_window(UNUSED Matcher *matcher, uint32_t from)
{
    return from;
}

/* Adds to `counts`, by offset, and lists the documents that have any. */
static void count_matches(QuorumMatcher *quorum, uint32_t window, const WindowBits *docs,
                          uint16_t *counts, ScoredDocs *list)
{
    WindowBits any = {0};
    for (size_t i = 0; i < quorum->count; i++) {
        if (matcher_next_window(quorum->parts[i], window) != window)
            continue;
        WindowBits found = *docs;
        matcher_match(quorum->parts[i], window, &found);
        window_or(&any, &found);
        for (uint32_t j = 0, count = window_list(&found, list->offsets); j < count; j++)
            counts[list->offsets[j]]++;
    }
    list->count = window_list(&any, list->offsets);
}

static void quorum_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    QuorumMatcher *quorum = (QuorumMatcher *)matcher;
    Frame *frame = workspace_push(matcher->workspace);
    ScoredDocs *list = &frame->list;
    double *wanted = frame->sums;
    uint16_t counts[WINDOW_DOCS] = {0};
    count_matches(quorum, window, docs, counts, list);
    DocBatch batch = {.window = window, .count = list->count, .offsets = list->offsets};
    Error err;
    if (batch.count > 0 && !quorum->script) {
        measure_read(&quorum->measure, &batch, wanted);
    } else if (batch.count > 0 && !doc_script_doubles(quorum->script, &batch, NULL, wanted, &err)) {
        context_fail(quorum->shard, &err);
        batch.count = 0;
    }
    list->count = 0;
    for (uint32_t i = 0; i < batch.count; i++) {
        uint16_t offset = list->offsets[list->count] = list->offsets[i];
        /* A fraction is cut off. */
        list->count += counts[offset] + 1 > wanted[i];
    }
    scored_docs_to_bits(list, docs);
    workspace_pop(matcher->workspace);
}

static Matcher *quorum_open(const Weight *base, Workspace *workspace, UNUSED bool scored,
                            Error *err)
{
    static const MatcherType type = {.next_window = quorum_next_window, .match = quorum_match};
    const QuorumWeight *weight = (const QuorumWeight *)base;
    const ClauseList *clauses = &weight->quorum.clauses;
    QuorumMatcher *quorum = matcher_create(workspace, &type, sizeof *quorum, UINT32_MAX);
    quorum->base.effort = READS_POSITIONS;
    quorum->shard = base->shard;
    quorum->parts = arena_array(workspace->arena, Matcher *, clauses->len);
    VEC_FOR_EACH(clause, clauses)
        if (!(quorum->parts[quorum->count++] = weight_open(clause->weight, workspace, false, err)))
            return NULL;
    if (!weight->quorum.script) {
        quorum->measure = measure_open(&weight->measure, workspace);
        return &quorum->base;
    }
    quorum->script = doc_script_open(weight->quorum.script, workspace->arena);
    script_put_param(doc_script_run(quorum->script), STR("num_terms"),
                     script_int((int32_t)clauses->len));
    doc_script_enter(quorum->script, workspace->segment);
    return &quorum->base;
}

Weight *weight_of_quorum(Binding binding, Quorum quorum)
{
    static const WeightType type = {.open = quorum_open};
    QuorumWeight *filter = weight_create(binding_unscored(binding), &type, sizeof *filter);
    filter->quorum = quorum;
    filter->measure = measure_of_field(MEASURE_VALUE, quorum.field);
    filter->measure.factor = 1;
    filter->measure.missing = NAN;
    ClauseList both = {0};
    vec_push(binding.shard->arena, &both,
             (Clause){weight_of_clauses(binding, &quorum.clauses, 1), OCCUR_MUST});
    vec_push(binding.shard->arena, &both, (Clause){&filter->base, OCCUR_FILTER});
    return weight_of_clauses(binding, &both, 0);
}
