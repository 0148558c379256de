/* Stored scripts, pipelines, policies and templates. */
#include "cli/migrate/migration.h"
#include "http/url.h"

typedef struct KindInfo {
    const char *name, *trial;
    const char *path;    /* Which a name follows. */
    const char *listing; /* The request for all, */
    const char *list;    /* where its reply has them, */
    const char *body;    /* and where each has its definition. */
} KindInfo;

static const KindInfo kinds[] = {
    [ITEM_SCRIPT] = {"stored script", "script", "/_scripts/",
                     "/_cluster/state/metadata?filter_path=metadata.stored_scripts",
                     "metadata/stored_scripts", ""},
    [ITEM_PIPELINE] = {"pipeline", "pipeline", "/_ingest/pipeline/", "/_ingest/pipeline", "", ""},
    [ITEM_POLICY] = {"ILM policy", "policy", "/_ilm/policy/", "/_ilm/policy", "", "policy"},
    [ITEM_COMPONENT] = {"component template", "component_template", "/_component_template/",
                        "/_component_template", "component_templates", "component_template"},
    [ITEM_INDEX_TEMPLATE] = {"index template", "index_template", "/_index_template/",
                             "/_index_template", "index_templates", "index_template"},
    [ITEM_LEGACY_TEMPLATE] = {"legacy template", "template", "/_template/", "/_template", "", ""},
};

static bool read_listing(Migration *migration, Endpoint *endpoint, const char *path,
                         const char *what, const Json **reply, Error *err)
{
    *reply = endpoint_call(endpoint, "GET", str_from(path), STR_NONE, migration->arena, err);
    if (*reply || endpoint_lacks_api(endpoint))
        return true;
    if (endpoint->side == SIDE_TARGET || endpoint->status != error_kind_status(ERR_FORBIDDEN))
        return false;
    list_obstacle(migration, arena_format(migration->arena, "any %s", what), "%s", err->reason);
    return true;
}

static bool read_kind(Migration *migration, Endpoint *endpoint, ItemKind kind, StrMap *items,
                      Error *err)
{
    Arena *arena = migration->arena;
    const KindInfo *info = &kinds[kind];
    const Json *reply;
    if (!read_listing(migration, endpoint, info->listing, info->name, &reply, err))
        return false;
    const Json *list = or_empty(member_at(reply, info->list));
    JSON_FOR_EACH(entry, list) {
        const Json *body =
            without(member_at(entry, info->body), "created_date* modified_date*", arena);
        Item *item = arena_new(arena, Item);
        item->name = list->type == JSON_ARRAY ? text_at(entry, "name") : entry->key;
        /* The older ones that come with a server are not marked. */
        item->is_built_in = is_true_at(body, "_meta/managed") ||
                            matches_any(item->name, ".* xpack_monitoring_* ilm-history* "
                                                    "slm-history* watch-history* ml-size-based-*");
        item->body = kind == ITEM_SCRIPT || kind == ITEM_POLICY
                         ? with_member(NULL, info->trial, body, arena)
                         : body;
        str_map_put(arena, items, item->name, item);
    }
    return true;
}

static bool list_ism_policies(Migration *migration, Error *err)
{
    const Json *reply;
    if (!read_listing(migration, migration->source, "/_plugins/_ism/policies?size=10000",
                      "ISM policy", &reply, err))
        return false;
    const Json *policies = or_empty(json_get(reply, "policies"));
    JSON_FOR_EACH(policy, policies)
        list_obstacle(migration, subject_of(migration, "ISM policy", text_at(policy, "_id")),
                      "write it as an ILM policy, or as a data stream's lifecycle");
    return true;
}

static void want_named(Migration *migration, ItemKind kind, const Json *name)
{
    if (name)
        items_want(migration, kind, name->text);
}

/* Settings are flat or nested, by who reports them. */
static const Json *setting_in(const Json *settings, const char *flat, const char *nested)
{
    return json_get(settings, flat) ? json_get(settings, flat) : member_at(settings, nested);
}

