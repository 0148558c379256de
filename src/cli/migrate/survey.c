/* Chooses the indices and data streams to copy. */
#include "cli/migrate/migration.h"
#include "http/url.h"

/* A server makes these for itself. */
#define SYSTEM_NAMES ".* ilm-history-* top_queries-*"

typedef struct Survey {
    Migration *migration;
    bool *has_matched; /* For each pattern. */
    StrMap backing;    /* Names of indices. */
} Survey;

/* The last pattern that matches decides. A system name is chosen only by one that spells its
 * beginning. */
static bool is_chosen(Survey *survey, const char *kind, Str name, bool is_system)
{
    Migration *migration = survey->migration;
    bool chosen = migration->patterns.len == 0, is_meant = false;
    for (size_t i = 0; i < migration->patterns.len; i++) {
        Str pattern = migration->patterns.items[i];
        bool excludes = pattern.ptr[0] == '-';
        if (!str_matches_glob(name, str_skip(pattern, excludes)))
            continue;
        survey->has_matched[i] = true;
        chosen = !excludes;
        is_meant = pattern.ptr[0] != '*';
    }
    if (!chosen || is_meant || !(is_system || matches_any(name, SYSTEM_NAMES)))
        return chosen;
    list_note(migration, subject_of(migration, kind, name),
              "it belongs to the source's system, and stays there");
    return false;
}

static bool read_stream_aliases(Migration *migration, Str subject, StreamPlan *plan, Error *err)
{
    const Json *reply;
    if (!endpoint_find(migration->source, url_path(migration->arena, "/", plan->name, "/_alias"),
                       migration->arena, &reply, err))
        return false;
    plan->aliases = or_empty(json_get(json_get_str(reply, plan->name), "aliases"));
    return keep_free_aliases(migration, subject, &plan->aliases, err);
}

/* What a stream has of its own is tried as the template that it amounts to. */
static bool read_own_parts(Migration *migration, Str subject, const Json *stream, StreamPlan *plan,
                           Error *err)
{
    Arena *arena = migration->arena;
    const Json *own = with_only(stream, "settings mappings", arena);
    if (json_get(stream, "lifecycle"))
        own = with_member(own, "lifecycle",
                          without(json_get(stream, "lifecycle"),
                                  "effective_retention retention_determined_by rollover", arena),
                          arena);
    const Json *template =
        portable_template(migration, subject, with_member(NULL, "template", own, arena), err);
    Question question = {.subject = subject,
                         .path = STR("/_migration/try/component_template/a-stream-of-its-own")};
    if (!template || !ask_target(migration, question, template, &template, err))
        return false;
    plan->lifecycle = member_at(template, "template/lifecycle");
    plan->settings = or_empty(member_at(template, "template/settings"));
    plan->mappings = or_empty(member_at(template, "template/mappings"));
    if (is_true_at(stream, "failure_store") || is_true_at(stream, "failure_store/enabled"))
        list_obstacle(migration, subject, "its failure store");
    return read_stream_aliases(migration, subject, plan, err);
}

static bool find_hindrance(Migration *migration, const Json *stream, Str name,
                           const char **hindrance, Error *err)
{
    const Item *template =
        str_map_get(&migration->items[ITEM_INDEX_TEMPLATE], text_at(stream, "template"));
    bool is_ours;
    if (!target_name_is_ours(migration, name, &is_ours, err))
        return false;
    *hindrance = !is_ours ? "the target has that name already, and stays as it is"
                 : !str_is(text_at(stream, "timestamp_field/name"), "@timestamp")
                     ? "its timestamp field is not [@timestamp]"
                 : template && template->fate == FATE_LEFT_OUT ? "its template is not copied"
                                                               : NULL;
    return true;
}

