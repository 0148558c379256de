/* Makes the indices bare, and completes them once their documents are counted. */
#include "cli/migrate/migration.h"
#include "http/url.h"
#include <inttypes.h>

/* Until the end, these would alter, refuse or delete what is being copied. */
#define FOR_WRITES "index.default_pipeline index.final_pipeline index.write.wait_for_active_shards"
#define POLICY "index.lifecycle.name"
#define BLOCKS "index.blocks.*"

enum { MAX_SLICES = 4096 };

static bool send(Migration *migration, const char *method, Str path, const Json *body, Error *err)
{
    return endpoint_call(migration->target, method, path, body ? body->text : STR_NONE,
                         migration->arena, err) != NULL;
}

static bool save(Migration *migration, const IndexPlan *index, Error *err)
{
    return logbook_write_index(migration->target, index->name, &index->log, err);
}

static void cut_slices(Migration *migration, IndexPlan *index)
{
    Census census = index->log.census = index->census;
    int64_t count = MIN(DIV_CEIL(census.count, migration->slice_size), (int64_t)MAX_SLICES);
    count = MAX(MIN(count, census.highest - census.lowest + 1), 1);
    index->log.slices =
        memset(arena_alloc(migration->arena, (size_t)count + 1), SLICE_OPEN, (size_t)count);
}

static bool create(Migration *migration, IndexPlan *index, Error *err)
{
    Arena *arena = migration->arena;
    const Json *settings = without(index->settings, FOR_WRITES " " POLICY " " BLOCKS, arena);
    const Json *body = with_member(with_member(NULL, "settings", settings, arena), "mappings",
                                   index->mappings, arena);
    if (!save(migration, index, err) ||
        !send(migration, "PUT", url_path(arena, "/", index->name, "?apply_templates=false"), body,
              err))
        return false;
    return target_uuid(migration, index->name, &index->log.uuid, err);
}

/* The source may have gained fields since, which the target would otherwise map by guessing. */
static bool follow_mappings(Migration *migration, IndexPlan *index, Error *err)
{
    if (index->mappings->len == 0 ||
        send(migration, "PUT", url_path(migration->arena, "/", index->name, "/_mapping"),
             index->mappings, err))
        return true;
    Error cause = *err;
    return error_set(err, ERR_IO, "%s. Delete the unfinished [%.*s] on the target, and run again",
                     cause.reason, STR_ARG(index->name));
}

bool indices_create(Migration *migration, Error *err)
{
    VEC_FOR_EACH(at, &migration->indices) {
        IndexPlan *index = *at;
        if (index->log.stage != STAGE_COPYING)
            continue;
        /* A write moves its document to another slice, so none of them can be trusted. */
        if (!index->exists || !census_equals(index->log.census, index->census) ||
            !*index->log.slices)
            cut_slices(migration, index);
        if (!(index->exists ? follow_mappings : create)(migration, index, err) ||
            !save(migration, index, err))
            return false;
    }
    return true;
}

static bool advance(Migration *migration, IndexPlan *index, Stage stage, Error *err)
{
    index->log.stage = stage;
    return save(migration, index, err);
}

static bool compare_counts(Migration *migration, IndexPlan *index, bool *agrees, Error *err)
{
    Str subject = subject_of(migration, "index", index->name);
    if (index->log.stage != STAGE_COPYING) {
        *agrees = census_equals(index->census, index->log.census);
        command_print("%s: %s", subject.ptr,
                      *agrees ? "copied by an earlier run"
                              : "DIFFERS: the source has changed since an earlier run copied it. "
                                "To copy it again, delete it on the target");
        return true;
    }
    Census theirs, ours;
    if (!census_take(migration->source, index->name, true, &theirs, err))
        return endpoint_blame(migration->source, subject, err);
    if (!census_take(migration->target, index->name, true, &ours, err))
        return endpoint_blame(migration->target, subject, err);
    bool has_changed = !census_equals(theirs, index->log.census);
    if ((*agrees =
             !has_changed && theirs.count == ours.count && !strchr(index->log.slices, SLICE_OPEN)))
        command_print("%s: %" PRId64 " documents on both sides", subject.ptr, ours.count);
    else
        command_print("%s: DIFFERS: %" PRId64 " documents in the source, %" PRId64
                      " in the target. %s",
                      subject.ptr, theirs.count, ours.count,
                      has_changed ? "The source was written to meanwhile: stop that, and run again"
                      : ours.count > theirs.count ? "Delete it on the target, and run again"
                                                  : "The target refused some documents");
    if (*agrees || migration->finishes_anyway)
        return advance(migration, index, STAGE_COUNTED, err);
    /* Slices with refused documents are open still. If there is none, any may be at fault. */
    if (!strchr(index->log.slices, SLICE_OPEN))
        memset(index->log.slices, SLICE_OPEN, strlen(index->log.slices));
    return save(migration, index, err);
}

static bool put_settings(Migration *migration, const IndexPlan *index, const char *patterns,
                         Error *err)
{
    Arena *arena = migration->arena;
    const Json *settings = with_only(index->settings, patterns, arena);
    return settings->len == 0 ||
           send(migration, "PUT", url_path(arena, "/", index->name, "/_settings"), settings, err);
}

