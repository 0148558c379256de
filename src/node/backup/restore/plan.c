#include "node/backup/restore/plan.h"
#include "base/regex.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "security/warrant.h"
#include <stdlib.h>

#define BACKING_PREFIX ".ds-"

typedef struct Planning {
    const Backup *backup;
    const BackupRequest *request;
    const ClusterState *state;
    Task *task;
    Arena *arena;
    RestorePlan *plan;
    RegexMatcher *renamer; /* NULL for none. */
    StrMap owners;         /* The saved stream of each backing index. */
    StrMap restored;       /* Each chosen index's new metadata, by its old name. */
} Planning;

static bool rename_as_asked(const Planning *planning, Str name, bool is_backing, Str *renamed,
                            Error *err)
{
    Buf text = {0};
    Str prefix =
        is_backing && str_starts_with(name, STR(BACKING_PREFIX)) ? STR(BACKING_PREFIX) : STR_NONE;
    *renamed = name;
    if (!planning->renamer)
        return true;
    buf_append_str(&text, prefix);
    bool ok = regex_replace(planning->renamer, str_skip(name, prefix.len),
                            planning->request->rename_replacement, true, &text, err);
    *renamed = buf_move_to_arena(&text, planning->arena);
    const SavedDefinition *owner = is_backing ? str_map_get(&planning->owners, name) : NULL;
    return ok &&
           ((owner && warrant_check_restored_name(planning->state, owner->name, *renamed, err)) ||
            warrant_check_restored_name(planning->state, name, *renamed, err));
}

/* The server's own records would be in the way on any cluster that has some. */
static bool is_own_index(Str name)
{
    return str_is(name, ".tasks") || str_is(name, ".connector-notes");
}

/* The last pattern that matches the index or its stream decides. */
static bool is_chosen(StrList patterns, Str name, const SavedDefinition *owner)
{
    for (size_t i = patterns.len; i-- > 0;) {
        bool excludes = str_starts_with(patterns.items[i], STR("-"));
        Str pattern = str_skip(patterns.items[i], excludes);
        if (is_own_index(name) ? str_equals(pattern, name)
                               : str_is(pattern, "_all") || str_matches_glob(name, pattern) ||
                                     (owner && str_matches_glob(owner->name, pattern)))
            return !excludes;
    }
    return patterns.len == 0 && !is_own_index(name);
}

static bool check_named(const Planning *planning, Error *err)
{
    const Backup *backup = planning->backup;
    VEC_FOR_EACH(pattern, &planning->request->indices) {
        bool is_met = planning->request->options.ignore_unavailable || !pattern_is_name(*pattern) ||
                      backup_index(backup, *pattern);
        VEC_FOR_EACH(stream, &backup->streams)
            is_met |= str_equals(stream->name, *pattern);
        if (!is_met)
            return error_index_not_found(err, *pattern);
    }
    return true;
}

static bool check_whole(const Planning *planning, const SavedIndex *saved, const IndexMeta *meta,
                        Error *err)
{
    if (saved->shards.len != (size_t)meta->shard_count)
        return error_set(err, ERR_CORRUPT, "the snapshot has too few or too many shards of [%.*s]",
                         STR_ARG(saved->name));
    VEC_FOR_EACH(shard, &saved->shards)
        if (shard->stage != SAVE_DONE && !planning->request->partial)
            return error_set(err, ERR_SNAPSHOT_RESTORE,
                             "index [%.*s] wasn't fully snapshotted - cannot restore; with "
                             "[partial], the missing shards are left empty",
                             STR_ARG(saved->name));
    return true;
}

static Settings settings_update(const Planning *planning)
{
    Arena *arena = planning->arena;
    Settings update = {0};
    VEC_FOR_EACH(name, &planning->request->ignored_settings) {
        Str prefix = str_starts_with(*name, STR("index.")) ? STR_NONE : STR("index.");
        settings_put_entry(
            arena, &update,
            &(SettingEntry){arena_format(arena, "%.*s%.*s", STR_ARG(prefix), STR_ARG(*name)),
                            .is_null = true});
    }
    VEC_FOR_EACH(entry, &planning->request->index_settings)
        settings_put_entry(arena, &update, entry);
    return update;
}

static IndexMeta *make_meta(const Planning *planning, const SavedIndex *saved, Str name, Error *err)
{
    IndexMeta *old = index_meta_decode(name, saved->meta, NULL, err);
    if (!old)
        return NULL;
    char uuid[UUID_LEN + 1];
    random_uuid(uuid);
    settings_put(old->arena, &old->settings, str_from(setting_index_uuid.name), str_from(uuid));
    if (!str_equals(name, saved->name))
        settings_put(old->arena, &old->settings, str_from(setting_provided_name.name), name);
    Settings update = settings_update(planning);
    IndexMeta *meta = index_meta_with_settings(old, &update, true, err);
    index_meta_release(old);
    if (!meta)
        return NULL;
    index_meta_hold(meta, planning->arena);
    index_meta_release(meta);
    meta->closed = false;
    const IndexMeta *replaced = cluster_state_index(planning->state, name);
    if (!planning->request->aliases)
        meta->aliases = replaced ? aliases_copy(meta->arena, &replaced->aliases) : (Aliases){0};
    return meta;
}