void items_want_for_settings(Migration *migration, const Json *settings)
{
    want_named(migration, ITEM_PIPELINE,
               setting_in(settings, "index.default_pipeline", "index/default_pipeline"));
    want_named(migration, ITEM_PIPELINE,
               setting_in(settings, "index.final_pipeline", "index/final_pipeline"));
    want_named(migration, ITEM_POLICY,
               setting_in(settings, "index.lifecycle.name", "index/lifecycle/name"));
}

void items_want(Migration *migration, ItemKind kind, Str name)
{
    Item *item = str_map_get(&migration->items[kind], name);
    if (!item || item->is_wanted)
        return;
    item->is_wanted = true;
    if (item->is_built_in && item->fate == FATE_ON_TARGET)
        return;
    const Json *body = item->body, *components = or_empty(json_get(body, "composed_of"));
    JSON_FOR_EACH(component, components)
        items_want(migration, ITEM_COMPONENT, component->text);
    items_want_for_settings(migration, json_get(body, "settings"));
    items_want_for_settings(migration, member_at(body, "template/settings"));
    for (const Json *token = body; kind == ITEM_PIPELINE && token < body + body->span; token++)
        if (json_key_is(token, "pipeline"))
            want_named(migration, ITEM_PIPELINE, json_get(token, "name"));
}

static Str path_of(Migration *migration, ItemKind kind, const Item *item)
{
    return url_path(migration->arena, kinds[kind].path, item->name, "");
}

/* The target's own built-in ones show only when they are asked for by name. */
static bool find_on_target(Migration *migration, ItemKind kind, Error *err)
{
    StrMap stored = {0};
    if (!read_kind(migration, migration->target, kind, &stored, err))
        return false;
    VEC_FOR_EACH(entry, &migration->items[kind]) {
        Item *item = entry->value;
        const Json *found = NULL;
        if (item->is_built_in && (kind == ITEM_COMPONENT || kind == ITEM_INDEX_TEMPLATE) &&
            !endpoint_find(migration->target, path_of(migration, kind, item), migration->arena,
                           &found, err))
            return false;
        if (found || str_map_get(&stored, item->name))
            item->fate = FATE_ON_TARGET;
    }
    return true;
}

bool items_read(Migration *migration, Error *err)
{
    for (ItemKind kind = 0; kind < ITEM_KIND_COUNT; kind++)
        if (!read_kind(migration, migration->source, kind, &migration->items[kind], err) ||
            !find_on_target(migration, kind, err))
            return false;
    for (ItemKind kind = 0; kind < ITEM_KIND_COUNT; kind++)
        VEC_FOR_EACH(entry, &migration->items[kind])
            if (!((const Item *)entry->value)->is_built_in)
                items_want(migration, kind, entry->key);
    return list_ism_policies(migration, err);
}

/* The target does not have the stored scripts yet, so a question quotes them. */
static void write_with_scripts(const Migration *migration, const Json *value, JsonWriter *out)
{
    if (!json_is_container(value)) {
        json_value(out, value);
        return;
    }
    bool is_object = value->type == JSON_OBJECT;
    const Item *script = matches_any(value->key, "script if")
                             ? str_map_get(&migration->items[ITEM_SCRIPT], text_at(value, "id"))
                             : NULL;
    (is_object ? json_begin_object : json_begin_array)(out);
    JSON_FOR_EACH(child, value) {
        if (script && json_key_is(child, "id")) {
            json_put_string(out, "source", text_at(script->body, "script/source"));
            continue;
        }
        if (is_object)
            json_key_str(out, child->key);
        write_with_scripts(migration, child, out);
    }
    (is_object ? json_end_object : json_end_array)(out);
}

