#include "connector/sources/sql/relation.h"
#include "base/hash.h"
#include "connector/sources/sql/fields.h"
#include "connector/sources/sql/ids.h"
#include <stdlib.h>

typedef VEC(Str) Names;

typedef struct Survey {
    const SourceSetup *setup;
    SqlLink link;
    Arena *arena;
    Str schema;
    bool *change_field_found, cursor_column_found;
    SqlRelations *relations;
    Error *err;
} Survey;

static void add_once(Arena *arena, Names *names, Str name)
{
    VEC_FOR_EACH(known, names)
        if (str_equals(*known, name))
            return;
    vec_push(arena, names, name);
}

/* Runs one of the driver's queries for its names. With a `flag` it has a second column. */
static bool ask_catalog(Survey *survey, const char *query, Str table, Names *names, bool *flag)
{
    Buf sql = {0};
    for (const char *at = query; *at; at++) {
        if (*at != '$') {
            buf_append_char(&sql, *at);
            continue;
        }
        SqlCell value = {*++at == 'S' ? survey->schema : table, SQL_TEXT};
        survey->link.driver->write_value(survey->link.own, value, &sql);
    }
    SqlColumn columns[2] = {{.kind = SQL_TEXT}, {.kind = SQL_INTEGER}};
    if (!sql_start(survey->link, &sql, (SqlColumns){columns, flag ? 2 : 1}, survey->err))
        return false;
    SqlCell cells[2];
    SqlStep step;
    while ((step = survey->link.driver->next(survey->link.own, cells, survey->err)) == SQL_ROW) {
        vec_push(survey->arena, names, arena_copy_str(survey->arena, cells[0].text));
        if (flag)
            *flag |= str_is(cells[1].text, "1");
    }
    return step == SQL_END;
}

/* By the column's name or its field's, and failing those in any letter case. */
static size_t find_column(const SqlRelation *relation, Str name, bool *is_ambiguous)
{
    for (int pass = 0; pass < 3; pass++) {
        size_t found = SQL_NO_COLUMN;
        for (size_t i = 0; i < relation->columns.len; i++) {
            Str own = pass == 1 ? relation->fields[i] : relation->columns.items[i].name;
            if (!(pass == 2 ? str_equals_ignoring_case(own, name) : str_equals(own, name)))
                continue;
            *is_ambiguous |= found != SQL_NO_COLUMN;
            found = i;
        }
        if (found != SQL_NO_COLUMN)
            return found;
    }
    return SQL_NO_COLUMN;
}

static size_t use_column(Survey *survey, SqlRelation *relation, Str name, const char *needed_for)
{
    bool is_ambiguous = false;
    size_t column = find_column(relation, name, &is_ambiguous);
    if (is_ambiguous)
        relation->problem = arena_format(survey->arena, "[%.*s] has several columns named [%.*s]",
                                         STR_ARG(relation->name), STR_ARG(name))
                                .ptr;
    else if (column == SQL_NO_COLUMN && needed_for)
        relation->problem = arena_format(survey->arena, "[%.*s] has no column [%.*s] for %s",
                                         STR_ARG(relation->name), STR_ARG(name), needed_for)
                                .ptr;
    return column;
}

static SqlWitness find_witness(Survey *survey, SqlRelation *relation, Str field)
{
    if (str_is(field, "_allow_access_control"))
        return (SqlWitness){.column = relation->access_column};
    if (str_is(field, "_timestamp") && relation->cursor_column != SQL_NO_COLUMN)
        return (SqlWitness){.column = relation->cursor_column};
    for (Str name = field;;) {
        size_t column = use_column(survey, relation, name, NULL), dot = str_find_last(name, '.');
        if (column != SQL_NO_COLUMN || dot == STR_NOT_FOUND)
            return (SqlWitness){column, str_skip(field, MIN(name.len + 1, field.len))};
        name = str_slice(name, 0, dot);
    }
}