static JsonWriter begin_actions(void)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_array(&out, "actions");
    return out;
}

static void begin_action(JsonWriter *out, const char *verb, Str index, const char *key, Str name)
{
    json_begin_object(out);
    json_put_object(out, verb);
    json_put_string(out, "index", index);
    json_put_string(out, key, name);
}

static void end_action(JsonWriter *out)
{
    json_end_object(out);
    json_end_object(out);
}

static bool send_actions(Migration *migration, Str path, JsonWriter *out, Error *err)
{
    json_end_array(out);
    json_end_object(out);
    return send(migration, "POST", path, parse_written(out, migration->arena), err);
}

static bool add_aliases(Migration *migration, Str index, const Json *aliases, Error *err)
{
    if (aliases->len == 0)
        return true;
    JsonWriter out = begin_actions();
    JSON_FOR_EACH(alias, aliases) {
        begin_action(&out, "add", index, "alias", alias->key);
        JSON_FOR_EACH(option, alias) {
            json_key_str(&out, option->key);
            json_value(&out, option);
        }
        end_action(&out);
    }
    return send_actions(migration, STR("/_aliases"), &out, err);
}

/* Backing indices take no documents directly, so they are filled as plain ones, and then an alias
 * of them becomes the stream. */
static bool gather_stream(Migration *migration, const StreamPlan *stream, Error *err)
{
    JsonWriter out = begin_actions();
    for (size_t i = 0; i < stream->indices.len; i++) {
        Str index = stream->indices.items[i]->name;
        if (stream->exists) {
            begin_action(&out, "add_backing_index", index, "data_stream", stream->name);
        } else {
            begin_action(&out, "add", index, "alias", stream->name);
            json_put_bool(&out, "is_write_index", i + 1 == stream->indices.len);
        }
        end_action(&out);
    }
    if (stream->exists)
        return send_actions(migration, STR("/_data_stream/_modify"), &out, err);
    return send_actions(migration, STR("/_aliases"), &out, err) &&
           send(migration, "POST",
                url_path(migration->arena, "/_data_stream/_migrate/", stream->name, ""), NULL, err);
}

static bool alter_stream(Migration *migration, const StreamPlan *stream, const char *part,
                         const Json *body, Error *err)
{
    return send(migration, body ? "PUT" : "DELETE",
                url_path(migration->arena, "/_data_stream/", stream->name, part), body, err);
}

static bool make_stream(Migration *migration, const StreamPlan *stream, Error *err)
{
    return gather_stream(migration, stream, err) &&
           alter_stream(migration, stream, "/_lifecycle", stream->lifecycle, err) &&
           (!stream->settings->len ||
            alter_stream(migration, stream, "/_settings", stream->settings, err)) &&
           (!stream->mappings->len ||
            alter_stream(migration, stream, "/_mappings", stream->mappings, err)) &&
           add_aliases(migration, stream->name, stream->aliases, err);
}

/* Pipelines come before any name that clients write to, and a policy after, since the names tell
 * it which index it must not delete. `stream` is NULL for a plain index. */
static bool complete(Migration *migration, IndexPlans indices, const StreamPlan *stream, Error *err)
{
    Stage least = STAGE_FINISHED;
    VEC_FOR_EACH(index, &indices)
        least = MIN(least, (*index)->log.stage);
    if (least == STAGE_COPYING)
        return true;
    VEC_FOR_EACH(index, &indices)
        if ((*index)->log.stage == STAGE_COUNTED &&
            !(put_settings(migration, *index, FOR_WRITES, err) &&
              (stream || add_aliases(migration, (*index)->name, (*index)->aliases, err))))
            return false;
    if (stream && least == STAGE_COUNTED && !make_stream(migration, stream, err))
        return false;
    VEC_FOR_EACH(index, &indices)
        if ((*index)->log.stage == STAGE_COUNTED &&
            !(put_settings(migration, *index, POLICY, err) &&
              advance(migration, *index, STAGE_NAMED, err)))
            return false;
    VEC_FOR_EACH(index, &indices)
        if ((*index)->log.stage == STAGE_NAMED &&
            !(put_settings(migration, *index, BLOCKS, err) &&
              advance(migration, *index, STAGE_FINISHED, err)))
            return false;
    return true;
}

bool indices_finish(Migration *migration, Error *err)
{
    size_t differing = 0, unfinished = 0;
    VEC_FOR_EACH(index, &migration->indices) {
        bool agrees = false;
        if (!compare_counts(migration, *index, &agrees, err) ||
            (!(*index)->backs_stream && !complete(migration, (IndexPlans){index, 1, 1}, NULL, err)))
            return false;
        differing += !agrees;
        unfinished += (*index)->log.stage == STAGE_COPYING;
    }
    VEC_FOR_EACH(stream, &migration->streams)
        if (!complete(migration, stream->indices, stream, err))
            return false;
    return differing == 0 ||
           error_set(err, ERR_IO, "%zu of %zu indices differ%s", differing, migration->indices.len,
                     unfinished ? ". Their aliases, pipelines and blocks, and their data streams, "
                                  "wait for a run that agrees, or for --finish-anyway"
                                : "");
}
