#include "shard/condition.h"
#include <inttypes.h>

bool version_type_parse(Str text, ConditionKind *kind, Error *err)
{
    if (str_is(text, "internal"))
        *kind = CONDITION_NONE;
    else if (str_is(text, "external") || str_is(text, "external_gt"))
        *kind = CONDITION_EXTERNAL;
    else if (str_is(text, "external_gte"))
        *kind = CONDITION_EXTERNAL_GTE;
    else
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "No version type match [%.*s]", STR_ARG(text));
    return true;
}

static bool is_external(const Condition *condition)
{
    return condition->kind == CONDITION_EXTERNAL || condition->kind == CONDITION_EXTERNAL_GTE;
}

bool condition_holds(const Condition *condition, const DocState *state)
{
    const DocStamp *wanted = &condition->stamp, *current = &state->stamp;
    switch (condition->kind) {
    case CONDITION_ABSENT:
        return state->presence != DOC_LIVE;
    case CONDITION_SEQ_NO:
        return state->presence == DOC_LIVE && current->seq_no == wanted->seq_no &&
               current->primary_term == wanted->primary_term;
    case CONDITION_EXTERNAL:
        return state->presence == DOC_UNKNOWN || wanted->version > current->version;
    case CONDITION_EXTERNAL_GTE:
        return state->presence == DOC_UNKNOWN || wanted->version >= current->version;
    default:
        return true;
    }
}

int64_t condition_next_version(const Condition *condition, const DocState *state)
{
    if (is_external(condition))
        return condition->stamp.version;
    if (state->presence == DOC_UNKNOWN)
        return 1;
    return state->stamp.version + (state->stamp.version < INT64_MAX);
}

#define CONFLICT "[%.*s]: version conflict, "
#define REQUIRED CONFLICT "required seqNo [%" PRId64 "], primary term [%" PRId64 "]. "

bool condition_conflict(const Condition *condition, const DocState *state, Str id, Error *err)
{
    const DocStamp *wanted = &condition->stamp, *current = &state->stamp;
    if (is_external(condition))
        return error_set(
            err, ERR_VERSION_CONFLICT,
            CONFLICT "current version [%" PRId64 "] is higher %s the one provided [%" PRId64 "]",
            STR_ARG(id), current->version,
            condition->kind == CONDITION_EXTERNAL ? "or equal to" : "than", wanted->version);
    if (condition->kind == CONDITION_ABSENT)
        return error_set(err, ERR_VERSION_CONFLICT,
                         CONFLICT "document already exists (current version [%" PRId64 "])",
                         STR_ARG(id), current->version);
    if (state->presence != DOC_LIVE)
        return error_set(err, ERR_VERSION_CONFLICT, REQUIRED "but no document was found",
                         STR_ARG(id), wanted->seq_no, wanted->primary_term);
    return error_set(
        err, ERR_VERSION_CONFLICT,
        REQUIRED "current document has seqNo [%" PRId64 "] and primary term [%" PRId64 "]",
        STR_ARG(id), wanted->seq_no, wanted->primary_term, current->seq_no, current->primary_term);
}
