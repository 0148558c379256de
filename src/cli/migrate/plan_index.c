/* Whether one index can be copied, and with what. */
#include "cli/migrate/migration.h"
#include "http/url.h"

enum { DEFAULT_RESULT_WINDOW = 10000 };

const Json *target_entry(const Migration *migration, const char *list, Str name)
{
    const Json *entries = or_empty(json_get(migration->target_names, list));
    JSON_FOR_EACH(entry, entries)
        if (str_equals(text_at(entry, "name"), name))
            return entry;
    return NULL;
}

static bool was_migrated(Migration *migration, Str index, bool *was, Error *err)
{
    Arena *scratch = arena_create(NULL);
    IndexLog log = {0};
    bool ok = logbook_read_index(migration->target, index, scratch, &log, err);
    *was = log.source_uuid.len > 0;
    arena_free(scratch);
    return ok;
}

/* A stream of ours grows indices of its own, so one migrated index shows whose it is. */
bool target_name_is_ours(Migration *migration, Str name, bool *is_ours, Error *err)
{
    const Json *stream = target_entry(migration, "data_streams", name);
    const Json *members =
        or_empty(stream ? json_get(stream, "backing_indices")
                        : json_get(target_entry(migration, "aliases", name), "indices"));
    *is_ours = !stream && !target_entry(migration, "indices", name);
    JSON_FOR_EACH(member, members) {
        if (!(target_entry(migration, "data_streams", member->text)
                  ? target_name_is_ours(migration, member->text, is_ours, err)
                  : was_migrated(migration, member->text, is_ours, err)))
            return false;
        if (*is_ours == (stream != NULL))
            break;
    }
    return true;
}

bool keep_free_aliases(Migration *migration, Str subject, const Json **aliases, Error *err)
{
    JsonWriter out = {0};
    bool ok = true, is_ours;
    json_begin_object(&out);
    JSON_FOR_EACH(alias, *aliases) {
        if (!(ok = target_name_is_ours(migration, alias->key, &is_ours, err)))
            break;
        if (is_ours) {
            json_key_str(&out, alias->key);
            json_value(&out, alias);
        } else {
            list_obstacle(migration, subject, "alias [%.*s]: the target uses that name already",
                          STR_ARG(alias->key));
        }
    }
    json_end_object(&out);
    *aliases = parse_written(&out, migration->arena);
    return ok;
}

/* Returns whether there is any source to copy. */
static bool judge_source(Migration *migration, Str subject, const Json *recipe)
{
    const Json *options = member_at(recipe, "mappings/_source");
    const Json *settings = json_get(recipe, "settings");
    Str mode = text_at(settings, "index.mapping.source.mode");
    mode = mode.len ? mode : text_at(options, "mode");
    if (str_is(text_at(options, "enabled"), "false") ||
        str_equals_ignoring_case(mode, STR("disabled"))) {
        list_obstacle(migration, subject, "it keeps no _source, so its documents cannot be read");
        return false;
    }
    const Json *trimming = with_only(options, "includes excludes", migration->arena);
    JSON_FOR_EACH(list, trimming)
        if (list->len)
            list_obstacle(migration, subject,
                          "the values that its _source lacks, under [%.*s] %.*s",
                          STR_ARG(list->key), STR_ARG(list->text));
    if (mode.len ? str_equals_ignoring_case(mode, STR("synthetic"))
                 : matches_any(text_at(settings, "index.mode"), "time_series logsdb") ||
                       is_true_at(settings, "index.derived_source.enabled"))
        list_note(migration, subject,
                  "its _source is rebuilt from columns, and is copied as the source shows it");
    return true;
}

/* Neither a scroll nor a count sees what is not refreshed, so the counts would agree without it. */
static void judge_missed_refresh(Migration *migration, Str subject, const Json *recipe)
{
    if (str_starts_with(text_at(recipe, "settings/index.refresh_interval"), STR("-1")))
        list_obstacle(migration, subject,
                      "any writes since its last refresh: its refresh_interval is -1, and the "
                      "source refused a refresh");
    else
        list_note(migration, subject,
                  "the source refused a refresh, so only what it shows to searches is copied");
}

static bool has_vectors(const Json *mappings)
{
    for (const Json *token = mappings; token < mappings + mappings->span; token++)
        if (json_key_is(token, "type") && matches_any(token->text, "*_vector rank_vectors"))
            return true;
    return false;
}

