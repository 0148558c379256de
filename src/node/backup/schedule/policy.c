#include "node/backup/schedule/policy.h"
#include "base/clock.h"
#include "base/units.h"
#include "cluster/names.h"
#include "node/backup/repository/records.h"
#include <glib.h>

#define INTERVAL_MAX (INT64_C(100) * 365 * 24 * 60 * 60 * 1000)

static bool read_duration(const Json *value, const char *name, int64_t *millis, Error *err)
{
    return units_parse_millis(value->text, name, millis, err) &&
           ((*millis > 0 && *millis <= INTERVAL_MAX) ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] must be above 0 and at most 100 years",
                      name));
}

static bool read_retention(const Json *object, Retention *retention, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object) {
        bool ok;
        if (json_key_is(member, "expire_after"))
            ok = read_duration(member, "expire_after", &retention->expire_millis, err);
        else if (json_key_is(member, "min_count"))
            ok = json_read_int(member, 1, INT32_MAX, &retention->min_count, err);
        else if (json_key_is(member, "max_count"))
            ok = json_read_int(member, 1, INT32_MAX, &retention->max_count, err);
        else
            ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "[retention] has no option [%.*s]",
                           STR_ARG(member->key));
        if (!ok)
            return false;
    }
    return !retention->max_count || retention->min_count <= retention->max_count ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[min_count] must not be above [max_count]");
}

static bool read_member(const Json *member, Arena *arena, BackupPolicy *policy, Error *err)
{
    if (json_key_is(member, "name"))
        return json_read_string(member, &policy->name, err);
    if (json_key_is(member, "repository"))
        return json_read_string(member, &policy->repository, err);
    if (json_key_is(member, "config"))
        return backup_request_read(member, false, arena, &policy->request, err);
    if (json_key_is(member, "retention"))
        return read_retention(member, &policy->retention, err);
    if (!json_key_is(member, "schedule"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "the option [%.*s] of a snapshot lifecycle policy is not supported",
                         STR_ARG(member->key));
    return json_expect(member, JSON_STRING, err) &&
           (str_find(member->text, ' ') == STR_NOT_FOUND
                ? read_duration(member, "schedule", &policy->interval_millis, err)
                : cron_parse(member->text, &policy->cron, err));
}

bool backup_policy_read(const Json *body, Arena *arena, BackupPolicy *policy, Error *err)
{
    static const char *const required[] = {"name", "schedule", "repository"};
    *policy = (BackupPolicy){0};
    backup_request_read(NULL, false, arena, &policy->request, err);
    JSON_FOR_EACH(member, body)
        if (!read_member(member, arena, policy, err))
            return false;
    for (size_t i = 0; i < COUNT_OF(required); i++)
        if (!json_get(body, required[i]))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Required [%s]", required[i]);
    return true;
}

int64_t backup_policy_next(const BackupPolicy *policy, int64_t origin_millis, int64_t millis)
{
    int64_t step = policy->interval_millis;
    return step ? origin_millis + (MAX(millis - origin_millis, 0) / step + 1) * step
                : cron_next(&policy->cron, millis);
}

bool backup_policy_name(const BackupPolicy *policy, Arena *arena, Str *name, Error *err)
{
    char suffix[UUID_LEN + 1];
    random_uuid(suffix);
    for (size_t i = 0; i < UUID_LEN; i++)
        suffix[i] = g_ascii_tolower(suffix[i]);
    *name = policy->name;
    if (!name_expand_dates(name, clock_epoch_millis(), arena, err))
        return false;
    *name = arena_format(arena, "%.*s-%s", STR_ARG(*name), suffix);
    return backup_name_check(policy->repository, *name, err);
}

/* Only successes count, and the latest always stays. */
void retention_judge(Retention retention, BackupList backups, int64_t now_millis, bool *expired)
{
    int later_successes = 0;
    for (size_t i = backups.len; i-- > 0;) {
        const Backup *backup = &backups.items[i];
        bool is_old =
            retention.expire_millis && now_millis - backup->start_millis > retention.expire_millis;
        if (backup->state != BACKUP_SUCCESS) {
            expired[i] = retention.expire_millis ? is_old : retention.max_count && later_successes;
            continue;
        }
        expired[i] = (retention.max_count && later_successes >= retention.max_count) ||
                     (is_old && later_successes >= MAX(retention.min_count, 1));
        later_successes++;
    }
}
