#include "cluster/index_meta.h"
#include "base/clock.h"
#include "base/random.h"
#include "base/vec.h"
#include "cluster/active_copies.h"
#include "cluster/allocation/expansion.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "json/settings.h"
#include <inttypes.h>

/* Where Elasticsearch gives the id of its index version. */
static const char created_version[] = "9040000";

static IndexMeta *meta_new(Str name, const Settings *settings)
{
    Arena *arena = arena_create(NULL);
    IndexMeta *meta = arena_new(arena, IndexMeta);
    meta->arena = arena;
    meta->references = 1;
    meta->name = arena_copy_str(arena, name);
    settings_apply(arena, &meta->settings, settings);
    return meta;
}

static IndexMeta *meta_copy(const IndexMeta *base)
{
    IndexMeta *meta = meta_new(base->name, &base->settings);
    meta->mapping_version = base->mapping_version;
    meta->revision = base->revision;
    meta->closed = base->closed;
    meta->rollover_millis = base->rollover_millis;
    meta->aliases = aliases_copy(meta->arena, &base->aliases);
    return meta;
}

static bool check_mode(const IndexMeta *meta, Error *err)
{
    return !str_is(setting_str(&setting_index_mode, &meta->settings), "lookup") ||
           setting_int(&setting_shard_count, &meta->settings) == 1 ||
           error_set(
               err, ERR_ILLEGAL_ARGUMENT,
               "index with [lookup] mode must have [index.number_of_shards] set to 1 or unset");
}

/* An index that expands its replicas may yet get the copies. */
static bool check_required_copies(const Settings *settings, Error *err)
{
    int required;
    int64_t copies = 1 + setting_int(&setting_replica_count, settings);
    return read_required_copies(setting_str(&setting_required_copies, settings), &required, err) &&
           (required <= copies ||
            !str_is(setting_str(&setting_auto_expand_replicas, settings), "false") ||
            error_set(err, ERR_ILLEGAL_ARGUMENT,
                      "invalid %s[%d]: cannot be greater than number of shard copies [%" PRId64 "]",
                      setting_required_copies.name, required, copies));
}

static void pin_default(IndexMeta *meta, const Setting *setting)
{
    settings_put(meta->arena, &meta->settings, str_from(setting->name),
                 setting_str(setting, &meta->settings));
}

static void read_settings(IndexMeta *meta)
{
    pin_default(meta, &setting_shard_count);
    pin_default(meta, &setting_replica_count);
    meta->blocks = blocks_of(&meta->settings);
    meta->uuid = setting_str(&setting_index_uuid, &meta->settings);
    meta->shard_count = (int)setting_int(&setting_shard_count, &meta->settings);
    meta->replica_count = (int)setting_int(&setting_replica_count, &meta->settings);
    meta->hidden = setting_bool(&setting_hidden, &meta->settings);
}

typedef Mapping *(*MappingBuilder)(const Mapping *, const Json *, const Settings *, Error *);

/* Derives the rest from the settings and the mapping. Releases `meta` on failure. */
static IndexMeta *meta_complete(IndexMeta *meta, MappingBuilder build, const Mapping *base,
                                const Json *mappings, Error *err)
{
    if (expansion_clamp(&meta->settings, meta->arena, err) && check_mode(meta, err) &&
        check_required_copies(&meta->settings, err) &&
        series_settings_check(&meta->settings, meta->arena, err))
        meta->mapping = build(base, mappings, &meta->settings, err);
    if (!meta->mapping || !series_settings_check_routing(&meta->settings, err) ||
        !routing_read(&meta->settings, meta->mapping, &meta->routing, err)) {
        index_meta_release(meta);
        return NULL;
    }
    read_settings(meta);
    if (base && !str_equals(mapping_json(base), mapping_json(meta->mapping)))
        meta->mapping_version++;
    return meta;
}

IndexMeta *index_meta_create(Str name, const Settings *settings, const Json *mappings, Error *err)
{
    if (!index_name_check(name, err))
        return NULL;
    IndexMeta *meta = meta_new(name, settings);
    Arena *arena = meta->arena;
    char uuid[UUID_LEN + 1];
    random_uuid(uuid);
    settings_put(arena, &meta->settings, str_from(setting_index_uuid.name), str_from(uuid));
    if (!settings_find(settings, str_from(setting_provided_name.name)))
        settings_put(arena, &meta->settings, str_from(setting_provided_name.name), name);
    settings_put(arena, &meta->settings, str_from(setting_version_created.name),
                 str_from(created_version));
    settings_put(arena, &meta->settings, str_from(setting_creation_date.name),
                 arena_format(arena, "%" PRId64, clock_epoch_millis()));
    meta->mapping_version = 1;
    return meta_complete(meta, mapping_merge, NULL, mappings, err);
}

IndexMeta *index_meta_with_mapping(const IndexMeta *base, const Json *mappings, Error *err)
{
    return meta_complete(meta_copy(base), mapping_merge, base->mapping, mappings, err);
}

static bool changes_while_closed(Str name)
{
    return str_starts_with(name, STR("index.analysis.")) ||
           str_starts_with(name, STR("index.similarity."));
}