static void find_witnesses(Survey *survey, SqlRelation *relation)
{
    StrList fields = survey->setup->change_fields;
    for (size_t i = 0; i < fields.len; i++) {
        SqlWitness witness = find_witness(survey, relation, fields.items[i]);
        if (witness.column == SQL_NO_COLUMN)
            continue;
        survey->change_field_found[i] = true;
        vec_push(survey->arena, &relation->witnesses, witness);
    }
    /* A permission that was taken away is never left standing. */
    if (relation->witnesses.len && relation->access_column != SQL_NO_COLUMN)
        vec_push(survey->arena, &relation->witnesses,
                 (SqlWitness){.column = relation->access_column});
}

static bool find_roles(Survey *survey, SqlRelation *relation, const Names *keys)
{
    Str access = sql_option_text(survey->setup, "access_control_column");
    relation->access_column =
        access.len ? use_column(survey, relation, access, "[access_control_column]")
                   : use_column(survey, relation, STR("_allow_access_control"), NULL);
    Str cursor = sql_option_text(survey->setup, "cursor_column");
    relation->cursor_column =
        cursor.len ? use_column(survey, relation, cursor, NULL) : SQL_NO_COLUMN;
    find_witnesses(survey, relation);
    VEC_FOR_EACH(key, keys)
        vec_push(survey->arena, &relation->keys, use_column(survey, relation, *key, "its ids"));
    if (keys->len == 0)
        relation->problem =
            arena_format(survey->arena,
                         "[%.*s] has no primary key: add one, leave it out of [tables], or name "
                         "[id_columns] in an advanced rule",
                         STR_ARG(relation->name))
                .ptr;
    if (relation->cursor_column == SQL_NO_COLUMN)
        return true;
    survey->cursor_column_found = true;
    uint8_t kind = relation->columns.items[relation->cursor_column].kind;
    return kind == SQL_TIME || kind == SQL_INTEGER || kind == SQL_DECIMAL ||
           survey->link.driver->time_function ||
           error_set(survey->err, ERR_ILLEGAL_ARGUMENT,
                     "[cursor_column] must hold times or numbers, and [%.*s] of [%.*s] does not",
                     STR_ARG(cursor), STR_ARG(relation->name));
}

static uint64_t hash_shape(const SqlRelation *relation, uint64_t seed)
{
    uint64_t hash = hash_bytes(relation->from.ptr, relation->from.len, seed);
    VEC_FOR_EACH(column, &relation->columns)
        hash = hash_bytes(column->name.ptr, column->name.len,
                          hash_mix(hash + column->type) + column->kind);
    VEC_FOR_EACH(witness, &relation->witnesses)
        hash = hash_bytes(witness->path.ptr, witness->path.len, hash + witness->column);
    VEC_FOR_EACH(key, &relation->keys)
        hash = hash_mix(hash + *key);
    return hash_mix(hash_mix(hash + relation->access_column) + relation->cursor_column);
}

/* A column of integers is looked at only when most rows are about to be read anyway. */
static bool may_hold_wider(const Survey *survey, uint8_t kind)
{
    return survey->link.driver->is_loosely_typed &&
           (kind == SQL_BYTES || (kind == SQL_INTEGER && survey->setup->expects_changes));
}

static uint8_t widest_of(uint8_t declared, Str classes)
{
    bool has_real = str_contains(classes, STR("real"));
    if (declared == SQL_BYTES && str_contains(classes, STR("text")) &&
        (has_real || str_contains(classes, STR("integer"))))
        return SQL_TEXT;
    return has_real ? SQL_DECIMAL : declared;
}

