#include "node/stream/streams.h"
#include "base/clock.h"
#include "base/log.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "cluster/stream/lifecycle.h"
#include "node/admin/create.h"
#include "node/change.h"
#include "security/warrant.h"
#include "json/compose.h"
#include "json/settings.h"
#include <inttypes.h>

static bool flag_in(const Json *object, const char *key)
{
    const Json *flag = json_get(object, key);
    return flag && flag->boolean;
}

bool change_start_stream(Change *change, Str name, DataStream *stream, Error *err)
{
    Catalog catalog = catalog_of(change->state);
    IndexRecipe recipe;
    *stream = (DataStream){.name = name};
    if (!stream_name_check(name, err) ||
        !stream_recipe(&catalog, stream, change->scratch, &recipe, err))
        return false;
    const Json *template = stream_template(&catalog, name)->body;
    stream->hidden = flag_in(json_get(template, "data_stream"), "hidden");
    stream->allow_custom_routing =
        flag_in(json_get(template, "data_stream"), "allow_custom_routing");
    stream->meta = json_get(template, "_meta");
    stream->lifecycle = recipe.lifecycle;
    stream->options = recipe.stream_options;
    stream->aliases = recipe.aliases;
    return true;
}

/* A new write index starts where the latest one ends. */
static void continue_span(const DataStream *stream, int64_t now, Settings *settings, Arena *arena)
{
    int64_t start = INT64_MIN;
    TimeSpan span;
    VEC_FOR_EACH(index, &stream->indices)
        if (index_time_span(*index, &span))
            start = MAX(start, span.end);
    if (start != INT64_MIN)
        backing_set_span(
            settings,
            (TimeSpan){start, MAX(start, now) + setting_int(&setting_look_ahead_time, settings)},
            arena);
}

IndexMeta *change_grow_stream(Change *change, DataStream *stream, const TimeSpan *past, Error *err)
{
    Arena *scratch = change->scratch;
    Catalog catalog = catalog_of(change->state);
    IndexRecipe recipe;
    int64_t now = clock_epoch_millis();
    if (!stream_recipe(&catalog, stream, scratch, &recipe, err) ||
        !backing_complete(&recipe, now, scratch, err))
        return NULL;
    if (past && !settings_are_time_series(&recipe.settings)) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "the template of data stream [%.*s] no longer makes time-series indices, so "
                  "none can be added for a late point",
                  STR_ARG(stream->name));
        return NULL;
    }
    recipe.aliases = (Aliases){0};
    settings_put(scratch, &recipe.settings, str_from(setting_hidden.name), STR("true"));
    if (past) {
        backing_set_span(&recipe.settings, *past, scratch);
        settings_put(scratch, &recipe.settings, str_from(setting_origination_date.name),
                     arena_format(scratch, "%" PRId64, MAX(past->end, 0)));
    } else if (settings_are_time_series(&recipe.settings)) {
        continue_span(stream, now, &recipe.settings, scratch);
    }
    Str name;
    do
        name = backing_name(stream->name, past ? past->start : now, ++stream->generation, scratch);
    while (change_index(change, name));
    IndexMeta *meta = change_create_exactly(change, name, &recipe, err);
    if (meta && past) {
        meta->rollover_millis = now;
        stream_prepend(stream, meta, scratch);
    } else if (meta) {
        stream->rollover_on_write = false;
        vec_push(scratch, &stream->indices, meta);
    }
    return meta;
}

bool change_create_stream(Change *change, Str name, Error *err)
{
    DataStream stream;
    if (!change_check_name(change, name, err) || !change_start_stream(change, name, &stream, err) ||
        !change_grow_stream(change, &stream, NULL, err))
        return false;
    change_put_stream(change, &stream);
    return true;
}

bool node_create_stream(Node *node, Str name, Error *err)
{
    Change change = change_begin(node);
    bool ok = warrant_check(change.state, NEED_CREATE_INDEX, name, err) &&
              change_create_stream(&change, name, err) && change_commit(&change, err);
    change_end(&change);
    return ok;
}

bool index_check_deletable(const ClusterState *state, const IndexMeta *meta, Error *err)
{
    const DataStream *stream = cluster_state_owner(state, meta->name);
    return !stream || !str_equals(stream_write_index(stream)->name, meta->name) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "index [%.*s] is the write index for data stream [%.*s] and cannot be deleted",
                     STR_ARG(meta->name), STR_ARG(stream->name));
}

void stream_forget_index(DataStream *stream, size_t position, Arena *arena)
{
    TimeSpan span;
    if (index_time_span(stream->indices.items[position], &span))
        stream_note_deleted(stream, span, arena);
    stream_remove(stream, position);
    stream->generation++;
}

bool change_delete_index(Change *change, const IndexMeta *meta, Error *err)
{
    const DataStream *owner = cluster_state_owner(change->state, meta->name);
    if (!index_check_deletable(change->state, meta, err))
        return false;
    /* The index goes by itself, which needs no room on the disk and may make some. */
    change_drop(change, meta);
    if (!change_commit(change, err))
        return false;
    if (!owner)
        return true;
    DataStream stream = stream_copy(owner, change->scratch);
    stream_forget_index(&stream, stream_position(&stream, meta->name), change->scratch);
    change_put_stream(change, &stream);
    Error later;
    if (!change_commit(change, &later))
        log_warn("[%.*s] has no record of the deletion: %s", STR_ARG(stream.name), later.reason);
    return true;
}

