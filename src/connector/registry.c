/* The table of sources. */
#include "connector/source.h"

extern const SourceType dir_source_type;
extern const SourceType s3_source_type;
extern const SourceType mysql_source_type, postgresql_source_type, sqlite_source_type;

static const SourceType *const types[] = {
    &dir_source_type,        &s3_source_type,     &mysql_source_type,
    &postgresql_source_type, &sqlite_source_type, NULL,
};

const SourceType *const *source_types(size_t *count)
{
    *count = COUNT_OF(types) - 1;
    return types;
}

const SourceType *source_type_find(Str name)
{
    for (const SourceType *const *type = types; *type; type++)
        if (str_is(name, (*type)->name))
            return *type;
    return NULL;
}