/* Where the declared type does not bind, a first 10 would have a later 19.99 cut to 19. */
static bool find_widest(Survey *survey, SqlRelation *relation)
{
    Arena *arena = survey->arena;
    SqlPlaces probed = {0};
    Buf sql = {0};
    relation->widest = arena_array(arena, uint8_t, relation->columns.len + 1);
    for (size_t i = 0; i < relation->columns.len; i++) {
        const SqlColumn *column = &relation->columns.items[i];
        relation->widest[i] = column->kind & ~SQL_ARRAY;
        if (relation->problem || !may_hold_wider(survey, column->kind))
            continue;
        buf_format(&sql, "%s group_concat(DISTINCT typeof(", probed.len ? "," : "SELECT");
        sql_write_name(survey->link.driver, column->name, &sql);
        buf_append_str(&sql, STR("))"));
        vec_push(arena, &probed, i);
    }
    if (probed.len == 0)
        return true;
    buf_format(&sql, " FROM %.*s", STR_ARG(relation->from));
    SqlColumns columns = {arena_array(arena, SqlColumn, probed.len), probed.len};
    if (!sql_start(survey->link, &sql, columns, survey->err))
        return false;
    SqlCell *cells = arena_array(arena, SqlCell, probed.len);
    SqlStep step;
    while ((step = survey->link.driver->next(survey->link.own, cells, survey->err)) == SQL_ROW)
        for (size_t i = 0; i < probed.len; i++) {
            uint8_t *widest = &relation->widest[probed.items[i]];
            *widest = widest_of(*widest, cells[i].text);
        }
    return step == SQL_END;
}

static bool add_relation(Survey *survey, SqlRelation relation, const Names *keys)
{
    Arena *arena = survey->arena;
    const SqlDriver *driver = survey->link.driver;
    Str sql = arena_format(arena, "SELECT * FROM %.*s LIMIT 0", STR_ARG(relation.from));
    if (!task_check(survey->setup->task, survey->err) ||
        !driver->inspect(survey->link.own, sql.ptr, arena, &relation.columns, survey->err))
        return false;
    relation.fields =
        sql_fields_name(driver, survey->schema, relation.name, relation.columns, arena);
    if (!find_roles(survey, &relation, keys))
        return false;
    if (relation.is_query && relation.problem)
        return error_set(survey->err, ERR_ILLEGAL_ARGUMENT, "the query on %s", relation.problem);
    if (!find_widest(survey, &relation))
        return false;
    relation.shape = hash_shape(&relation, survey->setup->seed);
    relation.id_prefix = driver->has_schemas
                             ? arena_format(arena, "%.*s_%.*s_%.*s_",
                                            STR_ARG(sql_option_text(survey->setup, "database")),
                                            STR_ARG(survey->schema), STR_ARG(relation.name))
                             : arena_format(arena, "%.*s_", STR_ARG(relation.name));
    vec_push(arena, survey->relations, relation);
    return true;
}

static bool add_table(Survey *survey, Str table)
{
    const SqlDriver *driver = survey->link.driver;
    Buf from = {0};
    if (driver->has_schemas) {
        sql_write_name(driver, survey->schema, &from);
        buf_append_char(&from, '.');
    }
    sql_write_name(driver, table, &from);
    JsonWriter name = {0};
    json_string(&name, table);
    SqlRelation relation = {.name = table,
                            .from = buf_move_to_arena(&from, survey->arena),
                            .table_json = buf_move_to_arena(&name.buf, survey->arena)};
    Names keys = {0};
    return ask_catalog(survey, driver->keys_query, table, &keys, &relation.keys_may_repeat) &&
           add_relation(survey, relation, &keys);
}

static bool add_tables(Survey *survey)
{
    const Json *listed = json_get(survey->setup->values, "tables");
    Names tables = {0};
    if (listed)
        JSON_FOR_EACH(table, listed)
            add_once(survey->arena, &tables, table->text);
    if (tables.len == 1 && str_is(tables.items[0], "*")) {
        tables.len = 0;
        if (!ask_catalog(survey, survey->link.driver->tables_query, STR_NONE, &tables, NULL))
            return false;
    }
    if (tables.len == 0)
        return error_set(survey->err, ERR_ILLEGAL_ARGUMENT, "[tables] matches no table");
    VEC_FOR_EACH(table, &tables)
        if (!add_table(survey, *table))
            return false;
    return true;
}