static bool plan_index(Planning *planning, const SavedIndex *saved, Error *err)
{
    const SavedDefinition *owner = str_map_get(&planning->owners, saved->name);
    Str name;
    if (!is_chosen(planning->request->indices, saved->name, owner))
        return true;
    if (!rename_as_asked(planning, saved->name, owner != NULL, &name, err) ||
        !index_name_check(name, err))
        return false;
    IndexMeta *meta = make_meta(planning, saved, name, err);
    if (!meta || !check_whole(planning, saved, meta, err))
        return false;
    str_map_put(planning->arena, &planning->restored, saved->name, meta);
    vec_push(planning->arena, &planning->plan->indices, (RestoredIndex){meta->name, meta, saved});
    return task_check(planning->task, err);
}

/* Returns how many of its indices are restored. */
static size_t write_stream(const Planning *planning, const Json *body, JsonWriter *out)
{
    size_t count = 0;
    json_begin_object(out);
    JSON_FOR_EACH(member, body) {
        json_key_str(out, member->key);
        bool lists_indices = json_key_is(member, "indices");
        if (!lists_indices && (planning->request->aliases || !json_key_is(member, "aliases"))) {
            json_value(out, member);
            continue;
        }
        json_begin_object(out);
        JSON_FOR_EACH(entry, member) {
            const IndexMeta *meta =
                lists_indices ? str_map_get(&planning->restored, entry->key) : NULL;
            if (!meta)
                continue;
            json_key_str(out, meta->name);
            json_string(out, meta->uuid);
            count++;
        }
        json_end_object(out);
    }
    json_end_object(out);
    return count;
}

static bool plan_stream(Planning *planning, const SavedDefinition *saved, const Json *body,
                        Error *err)
{
    RestoredStream stream;
    if (!names_select(planning->request->indices, saved->name))
        return true;
    JsonWriter out = {0};
    size_t count = write_stream(planning, body, &out);
    stream.body = buf_move_to_arena(&out.buf, planning->arena);
    if (count == 0)
        return true;
    if (!rename_as_asked(planning, saved->name, false, &stream.name, err) ||
        !stream_name_check(stream.name, err))
        return false;
    VEC_FOR_EACH(other, &planning->plan->streams)
        if (str_equals(other->name, stream.name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "two data streams are renamed into the same one, [%.*s]",
                             STR_ARG(stream.name));
    vec_push(planning->arena, &planning->plan->streams, stream);
    return true;
}

static bool read_streams(Planning *planning, const Json **bodies, Error *err)
{
    VEC_FOR_EACH(stream, &planning->backup->streams) {
        if (!(*bodies = json_parse(planning->arena, stream->body, err)))
            return false;
        const Json *indices = json_get(*bodies++, "indices");
        if (!indices)
            return error_set(err, ERR_CORRUPT, "the snapshot's data stream [%.*s] has no indices",
                             STR_ARG(stream->name));
        JSON_FOR_EACH(entry, indices)
            str_map_put(planning->arena, &planning->owners, entry->key, stream);
    }
    return true;
}

static bool sort_indices(RestorePlan *plan, const BackupRequest *request, Error *err)
{
    if (plan->indices.len == 0)
        return request->options.allow_no_indices || error_index_not_found(err, STR("_all"));
    qsort(plan->indices.items, plan->indices.len, sizeof(RestoredIndex), str_compare_indirect);
    for (const RestoredIndex *index = plan->indices.items + 1;
         index < plan->indices.items + plan->indices.len; index++)
        if (str_equals(index[-1].name, index->name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "indices [%.*s] and [%.*s] are renamed into the same index [%.*s]",
                             STR_ARG(index[-1].saved->name), STR_ARG(index->saved->name),
                             STR_ARG(index->name));
    return true;
}

bool restore_plan(const Backup *backup, const BackupRequest *request, const ClusterState *state,
                  Task *task, RestorePlan *plan, Error *err)
{
    Arena *arena = task->arena;
    Planning planning = {backup, request, state, task, arena, .plan = plan};
    *plan = (RestorePlan){.global_state = request->global_state ? &backup->definitions : NULL};
    if (request->global_state && !backup->has_global_state)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot restore global state since the snapshot was created without "
                         "global state");
    if (request->rename_pattern.ptr) {
        const Regex *regex = regex_compile(arena, request->rename_pattern, 0, err);
        if (!regex)
            return false;
        planning.renamer = regex_matcher_create(arena, regex);
    }
    const Json **streams = arena_array(arena, const Json *, backup->streams.len);
    bool ok = check_named(&planning, err) && read_streams(&planning, streams, err);
    for (size_t i = 0; ok && i < backup->indices.len; i++)
        ok = plan_index(&planning, &backup->indices.items[i], err);
    for (size_t i = 0; ok && i < backup->streams.len; i++)
        ok = plan_stream(&planning, &backup->streams.items[i], streams[i], err);
    return ok && sort_indices(plan, request, err);
}
