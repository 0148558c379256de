#include "node/admin/rollover.h"
#include "base/clock.h"
#include "base/units.h"
#include "cluster/index_settings.h"
#include "cluster/names.h"
#include "node/admin/create.h"
#include "node/change.h"
#include "node/stream/streams.h"
#include "node/survey.h"
#include "security/warrant.h"
#include <inttypes.h>

static const char *const measure_names[MEASURE_COUNT] = {
    "age", "docs", "size", "primary_shard_size", "primary_shard_docs"};

static bool read_threshold(const Json *member, Arena *arena, RolloverCondition *condition,
                           Error *err)
{
    const char *name = arena_copy_str(arena, member->key).ptr;
    Str shown = member->text;
    bool ok;
    if (condition->measure == MEASURE_AGE) {
        ok = units_parse_millis(member->text, name, &condition->threshold, err);
    } else if (condition->measure == MEASURE_DOCS ||
               condition->measure == MEASURE_PRIMARY_SHARD_DOCS) {
        ok = json_read_int64(member, &condition->threshold, err);
    } else {
        ok = units_parse_bytes(member->text, name, &condition->threshold, err);
        shown = arena_format(arena, "%s", units_format_bytes(condition->threshold).text);
    }
    condition->label = arena_format(arena, "[%s: %.*s]", name, STR_ARG(shown));
    return ok;
}

static bool read_condition(const Json *member, Arena *arena, RolloverCondition *condition,
                           Error *err)
{
    *condition = (RolloverCondition){.is_minimum = str_starts_with(member->key, STR("min_"))};
    if (condition->is_minimum || str_starts_with(member->key, STR("max_")))
        for (; condition->measure < MEASURE_COUNT; condition->measure++)
            if (str_is(str_skip(member->key, strlen("max_")), measure_names[condition->measure]))
                return read_threshold(member, arena, condition, err);
    return error_set(err, ERR_CONTENT_PARSE, "[conditions] unknown field [%.*s]",
                     STR_ARG(member->key));
}

bool rollover_conditions_read(const Json *object, Arena *arena, RolloverConditions *conditions,
                              Error *err)
{
    bool has_maximum = false;
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object) {
        RolloverCondition condition;
        if (member->type == JSON_NULL)
            continue;
        if (!read_condition(member, arena, &condition, err))
            return false;
        has_maximum |= !condition.is_minimum;
        vec_push(arena, conditions, condition);
    }
    return has_maximum || conditions->len == 0 ||
           error_invalid_request(err, "at least one max_* rollover condition must be set "
                                      "when using min_* conditions");
}

/* `primaries` is NULL if no condition needs them. */
static bool is_due(const IndexMeta *meta, const CopyFigures *primaries,
                   RolloverConditions *conditions)
{
    int64_t values[MEASURE_COUNT] = {[MEASURE_AGE] =
                                         clock_epoch_millis() -
                                         setting_int(&setting_creation_date, &meta->settings)};
    for (int number = 0; primaries && number < meta->shard_count; number++) {
        ShardStats stats = primaries[number].shard;
        int64_t bytes = stats.segments ? stats.store_bytes : 0;
        values[MEASURE_DOCS] += stats.docs;
        values[MEASURE_SIZE] += bytes;
        values[MEASURE_PRIMARY_SHARD_DOCS] = MAX(values[MEASURE_PRIMARY_SHARD_DOCS], stats.docs);
        values[MEASURE_PRIMARY_SHARD_SIZE] = MAX(values[MEASURE_PRIMARY_SHARD_SIZE], bytes);
    }
    bool all_minimums = true, any_maximum = conditions->len == 0;
    VEC_FOR_EACH(condition, conditions) {
        condition->met = values[condition->measure] >= condition->threshold;
        all_minimums &= condition->met || !condition->is_minimum;
        any_maximum |= condition->met && !condition->is_minimum;
    }
    return all_minimums && any_maximum;
}

/* A silent primary could only add to the figures, so an index that is due without it is due. */
static bool decide(Change *change, const IndexMeta *meta, RolloverConditions *conditions, bool *due,
                   Error *err)
{
    bool measured = false;
    VEC_FOR_EACH(condition, conditions)
        measured |= condition->measure != MEASURE_AGE;
    CopyFigures *primaries = NULL;
    bool complete =
        !measured || node_survey_primaries(change->node, meta, change->scratch, &primaries, err);
    *due = is_due(meta, primaries, conditions);
    return complete || *due;
}

/* A name that was given with date math keeps it. */
static bool next_name(const IndexMeta *meta, Arena *arena, Str *name, Error *err)
{
    Str provided = setting_str(&setting_provided_name, &meta->settings);
    bool dated = str_starts_with(provided, STR("<"));
    Str old = dated ? str_slice(provided, 0, provided.len - 1) : meta->name;
    size_t dash = str_find_last(old, '-');
    int64_t number;
    if (dash == STR_NOT_FOUND || !str_to_int64(str_skip(old, dash + 1), &number) ||
        number == INT64_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "index name [%.*s] does not match pattern '^.*-\\d+$'",
                         STR_ARG(meta->name));
    *name = arena_format(arena, "%.*s-%06" PRId64 "%s", (int)dash, old.ptr, number + 1,
                         dated ? ">" : "");
    return true;
}