typedef struct Rule {
    StrList tables, id_columns;
    Str query;
} Rule;

static bool read_rule(const Json *json, Arena *arena, Rule *rule, Error *err)
{
    if (json->type == JSON_OBJECT)
        JSON_FOR_EACH(member, json) {
            bool ok;
            if (json_key_is(member, "tables"))
                ok = json_read_strings(member, arena, &rule->tables, err);
            else if (json_key_is(member, "id_columns"))
                ok = json_read_strings(member, arena, &rule->id_columns, err);
            else if (json_key_is(member, "query"))
                ok = json_read_string(member, &rule->query, err);
            else
                ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "an advanced rule has no option [%.*s]",
                               STR_ARG(member->key));
            if (!ok)
                return false;
        }
    while (str_ends_with(rule->query = str_trim(rule->query), STR(";")))
        rule->query.len--;
    return (rule->tables.len && rule->query.len) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "an advanced rule needs [tables] and a [query]");
}

static bool add_query(Survey *survey, const Json *json)
{
    Arena *arena = survey->arena;
    Rule rule = {0};
    if (!read_rule(json, arena, &rule, survey->err))
        return false;
    Names found = {0}, keys = {0};
    JsonWriter tables = {0};
    bool ok = true, ignored = false;
    json_begin_array(&tables);
    VEC_FOR_EACH(table, &rule.tables) {
        json_string(&tables, *table);
        if (ok && rule.id_columns.len == 0)
            ok = ask_catalog(survey, survey->link.driver->keys_query, *table, &found, &ignored);
    }
    json_end_array(&tables);
    VEC_FOR_EACH(key, &found)
        add_once(arena, &keys, *key);
    VEC_FOR_EACH(key, &rule.id_columns)
        add_once(arena, &keys, *key);

    qsort(rule.tables.items, rule.tables.len, sizeof(Str), str_compare_indirect);
    Buf name = {0};
    VEC_FOR_EACH(table, &rule.tables)
        buf_format(&name, "%s%.*s", table == rule.tables.items ? "" : "_", STR_ARG(*table));
    /* As a subquery it can only be one query. The line break ends a comment. */
    SqlRelation relation = {.name = buf_move_to_arena(&name, arena),
                            .from = arena_format(arena, "(%.*s\n) AS q", STR_ARG(rule.query)),
                            .table_json = buf_move_to_arena(&tables.buf, arena),
                            .is_query = true,
                            .keys_may_repeat = true};
    return ok && add_relation(survey, relation, &keys);
}

static bool add_queries(Survey *survey, const Json *rules)
{
    if (rules->type != JSON_ARRAY)
        return error_set(survey->err, ERR_ILLEGAL_ARGUMENT,
                         "advanced rules must be an array of {tables, query, id_columns}");
    JSON_FOR_EACH(rule, rules)
        if (!add_query(survey, rule))
            return false;
    return true;
}

bool sql_relations_find(const SourceSetup *setup, SqlLink link, Arena *arena,
                        SqlRelations *relations, Error *err)
{
    Survey survey = {.setup = setup,
                     .link = link,
                     .arena = arena,
                     .schema = sql_option_text(setup, "schema"),
                     .change_field_found = arena_array(arena, bool, setup->change_fields.len + 1),
                     .relations = relations,
                     .err = err};
    const Json *rules = setup->advanced_rules;
    bool has_rules = rules && rules->type != JSON_NULL && (rules->len || !json_is_container(rules));
    if (!(has_rules ? add_queries(&survey, rules) : add_tables(&survey)))
        return false;
    for (size_t i = 0; i < setup->change_fields.len; i++)
        if (!survey.change_field_found[i])
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "no table has the change field [%.*s]",
                             STR_ARG(setup->change_fields.items[i]));
    Str cursor = sql_option_text(setup, "cursor_column");
    if (cursor.len && !survey.cursor_column_found)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "no table has the [cursor_column] [%.*s]",
                         STR_ARG(cursor));
    sql_ids_separate(relations, arena);
    return true;
}
