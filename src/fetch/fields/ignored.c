#include "fetch/fields/from_columns.h"
#include "fetch/fields/part.h"
#include "fetch/options.h"

static bool bind(UNUSED const void *spec, const FetchScope *scope, void **state, Error *err)
{
    const ShardContext *shard = scope->shard;
    Str name = STR("_ignored");
    bool any = false;
    VEC_FOR_EACH(segment, shard->view)
        any = any || segment_field(segment->segment, name);
    const Field *field = mapping_field(shard->mapping, name);
    if (!any || !field || scope->options->hide_metadata || shard->level.len)
        return true;
    *state = arena_new(shard->arena, ColumnFields);
    return column_fields_add(*state, name, field, STR_NONE, shard, err);
}

static bool write(void *state, FetchedDoc *doc, JsonWriter *out, UNUSED Error *err)
{
    column_fields_write(state, doc, &(FieldsOutput){.out = out});
    return true;
}

const FetchPart ignored_part = {.bind = bind, .write = write};
