#include "collect/rescore.h"
#include "query/matcher.h"
#include "query/script/doc_script.h"
#include <inttypes.h>
#include <math.h>

enum { DEFAULT_WINDOW = 10 };

const Setting setting_max_rescore_window = {.name = "index.max_rescore_window",
                                            .type = SETTING_INT,
                                            .fallback = "10000",
                                            .flags = SETTING_DYNAMIC,
                                            .min = 1,
                                            .max = INT32_MAX};

static bool read_query_option(Arena *arena, const Json *option, Rescorer *rescorer, Error *err)
{
    static const char *const modes[] = {"total", "multiply", "avg", "max", "min", NULL};
    if (json_key_is(option, "rescore_query"))
        return (rescorer->query = query_parse(arena, option, err)) != NULL;
    if (json_key_is(option, "query_weight"))
        return json_read_float(option, &rescorer->query_weight, err);
    if (json_key_is(option, "rescore_query_weight"))
        return json_read_float(option, &rescorer->rescore_weight, err);
    if (!json_key_is(option, "score_mode"))
        return error_set(err, ERR_CONTENT_PARSE, "[query] unknown field [%.*s]",
                         STR_ARG(option->key));
    int mode;
    if (!json_read_choice(option, modes, &mode, err))
        return false;
    rescorer->mode = (RescoreMode)mode;
    return true;
}

static bool read_member(Arena *arena, const Json *member, Rescorer *rescorer, Error *err)
{
    if (json_key_is(member, "window_size"))
        return json_read_int(member, 0, INT32_MAX, &rescorer->window, err);
    if (json_key_is(member, "script") && member->len == 1 && json_get(member, "script"))
        return script_spec_parse(json_get(member, "script"), &rescorer->script, err);
    if (!json_key_is(member, "query") || member->type != JSON_OBJECT)
        return error_set(err, ERR_PARSING, "rescore doesn't support [%.*s]", STR_ARG(member->key));
    JSON_FOR_EACH(option, member) {
        if (!read_query_option(arena, option, rescorer, err))
            return false;
    }
    return rescorer->query || error_set(err, ERR_ILLEGAL_ARGUMENT, "rescore_query cannot be null");
}

static bool add_rescorer(Arena *arena, const Json *json, Rescorers *rescorers, Error *err)
{
    Rescorer rescorer = {.window = DEFAULT_WINDOW, .query_weight = 1, .rescore_weight = 1};
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        if (!read_member(arena, member, &rescorer, err))
            return false;
    }
    if (!json_get(json, "query") == !json_get(json, "script"))
        return error_set(err, ERR_PARSING, "a rescorer takes either [query] or [script]");
    vec_push(arena, rescorers, rescorer);
    return true;
}

bool rescorers_parse(Arena *arena, const Json *json, Rescorers *rescorers, Error *err)
{
    if (json->type != JSON_ARRAY)
        return add_rescorer(arena, json, rescorers, err);
    JSON_FOR_EACH(element, json) {
        if (!add_rescorer(arena, element, rescorers, err))
            return false;
    }
    return true;
}

bool rescorers_widen(const Rescorers *rescorers, const ShardContext *shard, size_t *size,
                     Error *err)
{
    VEC_FOR_EACH(rescorer, rescorers) {
        int64_t limit = setting_int(&setting_max_rescore_window, shard->settings);
        if (rescorer->window > limit)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Rescore window [%d] is too large. It must be less than [%" PRId64
                             "]. This prevents allocating massive heaps for storing the results to "
                             "be rescored. This limit can be set by changing the [%s] index level "
                             "setting.",
                             rescorer->window, limit, setting_max_rescore_window.name);
        *size = MAX(*size, (size_t)rescorer->window);
    }
    return true;
}

/* One rescorer on one shard. It takes hits by ascending document, a window's at a time. */
typedef struct Rescoring {
    const Rescorer *rescorer;
    const ShardContext *shard;
    const Weight *weight;
    Matcher *matcher;
    DocScriptRun *script;
    const ViewSegment *segment;
} Rescoring;

