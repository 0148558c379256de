#include "cluster/stream/policy.h"
#include "cluster/names.h"

typedef struct Phase {
    const char *name;
    const char *actions; /* Those it may have, comma-separated. */
} Phase;

#define EVERY_TIER "set_priority,unfollow,readonly,downsample,"

static const Phase phases[] = {
    {"hot", EVERY_TIER "rollover,shrink,forcemerge,searchable_snapshot"},
    {"warm", EVERY_TIER "allocate,migrate,shrink,forcemerge"},
    {"cold", EVERY_TIER "allocate,migrate,freeze,searchable_snapshot"},
    {"frozen", "unfollow,searchable_snapshot"},
    {"delete", "wait_for_snapshot,delete"},
};

static bool read_actions(const Phase *phase, const Json *actions, int64_t min_age, Arena *arena,
                         Policy *policy, Error *err)
{
    StrList allowed = arena_split(arena, str_from(phase->actions), ',');
    JSON_FOR_EACH(action, actions) {
        if (!names_select(allowed, action->key))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "invalid action [%.*s] defined in phase [%s]", STR_ARG(action->key),
                             phase->name);
        if (!json_expect(action, JSON_OBJECT, err))
            return false;
        if (json_key_is(action, "rollover"))
            policy->rollover = action;
        /* The snapshot that it waits for will never be taken. */
        else if (json_key_is(action, "delete") && !json_get(actions, "wait_for_snapshot"))
            policy->retention_millis = min_age;
        else
            vec_push(arena, &policy->not_run,
                     arena_format(arena, "%s.%.*s", phase->name, STR_ARG(action->key)));
    }
    return true;
}

/* `min_age` comes in as the greatest of the earlier phases', which an index must pass first. */
static bool read_phase(const Phase *phase, const Json *object, int64_t *min_age, Arena *arena,
                       Policy *policy, Error *err)
{
    const Json *age = json_get(object, "min_age"), *actions = json_get(object, "actions");
    int64_t own = 0;
    if (!json_expect(object, JSON_OBJECT, err) || (age && !lifecycle_read_age(age, &own, err)))
        return false;
    JSON_FOR_EACH(member, object)
        if (member != age && member != actions)
            return error_set(err, ERR_CONTENT_PARSE, "[phase] unknown field [%.*s]",
                             STR_ARG(member->key));
    *min_age = MAX(*min_age, own);
    return !actions || (json_expect(actions, JSON_OBJECT, err) &&
                        read_actions(phase, actions, *min_age, arena, policy, err));
}

bool policy_read(const Json *object, Arena *arena, Policy *policy, Error *err)
{
    *policy = (Policy){.retention_millis = KEEP_FOREVER};
    const Json *given = json_get(object, "phases");
    if (!given || given->type != JSON_OBJECT)
        return error_set(err, ERR_CONTENT_PARSE, "[policy] needs an object [phases]");
    JSON_FOR_EACH(member, object)
        if (member != given && !json_key_is(member, "_meta") && !json_key_is(member, "deprecated"))
            return error_set(err, ERR_CONTENT_PARSE, "[lifecycle_policy] unknown field [%.*s]",
                             STR_ARG(member->key));
    JSON_FOR_EACH(member, given) {
        size_t at = 0;
        while (!json_key_is(member, phases[at].name))
            if (++at == COUNT_OF(phases))
                return error_set(err, ERR_ILLEGAL_ARGUMENT,
                                 "Timeseries lifecycle does not support phase [%.*s]",
                                 STR_ARG(member->key));
    }
    int64_t min_age = 0;
    for (const Phase *phase = phases; phase < phases + COUNT_OF(phases); phase++) {
        const Json *member = json_get(given, phase->name);
        if (member && !read_phase(phase, member, &min_age, arena, policy, err))
            return false;
    }
    return true;
}