static bool delete_streams(Change *change, IndexSelection selection, Error *err)
{
    DataStreams streams;
    if (!resolve_streams(change->state, selection.expressions, selection.options, change->scratch,
                         &streams, err))
        return false;
    VEC_FOR_EACH(stream, &streams)
        VEC_FOR_EACH(index, &(*stream)->indices)
            if (!blocks_check(*index, ACCESS_DROP, err))
                return false;
    /* The write index goes last, so a stream that a crash leaves behind still works. */
    VEC_FOR_EACH(stream, &streams) {
        VEC_FOR_EACH(index, &(*stream)->indices) {
            change_drop(change, *index);
            if (!change_commit(change, err))
                return false;
        }
        change_drop_stream(change, (*stream)->name);
        if (!change_commit(change, err))
            return false;
    }
    return true;
}

bool node_delete_streams(Node *node, IndexSelection selection, Error *err)
{
    Change change = change_begin(node);
    bool ok = delete_streams(&change, selection, err);
    change_end(&change);
    return ok;
}

bool stream_setting_reaches_indices(Str name)
{
    const Setting *setting = setting_table_find(index_setting_table(), name);
    return setting && setting->flags & SETTING_DYNAMIC;
}

/* `recipe` is the stream's afterwards, so a setting that is reset returns to its template's. */
static bool pass_settings_on(Change *change, const DataStream *stream, const Settings *update,
                             const IndexRecipe *recipe, Error *err)
{
    Settings passed = {0};
    VEC_FOR_EACH(entry, update) {
        const SettingEntry *effective = settings_find(&recipe->settings, entry->name);
        if (stream_setting_reaches_indices(entry->name))
            settings_put_entry(change->scratch, &passed, effective ? effective : entry);
    }
    VEC_FOR_EACH(index, &stream->indices)
        if (passed.len &&
            !(blocks_check(*index, ACCESS_WRITE_METADATA, err) &&
              change_put(change, index_meta_with_settings(*index, &passed, false, err))))
            return false;
    return true;
}

static bool merge_settings(DataStream *stream, const Json *value, Arena *arena, Settings *update,
                           Error *err)
{
    Settings merged = {0};
    if (!index_settings_parse(value, arena, update, err) ||
        (stream->settings && !json_read_settings(stream->settings, arena, &merged, err)))
        return false;
    VEC_FOR_EACH(entry, update)
        if (str_starts_with(entry->name, STR("index.time_series.")) ||
            str_starts_with(entry->name, STR("index.blocks.")) ||
            str_is(entry->name, setting_hidden.name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Cannot set the following settings on a data stream: [%.*s]",
                             STR_ARG(entry->name));
    settings_apply(arena, &merged, update);
    JsonWriter out = {0};
    json_settings(&out, &merged, true);
    return (stream->settings = json_from_writer(arena, &out, err)) != NULL;
}

static bool alter_recipe(Change *change, DataStream *stream, StreamUpdate update, Arena *arena,
                         Error *err)
{
    Catalog catalog = catalog_of(change->state);
    Settings settings = {0};
    IndexRecipe recipe;
    if (update.part == PART_MAPPINGS)
        stream->mappings = update.value;
    else if (!merge_settings(stream, update.value, arena, &settings, err))
        return false;
    return stream_recipe(&catalog, stream, arena, &recipe, err) &&
           recipe_try(&recipe, true, arena, err) &&
           pass_settings_on(change, stream, &settings, &recipe, err);
}

static bool alter_stream(Change *change, DataStream *stream, StreamUpdate update, Arena *arena,
                         Error *err)
{
    if (update.part == PART_OPTIONS)
        return !(stream->options = update.value) || stream_options_check(update.value, err);
    if (update.part != PART_LIFECYCLE)
        return alter_recipe(change, stream, update, arena, err);
    const Json *accepted = update.value ? lifecycle_accept(update.value, arena, err) : NULL;
    stream->lifecycle = NULL;
    return !update.value ||
           (accepted && lifecycle_overlay(&stream->lifecycle, accepted, arena, err));
}

bool node_alter_streams(Node *node, IndexSelection selection, StreamUpdate update, Arena *arena,
                        DataStreams *altered, Error *err)
{
    Change change = change_begin(node);
    bool ok = resolve_streams(cluster_state(node->cluster, arena), selection.expressions,
                              selection.options, arena, altered, err);
    for (size_t i = 0; ok && i < altered->len; i++) {
        DataStream *stream = arena_copy(arena, altered->items[i], sizeof *stream);
        altered->items[i] = stream;
        if ((ok = alter_stream(&change, stream, update, arena, err)))
            change_put_stream(&change, stream);
    }
    ok = ok && (update.dry_run || change_commit(&change, err));
    change_end(&change);
    return ok;
}