bool target_uuid(Migration *migration, Str index, Str *uuid, Error *err)
{
    Str path = url_path(migration->arena, "/", index, "/_settings/index.uuid");
    const Json *reply =
        endpoint_call(migration->target, "GET", path, STR_NONE, migration->arena, err);
    *uuid = text_at(json_get_str(reply, index), "settings/index/uuid");
    return reply != NULL;
}

/* An index that was made just before a kill has no uuid in the logbook yet, and is still empty. */
static bool recognize(Migration *migration, IndexPlan *plan, Str source_uuid, Error *err)
{
    Endpoint *target = migration->target;
    Str uuid;
    if (!target_uuid(migration, plan->name, &uuid, err) ||
        !logbook_read_index(target, plan->name, migration->arena, &plan->log, err))
        return false;
    if (!str_equals(plan->log.source_uuid, source_uuid))
        return true;
    Census census;
    if (!plan->log.uuid.len && !census_take(target, plan->name, true, &census, err))
        return endpoint_blame(target, plan->name, err);
    plan->exists = plan->log.uuid.len ? str_equals(plan->log.uuid, uuid) : census.count == 0;
    plan->log.uuid = uuid;
    return true;
}

static bool claim_name(Migration *migration, IndexPlan *plan, Str source_uuid, bool *is_ours,
                       Error *err)
{
    plan->log.source_uuid = source_uuid;
    if (target_entry(migration, "indices", plan->name)) {
        bool ok = recognize(migration, plan, source_uuid, err);
        *is_ours = plan->exists;
        return ok;
    }
    *is_ours = !target_entry(migration, "aliases", plan->name) &&
               !target_entry(migration, "data_streams", plan->name);
    return true;
}

static bool take_recipe(Migration *migration, Str subject, const Json *recipe, IndexPlan *plan,
                        Error *err)
{
    /* Under one name, indices that are alike ask the same questions. */
    Question question = {.subject = subject, .path = STR("/_migration/try/index/index")};
    const Json *kept;
    if (!ask_target(migration, question, recipe, &kept, err))
        return false;
    if (!kept)
        return true;
    plan->settings = or_empty(json_get(kept, "settings"));
    plan->mappings = or_empty(json_get(kept, "mappings"));
    plan->aliases = or_empty(json_get(kept, "aliases"));
    plan->asks_for_vectors =
        migration->source_hides_vectors && has_vectors(or_empty(json_get(recipe, "mappings")));
    if (!str_to_int64(text_at(recipe, "settings/index.max_result_window"), &plan->page_limit))
        plan->page_limit = DEFAULT_RESULT_WINDOW;
    if (str_is(text_at(plan->settings, "index.mode"), "time_series"))
        list_note(migration, subject, "the ids of its points are derived anew");
    items_want_for_settings(migration, plan->settings);
    return plan->log.stage >= STAGE_NAMED ||
           keep_free_aliases(migration, subject, &plan->aliases, err);
}

bool index_plan(Migration *migration, Str name, IndexPlan **result, Error *err)
{
    Arena *arena = migration->arena;
    Endpoint *source = migration->source;
    Str subject = subject_of(migration, "index", name);
    IndexPlan *plan = arena_new(arena, IndexPlan);
    plan->name = name;
    *result = NULL;
    const Json *reply =
        endpoint_ask(source, "GET", url_path(arena, "/", name, ""), STR_NONE, arena, err);
    if (!reply || !census_take(source, name, !migration->is_dry, &plan->census, err)) {
        if (err->kind != ERR_STATUS)
            return endpoint_blame(source, subject, err);
        list_obstacle(migration, subject, "it cannot be read: %s", err->reason);
        return true;
    }
    const Json *described = json_get_str(reply, name);
    Str uuid = text_at(described, "settings/index/uuid");
    bool is_ours;
    if (!claim_name(migration, plan, uuid.len ? uuid : STR("unknown"), &is_ours, err))
        return false;
    if (!is_ours) {
        list_obstacle(migration, subject, "the target has that name already, and stays as it is");
        return true;
    }
    const Json *recipe = portable_recipe(
        migration, subject, with_only(described, "settings mappings aliases", arena), err);
    if (!recipe || (judge_source(migration, subject, recipe) &&
                    !take_recipe(migration, subject, recipe, plan, err)))
        return false;
    if (plan->settings && plan->census.missed_refresh)
        judge_missed_refresh(migration, subject, recipe);
    *result = plan->settings ? plan : NULL;
    return true;
}