/* An alias that names its write index keeps the old one for reading. Any other leaves it. */
static void move_alias(Change *change, const GroupMember *writer, IndexMeta *retired,
                       IndexMeta *created)
{
    Arena *scratch = change->scratch;
    Alias demoted = *writer->alias;
    demoted.is_write_index = TRISTATE_FALSE;
    StrMap kept = {0};
    aliases_to_map(scratch, &writer->index->aliases, &kept);
    str_map_put(scratch, &kept, demoted.name, writer->alias->is_write_index ? &demoted : NULL);
    Aliases aliases = aliases_from_map(scratch, &kept);
    change_set_aliases(change, retired, &aliases);

    aliases = created->aliases;
    aliases_merge(scratch, &aliases, &(Aliases){(Alias *)writer->alias, 1, 1});
    change_set_aliases(change, created, &aliases);
}

static const GroupMember *find_writer(const Change *change, Str target, Error *err)
{
    if (!name_expand_dates(&target, clock_epoch_millis(), change->scratch, err))
        return NULL;
    const IndexGroup *group = cluster_state_group(change->state, target);
    if (group && group->writer)
        return group->writer;
    if (group)
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "rollover target [%.*s] does not point to a write index", STR_ARG(target));
    else if (cluster_state_index(change->state, target))
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "rollover target is a [concrete index] but one of [alias,data_stream] was "
                  "expected");
    else
        error_set(err, ERR_NOT_FOUND, "rollover target [%.*s] does not exist", STR_ARG(target));
    return NULL;
}

static IndexMeta *follow_in_alias(Change *change, const Rollover *rollover,
                                  const GroupMember *writer, Error *err)
{
    Str name = rollover->new_name;
    if (name.len == 0 && !next_name(writer->index, change->scratch, &name, err))
        return NULL;
    /* One who manages the alias may go on with its series of names, but with no other. */
    if ((rollover->new_name.len && !warrant_check(change->state, NEED_MANAGE_INDEX, name, err)) ||
        !warrant_check_aliases(change->state, name, &rollover->recipe.aliases, err))
        return NULL;
    IndexMeta *created = change_create_index(change, name, &rollover->recipe, err);
    if (!created || !aliases_find(&created->aliases, writer->alias->name))
        return created;
    error_set(err, ERR_ILLEGAL_ARGUMENT,
              "Rollover alias [%.*s] can point to multiple indices, found duplicated "
              "alias in the request or an index template",
              STR_ARG(writer->alias->name));
    return NULL;
}

static IndexMeta *follow_in_stream(Change *change, const Rollover *rollover,
                                   const DataStream *stored, Error *err)
{
    DataStream stream = stream_copy(stored, change->scratch);
    IndexMeta *created = change_grow_stream(change, &stream, NULL, err);
    if (created && rollover->lazy) {
        change->edits = (StrMap){0};
        stream = *stored;
        stream.rollover_on_write = true;
    }
    change_put_stream(change, &stream);
    return created;
}

static bool check_request(const Rollover *rollover, bool of_stream, Error *err)
{
    const IndexRecipe *recipe = &rollover->recipe;
    const char *fault = NULL;
    if (rollover->lazy && !of_stream)
        fault = "Lazy rollover can be applied only on a data stream";
    else if (rollover->lazy && rollover->conditions.len)
        fault = "Lazy rollover can be used only without any conditions";
    else if (of_stream && rollover->new_name.len)
        fault = "new index name may not be specified when rolling over a data stream";
    else if (of_stream && (recipe->settings.len || recipe->mappings || recipe->aliases.len))
        fault = "aliases, mappings, and index settings may not be specified when rolling over a "
                "data stream";
    return !fault || error_set(err, ERR_ILLEGAL_ARGUMENT, "%s", fault);
}

static bool roll_over(Change *change, Rollover *rollover, Arena *arena, Error *err)
{
    const GroupMember *writer = find_writer(change, rollover->target, err);
    if (!writer || !blocks_check(writer->index, ACCESS_WRITE_METADATA, err) ||
        !check_request(rollover, writer->stream != NULL, err))
        return false;
    bool due;
    if (!decide(change, writer->index, &rollover->conditions, &due, err))
        return false;
    if (rollover->only_index.len && !(due && str_equals(rollover->only_index, writer->index->uuid)))
        return true;
    IndexMeta *created = writer->stream ? follow_in_stream(change, rollover, writer->stream, err)
                                        : follow_in_alias(change, rollover, writer, err);
    if (!created)
        return false;
    rollover->old_index = arena_copy_str(arena, writer->index->name);
    rollover->new_index = arena_copy_str(arena, created->name);
    if (!due || rollover->dry_run)
        return true;
    if (rollover->lazy)
        return change_commit(change, err);
    IndexMeta *retired = change_copy(change, writer->index);
    retired->rollover_millis = clock_epoch_millis();
    if (!writer->stream)
        move_alias(change, writer, retired, created);
    return rollover->rolled_over = change_commit(change, err);
}

bool node_rollover(Node *node, Rollover *rollover, Arena *arena, Error *err)
{
    Change change = change_begin(node);
    bool ok = roll_over(&change, rollover, arena, err);
    change_end(&change);
    return ok;
}
