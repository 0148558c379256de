#include "connector/sources/sql/lookup.h"
#include "base/map.h"
#include "connector/sources/sql/ids.h"

/* Each adds a level to an expression, whose depth SQLite limits. */
enum { COMPOSITE_KEYS_MAX = 250 };

size_t sql_lookup_limit(const SqlRelation *relation)
{
    return relation->keys.len > 1 ? COMPOSITE_KEYS_MAX : SOURCE_BATCH_ITEMS;
}

/* `k IN (1,2)`, or `a=1 AND b=2 OR a=3 AND b=4`, which all three answer from the key's index. */
static void write_query(SqlLink link, const SqlRelation *relation, SourceItem *const *items,
                        size_t count, Buf *sql)
{
    bool is_composite = relation->keys.len > 1;
    buf_format(sql, "SELECT * FROM %.*s WHERE ", STR_ARG(relation->from));
    for (size_t i = 0; i < count; i++) {
        const char *at = ((const SqlRow *)items[i]->own)->packed.ptr;
        if (i)
            buf_append_str(sql, is_composite ? STR(" OR ") : STR(","));
        VEC_FOR_EACH(key, &relation->keys) {
            if (key > relation->keys.items)
                buf_append_str(sql, STR(" AND "));
            if (is_composite || i == 0) {
                sql_write_name(link.driver, relation->columns.items[*key].name, sql);
                buf_append_str(sql, is_composite ? STR("=") : STR(" IN ("));
            }
            link.driver->write_value(link.own, sql_cell_unpack(&at), sql);
        }
    }
    if (!is_composite)
        buf_append_char(sql, ')');
}

static bool take_row(SqlLookup *lookup, SourceItem *item, const SqlCell *cells, Arena *scratch,
                     Error *err)
{
    const SqlRelation *relation = ((const SqlRow *)item->own)->relation;
    size_t size = sql_cells_size(cells, relation->columns.len);
    lookup->rows_read++;
    lookup->bytes_read += size;
    if ((item->problem = sql_row_problem(relation, cells)) || lookup->room == 0)
        return true;
    lookup->room -= MIN(lookup->room, size);
    SqlRow *row = sql_row_keep(relation, cells, true, lookup->arena, err);
    if (!row)
        return false;
    item->own = row;
    /* Where links cannot share a snapshot, the row may be newer than its evidence. */
    item->unsure |= sql_row_evidence(row, cells, scratch) != item->evidence;
    return true;
}

bool sql_lookup_run(SqlLookup *lookup, SourceItem *const *items, size_t count, Error *err)
{
    const SqlRelation *relation = ((const SqlRow *)items[0]->own)->relation;
    Buf sql = {0}, id = {0};
    write_query(lookup->link, relation, items, count, &sql);
    if (!sql_start(lookup->link, &sql, relation->columns, err))
        return false;
    Arena *arena = arena_create_child(lookup->arena), *scratch = arena_create_child(arena);
    StrMap wanted = {0};
    for (size_t i = 0; i < count; i++) {
        str_map_put(arena, &wanted, items[i]->id, items[i]);
        items[i]->problem = "the row was deleted while it was being synced";
    }
    SqlCell *cells = arena_array(arena, SqlCell, relation->columns.len);
    SqlStep step;
    bool ok = true;
    /* It reads to the end in any case, to leave the link fit for the next query. */
    while ((step = lookup->link.driver->next(lookup->link.own, cells, err)) == SQL_ROW) {
        SourceItem *item =
            sql_id_write(relation, cells, &id) ? str_map_get(&wanted, buf_str(&id)) : NULL;
        ok = ok && (!item || take_row(lookup, item, cells, scratch, err));
    }
    buf_free(&id);
    arena_free(arena);
    return ok && step == SQL_END;
}