static bool may_change(Str name, bool closed)
{
    const Setting *setting = setting_table_find(index_setting_table(), name);
    return !setting || setting->flags & SETTING_DYNAMIC || (closed && changes_while_closed(name));
}

static bool refuse_change(const IndexMeta *meta, Str name, bool closed, Error *err)
{
    if (closed)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "final %.*s setting [%.*s], not updateable",
                         STR_ARG(meta->name), STR_ARG(name));
    return error_set(
        err, ERR_ILLEGAL_ARGUMENT,
        "Can't update non dynamic settings [[%.*s]] for open indices [[%.*s/%.*s]]%s",
        STR_ARG(name), STR_ARG(meta->name), STR_ARG(meta->uuid),
        changes_while_closed(name) ? " unless the `reopen` query parameter is set to true" : "");
}

IndexMeta *index_meta_with_settings(const IndexMeta *base, const Settings *update, bool closed,
                                    Error *err)
{
    VEC_FOR_EACH(entry, update)
        if (!may_change(entry->name, closed) && !refuse_change(base, entry->name, closed, err))
            return NULL;
    IndexMeta *meta = meta_copy(base);
    settings_apply(meta->arena, &meta->settings, update);
    /* A reset by wildcard spares what cannot change. */
    VEC_FOR_EACH(entry, &base->settings)
        if (!may_change(entry->name, closed))
            settings_put_entry(meta->arena, &meta->settings, entry);
    if (!series_settings_check_update(&base->settings, &meta->settings, err)) {
        index_meta_release(meta);
        return NULL;
    }
    return meta_complete(meta, mapping_merge, base->mapping, NULL, err);
}

IndexMeta *index_meta_copy(const IndexMeta *base)
{
    IndexMeta *meta = meta_copy(base);
    meta->mapping = mapping_retain(base->mapping);
    meta->routing = base->routing;
    meta->routing.field = arena_copy_str(meta->arena, base->routing.field);
    read_settings(meta);
    return meta;
}

IndexMeta *index_meta_retain(const IndexMeta *meta)
{
    IndexMeta *shared = (IndexMeta *)meta;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void index_meta_release(IndexMeta *meta)
{
    if (!meta || atomic_fetch_sub(&meta->references, 1) != 1)
        return;
    if (meta->mapping)
        mapping_release(meta->mapping);
    arena_free(meta->arena);
}

static void release_held(void *meta)
{
    index_meta_release(meta);
}

const IndexMeta *index_meta_hold(const IndexMeta *meta, Arena *arena)
{
    arena_defer(arena, release_held, index_meta_retain(meta));
    return meta;
}

void index_meta_encode(const IndexMeta *meta, JsonWriter *out)
{
    json_begin_object(out);
    json_key(out, "settings");
    json_settings(out, &meta->settings, true);
    json_put_int(out, "mapping_version", meta->mapping_version);
    json_put_bool(out, "closed", meta->closed);
    json_put_int(out, "rollover_millis", meta->rollover_millis);
    json_key(out, "aliases");
    aliases_write(&meta->aliases, out);
    json_key(out, "mappings");
    json_raw(out, mapping_json(meta->mapping));
    json_end_object(out);
}

static IndexMeta *decode_json(Str name, const Json *json, const IndexMeta *previous, Arena *scratch,
                              Error *err)
{
    const Json *stored_settings = json_get(json, "settings");
    const Json *version = json_get(json, "mapping_version");
    const Json *rollover = json_get(json, "rollover_millis");
    const Json *closed = json_get(json, "closed"), *stored_aliases = json_get(json, "aliases");
    Settings settings = {0};
    Aliases aliases = {0};
    if (!closed || !stored_aliases || !stored_settings || !version) {
        error_set(err, ERR_CORRUPT, "the metadata of index [%.*s] is incomplete", STR_ARG(name));
        return NULL;
    }
    if (!json_read_settings(stored_settings, scratch, &settings, err) ||
        !aliases_read(stored_aliases, scratch, &aliases, err))
        return NULL;
    IndexMeta *meta = meta_new(name, &settings);
    meta->closed = closed->boolean;
    meta->rollover_millis = rollover ? rollover->integer : 0;
    meta->aliases = aliases_copy(meta->arena, &aliases);
    /* Open write buffers know the fields by the numbers that they have in the previous mapping. */
    bool follows =
        previous && str_equals(previous->uuid, setting_str(&setting_index_uuid, &settings));
    meta = meta_complete(meta, mapping_restore, follows ? previous->mapping : NULL,
                         json_get(json, "mappings"), err);
    if (meta)
        meta->mapping_version = version->integer;
    return meta;
}

IndexMeta *index_meta_decode(Str name, Str value, const IndexMeta *previous, Error *err)
{
    Arena *scratch = arena_create(NULL);
    const Json *json = json_parse(scratch, value, err);
    IndexMeta *meta = json ? decode_json(name, json, previous, scratch, err) : NULL;
    if (!meta)
        error_locate(err, name, -1);
    arena_free(scratch);
    return meta;
}
