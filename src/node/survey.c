#include "node/survey.h"
#include "node/monitor/examine.h"
#include "node/node.h"

/* What one member is asked. */
typedef struct Visit {
    Examination examination;
    VEC(CopyReport *) reports;
    int64_t revision;
} Visit;

void copy_figures_add(CopyFigures *total, const CopyFigures *more)
{
    for (size_t i = 0; i < sizeof *more / sizeof(int64_t); i++)
        ((int64_t *)total)[i] += ((const int64_t *)more)[i];
}

static void list_shard(Survey *survey, IndexSurvey *index, int number, const SurveyRequest *request)
{
    const ShardRoute *route = route_table_at(index->routes, number);
    CopyReports *shard = &index->shards[number];
    shard->items = survey->copies.items + survey->copies.len;
    VEC_FOR_EACH(copy, &route->copies) {
        bool primary = copy == route_primary(route);
        if ((request->primaries_only && !primary) ||
            (request->only_node.len && !str_equals(copy->node, request->only_node)))
            continue;
        /* The primary goes first. */
        CopyReport *place = primary ? shard->items : shard->items + shard->len;
        shard->items[shard->len++] = *place;
        *place = (CopyReport){.meta = index->meta,
                              .number = number,
                              .route = route,
                              .copy = copy,
                              .member = members_find(survey->state->members, copy->node),
                              .primary = primary};
    }
    index->copies.len += shard->len;
    survey->copies.len += shard->len;
}

static Survey list_copies(const ClusterState *state, IndexMetaList indices,
                          const SurveyRequest *request, Arena *arena)
{
    Survey survey = {.state = state, .items = arena_array(arena, IndexSurvey, indices.len)};
    size_t most = 0;
    VEC_FOR_EACH(meta, &indices) {
        size_t at = cluster_state_position(state, (*meta)->name);
        if (at == SIZE_MAX || !str_equals(state->items[at]->uuid, (*meta)->uuid))
            continue;
        survey.items[survey.len++] =
            (IndexSurvey){.meta = state->items[at],
                          .routes = state->routes[at],
                          .shards = arena_array(arena, CopyReports, (*meta)->shard_count)};
        for (int number = 0; number < (*meta)->shard_count; number++)
            most += cluster_state_route(state, at, number)->copies.len;
    }
    survey.copies.items = arena_array(arena, CopyReport, most);
    VEC_FOR_EACH(index, &survey) {
        index->copies.items = survey.copies.items + survey.copies.len;
        for (int number = 0; number < index->meta->shard_count; number++)
            list_shard(&survey, index, number, request);
    }
    return survey;
}

static void fail_copy(CopyReport *report, const Error *cause, Arena *arena)
{
    Error *failure = arena_copy(arena, cause, sizeof *cause);
    error_locate(failure, report->meta->name, report->number);
    report->failure = failure;
}

static void enlist(Visit *visits, const Members *members, CopyReport *report, Arena *arena)
{
    if (!report->member) {
        Error gone;
        error_set(&gone, ERR_SHARD_UNAVAILABLE, "node [%.*s] has left the cluster",
                  STR_ARG(report->copy->node));
        fail_copy(report, &gone, arena);
        return;
    }
    Visit *visit = &visits[report->member - members->items];
    vec_push(arena, &visit->reports, report);
    vec_push(arena, &visit->examination.copies,
             (CopyName){report->meta->name, report->meta->uuid, report->number});
    int64_t revision = MAX(report->meta->revision, report->route->revision);
    visit->revision = MAX(visit->revision, revision);
}

static Str encode(Examination *examination, Arena *arena)
{
    Buf body = {0};
    Error unused;
    Transfer t = transfer_begin_writing(&body, arena, &unused);
    transfer_examination(&t, examination);
    transfer_end(&t, "survey");
    return buf_move_to_arena(&body, arena);
}

static bool decode(const Visit *visit, Str reply, Arena *arena, Error *err)
{
    WireReader in = wire_reader(reply);
    Transfer t = transfer_begin_reading(&in, arena, err);
    VEC_FOR_EACH(report, &visit->reports)
        transfer_findings(&t, visit->examination.request.steps, *report);
    return transfer_end(&t, "survey") && peer_check_read(&in, err);
}

