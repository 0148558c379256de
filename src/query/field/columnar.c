#include "query/field/columnar.h"
#include "mapping/fielddata.h"

bool field_open_values(const Field *field, const ShardContext *shard, Error *err)
{
    if (!field_has_fielddata(field))
        return field_check_columnar(field, err);
    VEC_FOR_EACH(segment, context_root(shard)->view)
        if (!fielddata_load(segment->segment, field->schema.name, shard->task, err))
            return false;
    return true;
}