static float combine(RescoreMode mode, float first, float second)
{
    switch (mode) {
    case RESCORE_MULTIPLY:
        return first * second;
    case RESCORE_AVG:
        return (first + second) / 2;
    case RESCORE_MAX:
        return fmaxf(first, second);
    case RESCORE_MIN:
        return fminf(first, second);
    default:
        return first + second;
    }
}

static void rescore_by_query(const Rescoring *run, const DocBatch *batch, Hit *hits)
{
    WindowBits docs = *batch->bits;
    float scores[WINDOW_DOCS];
    matcher_match(run->matcher, batch->window, &docs);
    if (!window_is_empty(&docs))
        matcher_score(run->matcher, batch->window, &docs, scores);
    for (uint32_t i = 0; i < batch->count; i++)
        if (window_has(&docs, batch->offsets[i]))
            hits[i].score = combine(run->rescorer->mode, hits[i].score,
                                    scores[batch->offsets[i]] * run->rescorer->rescore_weight);
}

static bool rescore_by_script(const Rescoring *run, const DocBatch *batch, Hit *hits, Error *err)
{
    float before[WINDOW_DOCS];
    double after[WINDOW_DOCS];
    for (uint32_t i = 0; i < batch->count; i++)
        before[i] = hits[i].score;
    if (!doc_script_doubles(run->script, batch, before, after, err))
        return false;
    for (uint32_t i = 0; i < batch->count; i++) {
        if (!(after[i] >= 0))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "a rescore script returned the invalid score [%g]", after[i]);
        hits[i].score = (float)after[i];
    }
    return true;
}

static bool enter_segment(Rescoring *run, const ViewSegment *segment, Error *err)
{
    if (segment == run->segment)
        return true;
    run->segment = segment;
    if (run->script) {
        doc_script_enter(run->script, segment);
        return true;
    }
    run->matcher = weight_matcher(run->weight, segment, run->shard->arena, err);
    return run->matcher != NULL;
}

/* Takes the hits that share the first one's window off the list. */
static bool rescore_window(Rescoring *run, HitList *rest, Error *err)
{
    const ViewSegment *segment = view_segment_holding(run->shard->view, rest->items[0].doc);
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    WindowBits bits = {0};
    Hit *hits = rest->items;
    DocBatch batch = {
        .window = window_of(hits[0].doc - segment->base), .offsets = offsets, .bits = &bits};
    uint32_t first = segment->base + window_base(batch.window);
    uint32_t end = first + view_window_docs(segment, batch.window);
    for (; batch.count < rest->len && hits[batch.count].doc < end; batch.count++)
        window_add(&bits, offsets[batch.count] = (uint16_t)(hits[batch.count].doc - first));
    *rest = (HitList){hits + batch.count, rest->len - batch.count};
    if (!enter_segment(run, segment, err))
        return false;
    if (run->script && !rescore_by_script(run, &batch, hits, err))
        return false;
    if (!run->script)
        rescore_by_query(run, &batch, hits);
    return task_check(run->shard->task, err);
}

static bool bind(Rescoring *run, Error *err)
{
    const Rescorer *rescorer = run->rescorer;
    if (rescorer->query)
        return (run->weight = query_bind(rescorer->query, run->shard, true, err)) != NULL;
    const DocScript *script = doc_script_bind(&rescorer->script, SCRIPT_FOR_SCORE, run->shard, err);
    run->script = script ? doc_script_open(script, run->shard->arena) : NULL;
    return script != NULL;
}

bool rescorers_apply(const Rescorers *rescorers, const ShardContext *shard, Sort sort, HitList hits,
                     Error *err)
{
    VEC_FOR_EACH(rescorer, rescorers) {
        Rescoring run = {.rescorer = rescorer, .shard = shard};
        if (!bind(&run, err))
            return false;
        VEC_FOR_EACH(hit, &hits)
            hit->score *= rescorer->query_weight;
        HitList rest = {hits.items, MIN(hits.len, (size_t)rescorer->window)};
        hit_list_sort((Sort){0}, rest);
        while (rest.len)
            if (!rescore_window(&run, &rest, err))
                return false;
        VEC_FOR_EACH(hit, &hits)
            ((SortValue *)hit->values)[0].key = key_from_double(hit->score);
        hit_list_sort(sort, hits);
    }
    return true;
}