static void take_reply(const Visit *visit, const PeerCall *call, Arena *arena)
{
    Error garbled;
    const Error *failure = call->error;
    if (!failure && !decode(visit, call->reply, arena, &garbled))
        failure = &garbled;
    VEC_FOR_EACH(report, &visit->reports)
        if (failure || (*report)->failure)
            fail_copy(*report, failure ? failure : (*report)->failure, arena);
}

static Survey survey_once(Node *node, IndexMetaList indices, const SurveyRequest *request,
                          Task *task, Arena *arena)
{
    Survey survey = list_copies(cluster_state(node->cluster, arena), indices, request, arena);
    const Members *members = survey.state->members;
    Visit *visits = arena_array(arena, Visit, members->len);
    PeerCall *calls = arena_array(arena, PeerCall, members->len);
    size_t count = 0;
    VEC_FOR_EACH(report, &survey.copies)
        enlist(visits, members, report, arena);
    for (size_t i = 0; i < members->len; i++) {
        if (visits[i].reports.len == 0)
            continue;
        Visit *visit = &visits[count];
        *visit = visits[i];
        visit->examination.request = *request;
        calls[count++] = (PeerCall){.node = members->items[i].id,
                                    .action = &survey_action,
                                    .revision = visit->revision,
                                    .body = encode(&visit->examination, arena),
                                    .task = task};
    }
    peer_call_all(node, calls, count, arena, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        take_reply(&visits[i], &calls[i], arena);
    return survey;
}

static bool missed_moved_copy(Node *node, const Survey *survey, Arena *arena)
{
    VEC_FOR_EACH(report, &survey->copies) {
        if (!report->failure || report->failure->kind != ERR_SHARD_UNAVAILABLE)
            continue;
        const ClusterState *now = cluster_state(node->cluster, arena);
        size_t at = cluster_state_position(now, report->meta->name);
        if (at != SIZE_MAX && str_equals(now->items[at]->uuid, report->meta->uuid) &&
            !route_copy(cluster_state_route(now, at, report->number), report->copy->id))
            return true;
    }
    return false;
}

/* Every step may be repeated, so a copy that moved meanwhile is no failure. */
Survey node_survey(Node *node, IndexMetaList indices, const SurveyRequest *request, Task *task,
                   Arena *arena)
{
    enum { ATTEMPTS = 4 };
    Survey survey;
    int attempt = 0;
    do
        survey = survey_once(node, indices, request, task, arena);
    while (++attempt < ATTEMPTS && missed_moved_copy(node, &survey, arena));
    return survey;
}

Survey node_survey_all(Node *node, const SurveyRequest *request, Task *task, Arena *arena)
{
    const ClusterState *state = cluster_state(node->cluster, arena);
    IndexMetaList all = {(const IndexMeta **)state->items, state->len, state->len};
    return node_survey(node, all, request, task, arena);
}

bool node_survey_primaries(Node *node, const IndexMeta *meta, Arena *arena, CopyFigures **figures,
                           Error *err)
{
    SurveyRequest request = {.steps = SURVEY_FIGURES, .primaries_only = true};
    Survey survey = node_survey(node, (IndexMetaList){&meta, 1, 1}, &request, NULL, arena);
    *figures = arena_array(arena, CopyFigures, meta->shard_count);
    VEC_FOR_EACH(report, &survey.copies)
        if (!report->failure)
            (*figures)[report->number] = report->figures;
    return survey_check(&survey, err) &&
           (survey.copies.len == (size_t)meta->shard_count ||
            error_set(err, ERR_SHARD_UNAVAILABLE, "not every shard of [%.*s] has a primary",
                      STR_ARG(meta->name)));
}

bool survey_check(const Survey *survey, Error *err)
{
    VEC_FOR_EACH(report, &survey->copies) {
        if (report_has_failed(report)) {
            *err = *report->failure;
            return false;
        }
    }
    return true;
}
