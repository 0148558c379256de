#include "node/monitor/inquiry.h"
#include "codec/transfer.h"
#include "node/node.h"

enum { MAX_PATTERNS = 1 << 16 };

static void transfer_patterns(Transfer *t, StrList *patterns)
{
    transfer_list(t, patterns, MAX_PATTERNS);
    VEC_FOR_EACH(pattern, patterns)
        transfer_str(t, pattern);
}

static void transfer_inquiry(Transfer *t, Inquiry *inquiry)
{
    transfer_up_to(t, &inquiry->info, UINT32_MAX);
    transfer_up_to(t, &inquiry->stats, UINT32_MAX);
    transfer_bool(t, &inquiry->flat_settings);
    transfer_up_to(t, &inquiry->figures.sections, UINT32_MAX);
    for (SizeKind kind = 0; kind < SIZE_KINDS; kind++)
        transfer_patterns(t, &inquiry->figures.fields[kind]);
    transfer_up_to(t, &inquiry->level, FIGURES_OF_SHARDS);
    transfer_patterns(t, &inquiry->groups);
}

uint32_t node_section_bits(const NodeSection *table, const char *metrics)
{
    uint32_t bits = 0;
    for (Str rest = str_from(metrics), metric; str_split_next(&rest, ' ', &metric);)
        for (size_t i = 0; table[i].metric; i++)
            bits |= (uint32_t)str_is(metric, table[i].metric) << i;
    return bits;
}

const Survey *self_survey(SelfReport *self)
{
    SurveyRequest request = {.steps = SURVEY_FIGURES,
                             .groups = self->inquiry->groups,
                             .only_node = str_from(self->node->id)};
    if (!self->survey.state)
        self->survey = node_survey_all(self->node, &request, self->task, self->arena);
    return &self->survey;
}

static bool put_sections(SelfReport *self, const char *key, const NodeSection *table,
                         uint32_t wanted, Error *err)
{
    json_put_object(&self->out, key);
    for (size_t i = 0; table[i].metric; i++)
        if (wanted >> i & 1 && !table[i].write(self, err))
            return false;
    json_end_object(&self->out);
    return true;
}

static bool on_inquiry(PeerRequest *request, Error *err)
{
    Inquiry inquiry = {0};
    Transfer in = transfer_begin_reading(&request->in, request->task->arena, err);
    transfer_inquiry(&in, &inquiry);
    if (!transfer_end(&in, "inquiry") || !peer_check_read(&request->in, err))
        return false;
    SelfReport self = {.node = request->node,
                       .inquiry = &inquiry,
                       .task = request->task,
                       .arena = request->task->arena,
                       .out.buf = *request->out};
    json_begin_object(&self.out);
    bool ok = put_sections(&self, "info", node_info_sections, inquiry.info, err) &&
              put_sections(&self, "stats", node_stats_sections, inquiry.stats, err);
    json_end_object(&self.out);
    *request->out = self.out.buf;
    return ok;
}

/* A node is asked about itself most urgently when it is overloaded. */
const PeerAction inquiry_action = {"node/inquiry", on_inquiry, PEER_RESERVED};

static NodeAnswer read_answer(const Member *member, const PeerCall *call, Arena *arena)
{
    if (call->error)
        return (NodeAnswer){.member = member, .failure = call->error};
    Error err;
    const Json *body = json_parse_padded(arena, call->reply, &err);
    const Json *info = json_get(body, "info"), *stats = json_get(body, "stats");
    if (info && stats && info->type == JSON_OBJECT && stats->type == JSON_OBJECT)
        return (NodeAnswer){.member = member, .info = info, .stats = stats};
    error_set(&err, ERR_INTERNAL, "node [%.*s] sent a malformed report", STR_ARG(member->name));
    return (NodeAnswer){.member = member, .failure = arena_copy(arena, &err, sizeof err)};
}

NodeAnswers node_inquire(Node *node, MemberList members, const Inquiry *inquiry,
                         int64_t timeout_millis, Task *task, Arena *arena)
{
    Buf encoded = {0};
    Error unused;
    Transfer t = transfer_begin_writing(&encoded, arena, &unused);
    transfer_inquiry(&t, (Inquiry *)inquiry);
    transfer_end(&t, "inquiry");
    Str body = buf_move_to_arena(&encoded, arena);
    PeerCall *calls = arena_array(arena, PeerCall, members.len);
    for (size_t i = 0; i < members.len; i++)
        calls[i] = (PeerCall){.node = members.items[i]->id,
                              .action = &inquiry_action,
                              .body = body,
                              .task = task,
                              .timeout_millis = timeout_millis};
    peer_call_all(node, calls, members.len, arena, NULL, NULL);
    NodeAnswers answers = {0};
    for (size_t i = 0; i < members.len; i++)
        vec_push(arena, &answers, read_answer(members.items[i], &calls[i], arena));
    return answers;
}