static const Json *coming_components(Migration *migration, const Json *template)
{
    JsonWriter out = {0};
    StrMap written = {0};
    const Json *names = or_empty(json_get(template, "composed_of"));
    json_begin_object(&out);
    JSON_FOR_EACH(name, names) {
        Item *component = str_map_get(&migration->items[ITEM_COMPONENT], name->text);
        if (!component || component->fate != FATE_COPIED || str_map_get(&written, name->text))
            continue;
        str_map_put(migration->arena, &written, name->text, component);
        json_key_str(&out, name->text);
        json_value(&out, component->kept);
    }
    json_end_object(&out);
    return parse_written(&out, migration->arena);
}

static bool list_idle_actions(Migration *migration, Question question, const Json *policy,
                              Error *err)
{
    Arena *arena = migration->arena;
    const Json *reply =
        endpoint_call(migration->target, "POST", question.path,
                      with_member(NULL, "definition", policy, arena)->text, arena, err);
    const Json *actions = or_empty(json_get(reply, "actions_not_run"));
    JSON_FOR_EACH(action, actions)
        list_obstacle(migration, question.subject, "action [%.*s] is stored, but does not run",
                      STR_ARG(action->text));
    return reply != NULL;
}

static bool plan_item(Migration *migration, ItemKind kind, Item *item, Error *err)
{
    Arena *arena = migration->arena;
    const char *trial = arena_format(arena, "/_migration/try/%s/", kinds[kind].trial).ptr;
    /* A pipeline without some of its steps would alter documents unnoticed. */
    Question question = {.subject = subject_of(migration, kinds[kind].name, item->name),
                         .path = url_path(arena, trial, item->name, ""),
                         .is_all_or_nothing = kind < ITEM_COMPONENT};
    const Json *asked = item->body;
    if (kind >= ITEM_COMPONENT) {
        if (!(asked = portable_template(migration, question.subject, asked, err)))
            return false;
        question.components = coming_components(migration, asked);
    } else if (kind == ITEM_PIPELINE) {
        JsonWriter out = {0};
        write_with_scripts(migration, asked, &out);
        asked = parse_written(&out, arena);
    }
    if (!ask_target(migration, question, asked, &item->kept, err))
        return false;
    if (!item->kept)
        return true;
    item->fate = FATE_COPIED;
    if (question.is_all_or_nothing)
        item->kept = item->body;
    return kind != ITEM_POLICY || list_idle_actions(migration, question, item->kept, err);
}

static bool list_if_foreign(Migration *migration, ItemKind kind, const Item *item, Error *err)
{
    bool is_ours = item->is_built_in;
    if (!is_ours && !logbook_has_item(migration->target, path_of(migration, kind, item),
                                      item->body->text, &is_ours, err))
        return false;
    if (!is_ours)
        list_obstacle(migration, subject_of(migration, kinds[kind].name, item->name),
                      "the target has one of that name already, which stays as it is");
    return true;
}

bool items_plan(Migration *migration, Error *err)
{
    for (ItemKind kind = 0; kind < ITEM_KIND_COUNT; kind++) {
        VEC_FOR_EACH(entry, &migration->items[kind]) {
            Item *item = entry->value;
            if (!item->is_wanted || item->is_planned)
                continue;
            item->is_planned = true;
            if (!(item->fate == FATE_ON_TARGET ? list_if_foreign(migration, kind, item, err)
                                               : plan_item(migration, kind, item, err)))
                return false;
        }
    }
    return true;
}

bool items_store(Migration *migration, Error *err)
{
    for (ItemKind kind = 0; kind < ITEM_KIND_COUNT; kind++) {
        VEC_FOR_EACH(entry, &migration->items[kind]) {
            const Item *item = entry->value;
            if (item->fate != FATE_COPIED)
                continue;
            Str path = path_of(migration, kind, item);
            if (!logbook_write_item(migration->target, path, item->body->text, err) ||
                !endpoint_call(migration->target, "PUT", path, item->kept->text, migration->arena,
                               err))
                return false;
            command_print("%s: copied", subject_of(migration, kinds[kind].name, item->name).ptr);
        }
    }
    return true;
}
