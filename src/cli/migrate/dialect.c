/* What Elasticsearch and OpenSearch report beside a definition, or spell in their own way. */
#include "cli/migrate/migration.h"
#include "json/settings.h"

/* The source wrote these itself, about the history of its own files. */
#define BOOKKEEPING                                                                           \
    "index.uuid index.creation_date* index.provided_name index.version.* index.history.uuid " \
    "index.resize.* index.shrink.* index.routing.allocation.initial_recovery.* "              \
    "index.verified_* index.dimensions index.soft_deletes.enabled "                           \
    "index.routing.allocation.include._tier_preference"
/* Here they would keep a shard from every node, or block writes for a disk that is not ours. */
#define OF_ITS_NODES                                                                     \
    "index.routing.allocation.include.* index.routing.allocation.exclude.* "             \
    "index.routing.allocation.require.* index.routing.allocation.total_shards_per_node " \
    "index.blocks.read_only_allow_delete"

static const Json *portable_settings(Migration *migration, Str subject, const Json *json,
                                     Error *err)
{
    Arena *arena = migration->arena;
    Settings given = {0}, kept = {0};
    if (!json_read_settings(json, arena, &given, err))
        return NULL;
    VEC_FOR_EACH(entry, &given) {
        /* Only a stream's template may leave its routing path to be derived. */
        if (str_is(entry->name, "index.dimensions") &&
            !settings_find(&given, STR("index.routing_path"))) {
            SettingEntry path = *entry;
            path.name = STR("index.routing_path");
            settings_put_entry(arena, &kept, &path);
        }
        if (entry->is_null || matches_any(entry->name, BOOKKEEPING))
            continue;
        if (matches_any(entry->name, OF_ITS_NODES))
            list_note(migration, subject,
                      "setting [%.*s] is about the source's nodes, and stays there",
                      STR_ARG(entry->name));
        else
            settings_put_entry(arena, &kept, entry);
    }
    JsonWriter out = {0};
    json_settings(&out, &kept, true);
    return parse_written(&out, arena);
}

/* OpenSearch reports doc values on a `wildcard` field. Here it always has them, and no option. */
static void write_mappings(const Json *value, JsonWriter *out)
{
    if (value->type != JSON_OBJECT) {
        json_value(out, value);
        return;
    }
    bool says_the_obvious =
        str_is(text_at(value, "type"), "wildcard") && is_true_at(value, "doc_values");
    json_begin_object(out);
    JSON_FOR_EACH(member, value) {
        if (says_the_obvious && json_key_is(member, "doc_values"))
            continue;
        json_key_str(out, member->key);
        write_mappings(member, out);
    }
    json_end_object(out);
}

const Json *portable_recipe(Migration *migration, Str subject, const Json *recipe, Error *err)
{
    Arena *arena = migration->arena;
    const Json *mappings = json_get(recipe, "mappings"), *settings = json_get(recipe, "settings");
    if (settings && !(settings = portable_settings(migration, subject, or_empty(settings), err)))
        return NULL;
    if (json_get(mappings, "_doc") && mappings->len == 1)
        mappings = mappings + 1;
    /* Settings come first, since fields need them. */
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_value(&out, "settings", settings);
    if (mappings) {
        json_key(&out, "mappings");
        write_mappings(mappings, &out);
    }
    const Json *rest = without(recipe, "settings mappings", arena);
    JSON_FOR_EACH(member, rest) {
        json_key_str(&out, member->key);
        json_value(&out, member);
    }
    json_end_object(&out);
    return parse_written(&out, arena);
}

const Json *portable_template(Migration *migration, Str subject, const Json *template, Error *err)
{
    Arena *arena = migration->arena;
    const Json *stream = json_get(template, "data_stream"),
               *recipe = json_get(template, "template");
    if (str_is(text_at(stream, "timestamp_field/name"), "@timestamp"))
        stream = without(stream, "timestamp_field", arena);
    if (str_is(text_at(stream, "failure_store"), "false"))
        stream = without(stream, "failure_store", arena);
    template = with_member(template, "data_stream", stream, arena);
    if (!recipe)
        return portable_recipe(migration, subject, template, err);
    recipe = portable_recipe(migration, subject, recipe, err);
    return recipe ? with_member(template, "template", recipe, arena) : NULL;
}
