#include "connector/sources/sql/listing.h"
#include "base/clock.h"
#include "connector/sources/sql/cursor.h"
#include "connector/sources/sql/ids.h"
#include "connector/sources/sql/row.h"

/* The query that is running. */
typedef struct Scan {
    const SqlRelation *relation; /* NULL between two. */
    SqlCursor *cursor;
    bool is_whole;
    SqlPlaces places;       /* The columns it selects, unless it is whole. */
    SqlCell *given, *cells; /* As selected, and with a place for each column. */
    bool saw_null_key;
} Scan;

struct SqlListing {
    const SourceSetup *setup;
    SqlLink link;
    const SqlRelations *relations;
    Arena *arena, *scratch;
    SqlCursor *cursors;
    int64_t began_millis;
    size_t next_relation;
    Scan scan;
    Buf id;
};

static void free_buffer(void *buf)
{
    buf_free(buf);
}

SqlListing *sql_listing_create(const SourceSetup *setup, SqlLink link,
                               const SqlRelations *relations, Arena *arena)
{
    arena = arena_create_child(arena);
    SqlListing *listing = arena_new(arena, SqlListing);
    *listing = (SqlListing){.setup = setup,
                            .link = link,
                            .relations = relations,
                            .arena = arena,
                            .scratch = arena_create_child(arena),
                            .cursors = arena_array(arena, SqlCursor, relations->len),
                            .began_millis = clock_epoch_millis()};
    arena_defer(arena, free_buffer, &listing->id);
    Error ignored;
    const Json *saved = setup->cursor.len ? json_parse(arena, setup->cursor, &ignored) : NULL;
    for (size_t i = 0; i < relations->len; i++)
        listing->cursors[i] = sql_cursor_resume(saved, &relations->items[i]);
    return listing;
}

/* Asking a custom query for rows by key could run all of it again for each batch. */
static bool lists_whole_rows(const SqlListing *listing, const Scan *scan)
{
    const SqlRelation *relation = scan->relation;
    VEC_FOR_EACH(key, &relation->keys)
        if (relation->columns.items[*key].inexact)
            return true;
    return relation->witnesses.len == 0 || relation->keys_may_repeat ||
           listing->setup->expects_changes;
}

static void select_column(Scan *scan, size_t column, Arena *arena)
{
    VEC_FOR_EACH(place, &scan->places)
        if (*place == column)
            return;
    if (column != SQL_NO_COLUMN)
        vec_push(arena, &scan->places, column);
}

static bool start_scan(SqlListing *listing, size_t index, Error *err)
{
    Arena *arena = listing->arena;
    const SqlRelation *relation = &listing->relations->items[index];
    Scan *scan = &listing->scan;
    *scan = (Scan){.relation = relation, .cursor = &listing->cursors[index]};
    scan->given = scan->cells = arena_array(arena, SqlCell, relation->columns.len);
    SqlColumns columns = relation->columns;
    Buf sql = {0};
    buf_append_str(&sql, STR("SELECT "));
    if ((scan->is_whole = lists_whole_rows(listing, scan))) {
        buf_append_char(&sql, '*');
    } else {
        VEC_FOR_EACH(key, &relation->keys)
            select_column(scan, *key, arena);
        VEC_FOR_EACH(witness, &relation->witnesses)
            select_column(scan, witness->column, arena);
        select_column(scan, relation->cursor_column, arena);
        columns = (SqlColumns){arena_array(arena, SqlColumn, scan->places.len), scan->places.len};
        for (size_t i = 0; i < columns.len; i++) {
            columns.items[i] = relation->columns.items[scan->places.items[i]];
            buf_append_str(&sql, i ? STR(",") : STR_NONE);
            sql_write_name(listing->link.driver, columns.items[i].name, &sql);
        }
        scan->given = arena_array(arena, SqlCell, columns.len);
    }
    buf_format(&sql, " FROM %.*s", STR_ARG(relation->from));
    sql_cursor_write_filter(scan->cursor, relation, listing->link, arena, &sql);
    return sql_start(listing->link, &sql, columns, err);
}

/* A failure under an id that no row has. */
static void add_problem(SourceBatch *batch, Str stem, const char *suffix, const char *problem)
{
    batch->items[batch->len++] = (SourceItem){
        .id = arena_format(batch->arena, "%.*s%%%s", STR_ARG(stem), suffix), .problem = problem};
}

static bool add_row(SqlListing *listing, SourceBatch *batch, size_t *bytes, Error *err)
{
    Scan *scan = &listing->scan;
    const SqlRelation *relation = scan->relation;
    for (size_t i = 0; i < scan->places.len; i++)
        scan->cells[scan->places.items[i]] = scan->given[i];
    if (!sql_id_write(relation, scan->cells, &listing->id)) {
        if (!scan->saw_null_key)
            add_problem(batch, relation->id_prefix, "null", "rows with a NULL key are left out");
        scan->saw_null_key = true;
        return true;
    }
    SourceItem *item = &batch->items[batch->len++];
    *item = (SourceItem){.id = arena_copy_str(batch->arena, buf_str(&listing->id)),
                         .problem = sql_row_problem(relation, scan->cells)};
    if (item->problem)
        return true;
    SqlRow *row = item->own =
        sql_row_keep(relation, scan->cells, scan->is_whole, batch->arena, err);
    if (!row)
        return false;
    *bytes += row->packed.len;
    item->evidence = sql_row_evidence(row, scan->cells, listing->scratch);
    if (relation->cursor_column != SQL_NO_COLUMN)
        item->modified_millis =
            sql_cursor_observe(scan->cursor, scan->cells[relation->cursor_column]);
    return true;
}

static void finish(SqlListing *listing, SourceBatch *batch)
{
    batch->last = true;
    if (sql_option_text(listing->setup, "cursor_column").len)
        batch->cursor = sql_cursors_save(listing->cursors, listing->relations,
                                         sql_option_integer(listing->setup, "cursor_overlap"),
                                         listing->began_millis, batch->arena);
}

bool sql_listing_next(SqlListing *listing, size_t unread_bytes, SourceBatch *batch, Error *err)
{
    batch->items = arena_alloc_raw(batch->arena, SOURCE_BATCH_ITEMS * sizeof(SourceItem));
    batch->len = 0;
    Scan *scan = &listing->scan;
    size_t bytes = 0;
    for (size_t steps = 0; steps < SOURCE_BATCH_ITEMS && bytes < SOURCE_BATCH_BYTES; steps++) {
        if (scan->relation) {
            SqlStep step = listing->link.driver->next(listing->link.own, scan->given, err);
            if (step == SQL_FAILED || (step == SQL_ROW && !add_row(listing, batch, &bytes, err)))
                return false;
            if (step == SQL_END)
                scan->relation = NULL;
            bytes += scan->is_whole ? 0 : unread_bytes;
        } else if (listing->next_relation == listing->relations->len) {
            finish(listing, batch);
            break;
        } else {
            size_t index = listing->next_relation++;
            const SqlRelation *relation = &listing->relations->items[index];
            if (relation->problem)
                add_problem(batch, relation->id_prefix, "table", relation->problem);
            else if (!start_scan(listing, index, err))
                return false;
        }
    }
    return task_check(listing->setup->task, err);
}
