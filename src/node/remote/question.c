#include "node/remote/question.h"
#include "node/node.h"
#include "node/search/holder/messages.h"

static void transfer_question(Transfer *t, ClusterQuestion *question)
{
    IndicesOptions *options = &question->options;
    transfer_strs(t, &question->expressions);
    transfer_bool(t, &options->ignore_unavailable);
    transfer_bool(t, &options->allow_no_indices);
    transfer_bool(t, &options->expand_open);
    transfer_bool(t, &options->expand_closed);
    transfer_bool(t, &options->expand_hidden);
    transfer_bool(t, &options->allow_closed);
    if (question->transfer)
        question->transfer(t, question->details);
}

ClusterAnswers clusters_ask(Node *node, const ClusterIndices *clusters, const PeerAction *action,
                            ClusterQuestion question, Task *task)
{
    Arena *arena = task->arena;
    ClusterAnswers answers = {0};
    if (clusters->has_local)
        vec_push(arena, &answers, (ClusterAnswer){.expressions = clusters->local});
    VEC_FOR_EACH(part, &clusters->remotes)
        vec_push(arena, &answers,
                 (ClusterAnswer){.remote = part->remote, .expressions = part->expressions});
    PeerCall *calls = arena_array(arena, PeerCall, answers.len);
    for (size_t i = 0; i < answers.len; i++) {
        Buf body = {0};
        Error unused;
        Transfer t = transfer_begin_writing(&body, arena, &unused);
        question.expressions = answers.items[i].expressions;
        transfer_question(&t, &question);
        transfer_end(&t, CLUSTER_QUESTION);
        calls[i] = (PeerCall){str_from(node->id), action, .body = buf_move_to_arena(&body, arena),
                              .task = task, .remote = answers.items[i].remote};
    }
    peer_call_all(node, calls, answers.len, arena, NULL, NULL);
    for (size_t i = 0; i < answers.len; i++) {
        answers.items[i].reply = calls[i].reply;
        answers.items[i].failure = calls[i].error;
    }
    return answers;
}

bool cluster_question_read(PeerRequest *request, ClusterQuestion *question, Error *err)
{
    Transfer t = transfer_begin_reading(&request->in, request->task->arena, err);
    transfer_question(&t, question);
    return transfer_end(&t, CLUSTER_QUESTION) && peer_check_read(&request->in, err);
}

Str cluster_answer_name(const ClusterAnswer *answer, Str name, Arena *arena)
{
    return answer->remote
               ? arena_format(arena, "%.*s:%.*s", STR_ARG(answer->remote->alias), STR_ARG(name))
               : name;
}

void cluster_answers_put_failures(const ClusterAnswers *answers, Arena *arena, JsonWriter *out)
{
    size_t count = 0;
    VEC_FOR_EACH(answer, answers) {
        if (!answer->failure)
            continue;
        if (count++ == 0)
            json_put_array(out, "failures");
        json_begin_object(out);
        json_put_array(out, "indices");
        VEC_FOR_EACH(expression, &answer->expressions)
            json_string(out, cluster_answer_name(answer, *expression, arena));
        json_end_array(out);
        json_put_object(out, "failure");
        json_put_object(out, "error");
        json_error_members(out, answer->failure);
        json_end_object(out);
        json_end_object(out);
        json_end_object(out);
    }
    if (count)
        json_end_array(out);
}

bool failure_is_of_link(const Error *failure)
{
    return failure->kind == ERR_NODE_UNREACHABLE || failure->kind == ERR_NODE_LOST ||
           failure->kind == ERR_TIMEOUT;
}