static bool plan_stream(Migration *migration, const Json *stream, Error *err)
{
    StreamPlan plan = {.name = text_at(stream, "name")};
    Str subject = subject_of(migration, "data stream", plan.name);
    const char *hindrance;
    if (!find_hindrance(migration, stream, plan.name, &hindrance, err))
        return false;
    if (hindrance) {
        list_obstacle(migration, subject, "%s", hindrance);
        return true;
    }
    plan.exists = target_entry(migration, "data_streams", plan.name) != NULL;
    const Json *members = or_empty(json_get(stream, "indices"));
    JSON_FOR_EACH(member, members) {
        IndexPlan *index;
        if (!index_plan(migration, text_at(member, "index_name"), &index, err))
            return false;
        if (!index)
            continue;
        index->backs_stream = true;
        vec_push(migration->arena, &plan.indices, index);
        vec_push(migration->arena, &migration->indices, index);
    }
    if (plan.indices.len == 0)
        return true;
    if (!read_own_parts(migration, subject, stream, &plan, err))
        return false;
    vec_push(migration->arena, &migration->streams, plan);
    return true;
}

/* Versions before 7.9 have no streams, and some later ones take no `expand_wildcards`. */
static bool read_streams(Migration *migration, const Json **streams, Error *err)
{
    static const char *const paths[] = {"/_data_stream/*?expand_wildcards=all", "/_data_stream"};
    const Json *reply = NULL;
    for (size_t i = 0; i < COUNT_OF(paths) && !reply; i++) {
        reply = endpoint_call(migration->source, "GET", str_from(paths[i]), STR_NONE,
                              migration->arena, err);
        if (!reply && !endpoint_lacks_api(migration->source))
            return false;
    }
    *streams = or_empty(json_get(reply, "data_streams"));
    return true;
}

typedef VEC(const Json *) Chosen;

static bool choose(Survey *survey, Chosen *streams, Chosen *indices, Error *err)
{
    Migration *migration = survey->migration;
    Arena *arena = migration->arena;
    const Json *all_streams;
    const Json *all =
        endpoint_call(migration->source, "GET",
                      STR("/_all/_settings/index.uuid?expand_wildcards=all"), STR_NONE, arena, err);
    if (!all || !read_streams(migration, &all_streams, err))
        return false;
    JSON_FOR_EACH(stream, all_streams) {
        const Json *members = or_empty(json_get(stream, "indices"));
        JSON_FOR_EACH(member, members)
            str_map_put(arena, &survey->backing, text_at(member, "index_name"), survey);
        if (is_chosen(survey, "data stream", text_at(stream, "name"), is_true_at(stream, "system")))
            vec_push(arena, streams, stream);
    }
    JSON_FOR_EACH(index, all)
        if (!str_map_get(&survey->backing, index->key) && !json_key_is(index, LOGBOOK_INDEX) &&
            is_chosen(survey, "index", index->key, false))
            vec_push(arena, indices, index);
    for (size_t i = 0; i < migration->patterns.len; i++)
        if (!survey->has_matched[i] && migration->patterns.items[i].ptr[0] != '-')
            return error_set(err, ERR_NOT_FOUND, "the source has no index or data stream [%.*s]",
                             STR_ARG(migration->patterns.items[i]));
    return true;
}

bool migration_plan(Migration *migration, Error *err)
{
    Arena *arena = migration->arena;
    Survey survey = {migration, arena_array(arena, bool, migration->patterns.len + 1), {0}};
    Chosen streams = {0}, indices = {0};
    if (!choose(&survey, &streams, &indices, err) ||
        !(migration->target_names =
              endpoint_call(migration->target, "GET", STR("/_resolve/index/*?expand_wildcards=all"),
                            STR_NONE, arena, err)) ||
        !items_read(migration, err))
        return false;
    VEC_FOR_EACH(stream, &streams)
        items_want(migration, ITEM_INDEX_TEMPLATE, text_at(*stream, "template"));
    if (!items_plan(migration, err))
        return false;
    VEC_FOR_EACH(stream, &streams)
        if (!plan_stream(migration, *stream, err))
            return false;
    VEC_FOR_EACH(index, &indices) {
        IndexPlan *plan;
        if (!index_plan(migration, (*index)->key, &plan, err))
            return false;
        if (plan)
            vec_push(arena, &migration->indices, plan);
    }
    /* The indices may have named more built-in pipelines and policies. */
    return items_plan(migration, err);
}
