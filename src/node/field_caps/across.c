/* Each cluster surveys its own indices, and the surveys are merged here.
 *
 *   survey = count, name of an index*, (name of a field, caps)*
 *   caps   = type, is_metadata, metric, metrics_differ, its sets, count, (label, value)* */
#include "node/field_caps/survey.h"
#include "node/remote/question.h"
#include "node/search/holder/messages.h"
#include <stdlib.h>

static size_t set_bytes(size_t index_count)
{
    return (index_count + 7) / 8;
}

static void put_caps(const FieldSurvey *survey, const TypeCaps *caps, Buf *out)
{
    wire_put_str(out, str_from(caps->type));
    wire_put_varint(out, caps->is_metadata);
    wire_put_varint(out, caps->metric);
    wire_put_varint(out, caps->metrics_differ);
    for (size_t set = 0; set < INDEX_SET_COUNT; set++)
        buf_append(out, caps->sets[set], set_bytes(survey->indices.len));
    size_t count = 0;
    VEC_FOR_EACH(label, &caps->labels)
        count += ((const StrMap *)label->value)->len;
    wire_put_varint(out, count);
    VEC_FOR_EACH(label, &caps->labels) {
        VEC_FOR_EACH(value, (const StrMap *)label->value) {
            wire_put_str(out, label->key);
            wire_put_str(out, value->key);
        }
    }
}

static bool on_question(PeerRequest *request, Error *err)
{
    FieldCapsRequest asked = {0};
    ClusterQuestion question = {.transfer = transfer_field_caps_request, .details = &asked};
    FieldSurvey survey;
    if (!cluster_question_read(request, &question, err) ||
        !field_survey_take(request->node, &asked, question.expressions, question.options,
                           request->task, &survey, err))
        return false;
    wire_put_varint(request->out, survey.indices.len);
    VEC_FOR_EACH(name, &survey.indices)
        wire_put_str(request->out, *name);
    VEC_FOR_EACH(field, &survey.fields) {
        for (const TypeCaps *caps = field->value; caps; caps = caps->next) {
            wire_put_str(request->out, field->key);
            put_caps(&survey, caps, request->out);
        }
    }
    return true;
}

const PeerAction cluster_field_caps_action = {"remote/field_caps", on_question, PEER_FOR_REMOTES};

/* One cluster's survey, while it is read. */
typedef struct Part {
    WireReader in;
    VEC(Str) names;
    size_t *places; /* Of its indices among all. */
} Part;

static void merge_caps(FieldSurvey *all, Part *part)
{
    WireReader *in = &part->in;
    Str name = wire_get_str(in);
    TypeCaps *caps = field_survey_caps(all, name, arena_copy_str(all->arena, wire_get_str(in)).ptr);
    caps->is_metadata = wire_get_varint(in);
    uint64_t metric = wire_get_varint(in);
    in->failed |= metric > METRIC_POSITION;
    field_survey_note_metric(all, caps, (MetricKind)metric);
    caps->metrics_differ |= wire_get_varint(in) != 0;
    for (size_t set = 0; set < INDEX_SET_COUNT; set++) {
        Str bits = wire_get_bytes(in, set_bytes(part->names.len));
        for (size_t i = 0; i < part->names.len && !in->failed; i++)
            index_set_add(caps->sets[set], part->places[i], (uint8_t)bits.ptr[i / 8] >> i % 8 & 1);
    }
    for (uint64_t left = wire_get_varint(in); left > 0 && !in->failed; left--) {
        Str key = wire_get_str(in);
        field_survey_add_label(all, caps, key, wire_get_str(in));
    }
}

static bool merge(const ClusterAnswers *answers, Task *task, FieldSurvey *all, Error *err)
{
    Arena *arena = task->arena;
    Part *parts = arena_array(arena, Part, answers->len);
    __typeof__(all->indices) names = {0};
    for (size_t i = 0; i < answers->len; i++) {
        const ClusterAnswer *answer = &answers->items[i];
        WireReader *in = &parts[i].in;
        *in = wire_reader(answer->reply);
        for (uint64_t left = answer->failure ? 0 : wire_get_varint(in); left > 0 && !in->failed;
             left--) {
            Str name = cluster_answer_name(answer, wire_get_str(in), arena);
            vec_push(arena, &parts[i].names, name);
            vec_push(arena, &names, name);
            if (!task_check(task, err))
                return false;
        }
    }
    if (names.len)
        qsort(names.items, names.len, sizeof(Str), str_compare_indirect);
    *all = field_survey_begin(arena, names.len);
    all->indices = names;
    for (Part *part = parts; part < parts + answers->len; part++) {
        part->places = arena_array(arena, size_t, part->names.len);
        for (size_t i = 0; i < part->names.len; i++)
            part->places[i] =
                str_lower_bound(names.items, names.len, sizeof(Str), part->names.items[i]);
        while (part->in.at < part->in.end && !part->in.failed) {
            if (!task_check(task, err))
                return false;
            merge_caps(all, part);
        }
        if (!peer_check_read(&part->in, err))
            return false;
    }
    return true;
}

/* Another cluster's failure is only reported, unless there is nothing else to report. */
static bool check_failures(const ClusterAnswers *answers, bool any_index, Error *err)
{
    VEC_FOR_EACH(answer, answers) {
        const Error *failure = answer->failure;
        if (!failure || (answer->remote && (any_index || (answer->remote->skip_unavailable &&
                                                          failure_is_of_link(failure)))))
            continue;
        *err = *failure;
        return false;
    }
    return true;
}

bool field_caps_write(Node *node, const FieldCapsRequest *request, StrList expressions,
                      IndicesOptions options, Task *task, JsonWriter *out, Error *err)
{
    ClusterIndices clusters;
    ClusterAnswers answers = {0};
    FieldSurvey survey;
    if (!remotes_split(node, expressions, task->arena, &clusters, err))
        return false;
    if (clusters.has_local && clusters.remotes.len == 0) {
        if (!field_survey_take(node, request, clusters.local, options, task, &survey, err))
            return false;
    } else {
        ClusterQuestion question = {.options = options,
                                    .transfer = transfer_field_caps_request,
                                    .details = (void *)request};
        answers = clusters_ask(node, &clusters, &cluster_field_caps_action, question, task);
        if (!merge(&answers, task, &survey, err) ||
            !check_failures(&answers, survey.indices.len > 0, err))
            return false;
    }
    json_begin_object(out);
    field_survey_write(&survey, request->include_unmapped, out);
    size_t failed = 0;
    VEC_FOR_EACH(answer, &answers)
        failed += answer->failure ? answer->expressions.len : 0;
    if (failed)
        json_put_int(out, "failed_indices", (int64_t)failed);
    cluster_answers_put_failures(&answers, task->arena, out);
    json_end_object(out);
    return true;
}
