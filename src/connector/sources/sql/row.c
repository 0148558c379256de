#include "connector/sources/sql/row.h"
#include "base/hash.h"
#include "connector/sources/sql/values.h"

enum { ROW_MAX_BYTES = 64 << 20, SMALL_ROW_BYTES = 4096 };

const char *sql_row_problem(const SqlRelation *relation, const SqlCell *cells)
{
    return sql_cells_size(cells, relation->columns.len) > ROW_MAX_BYTES
               ? "the row is larger than 64 MB"
               : NULL;
}

SqlRow *sql_row_keep(const SqlRelation *relation, const SqlCell *cells, bool is_whole, Arena *arena,
                     Error *err)
{
    size_t size = 0;
    if (is_whole)
        size = sql_cells_size(cells, relation->columns.len);
    else
        VEC_FOR_EACH(key, &relation->keys)
            size += sql_cells_size(&cells[*key], 1);
    SqlRow *row = size <= SMALL_ROW_BYTES
                      ? arena_alloc_raw(arena, sizeof *row + size)
                      : arena_try_alloc_raw(arena, sizeof *row + size, "a row", err);
    if (!row)
        return NULL;
    char *at = (char *)(row + 1);
    *row = (SqlRow){relation, is_whole, {at, size}};
    for (size_t i = 0; i < (is_whole ? relation->columns.len : relation->keys.len); i++)
        at = sql_cell_pack(at, cells[is_whole ? i : relation->keys.items[i]]);
    return row;
}

/* The part of `text` at a dotted path, or the nearest part around it that can be told. */
static Str narrow(Str text, Str path, Arena *scratch)
{
    Error ignored;
    const Json *value = json_parse(scratch, text, &ignored);
    for (Str step; value && value->type == JSON_OBJECT && str_split_next(&path, '.', &step);) {
        const Json *member = json_get_str(value, step);
        if (!member)
            break;
        value = member;
    }
    return value ? value->text : text;
}

uint64_t sql_row_evidence(const SqlRow *row, const SqlCell *cells, Arena *scratch)
{
    uint64_t hash = row->relation->shape;
    if (row->relation->witnesses.len == 0)
        return hash_bytes(row->packed.ptr, row->packed.len, hash);
    VEC_FOR_EACH(witness, &row->relation->witnesses) {
        SqlCell cell = cells[witness->column];
        bool is_narrowed = witness->path.len && cell.kind != SQL_NULL;
        Str text = is_narrowed ? narrow(cell.text, witness->path, scratch) : cell.text;
        hash = hash_bytes(text.ptr, text.len, hash_mix(hash + cell.kind));
        if (is_narrowed)
            arena_reset(scratch);
    }
    return hash;
}

void sql_row_write(const SqlRow *row, Arena *scratch, JsonWriter *out)
{
    const SqlRelation *relation = row->relation;
    SqlValueWriter writer = {.out = out, .scratch = scratch};
    const char *at = row->packed.ptr;
    for (size_t i = 0; i < relation->columns.len; i++) {
        SqlCell cell = sql_cell_unpack(&at);
        writer.field = relation->fields[i];
        json_key_str(out, writer.field);
        sql_value_write(&writer, cell);
        if (i == relation->access_column) {
            json_key(out, "_allow_access_control");
            sql_identities_write(cell, scratch, out);
        }
    }
    if (writer.unconverted.len == 0)
        return;
    json_put_array(out, "_unconverted");
    VEC_FOR_EACH(note, &writer.unconverted)
        json_string(out, *note);
    json_end_array(out);
}
