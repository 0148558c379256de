/* A question about some indices, put to each cluster that an expression names, side by side. This
 * cluster answers through the same action as the others. */
#pragma once
#include "cluster/resolve.h"
#include "codec/transfer.h"
#include "node/remote/remotes.h"
#include "json/writer.h"

#define CLUSTER_QUESTION "question between clusters"

typedef struct ClusterQuestion {
    StrList expressions;
    IndicesOptions options;
    void (*transfer)(Transfer *t, void *details); /* Optional. */
    void *details;
} ClusterQuestion;

typedef struct ClusterAnswer {
    const Remote *remote; /* NULL for this cluster. */
    StrList expressions;
    Str reply; /* BUF_PADDING readable bytes follow. */
    const Error *failure;
} ClusterAnswer;

typedef VEC(ClusterAnswer) ClusterAnswers;

/* This cluster's comes first. The question's `expressions` are replaced by each one's own. */
ClusterAnswers clusters_ask(Node *node, const ClusterIndices *clusters, const PeerAction *action,
                            ClusterQuestion question, Task *task);
/* For the action's handler, which first sets `transfer` and `details`. */
bool cluster_question_read(PeerRequest *request, ClusterQuestion *question, Error *err);

/* `name`, or `alias:name`. */
Str cluster_answer_name(const ClusterAnswer *answer, Str name, Arena *arena);
/* The member `failures`, if there are any. */
void cluster_answers_put_failures(const ClusterAnswers *answers, Arena *arena, JsonWriter *out);
/* Whether it is that of a cluster which could not be reached, or was too slow. */
bool failure_is_of_link(const Error *failure);
