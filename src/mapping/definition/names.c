/* What a field may be called. */
#include "base/hash.h"
#include "mapping/definition/tree.h"

static const char *const reserved_names[] = {
    "_data_stream_timestamp",
    "_doc_count",
    "_feature",
    "_field_names",
    "_id",
    "_ignored",
    "_ignored_source",
    "_index",
    "_index_mode",
    "_nested_path",
    "_primary_term",
    "_routing",
    "_seq_no",
    "_source",
    "_sync_fingerprint",
    "_sync_owner",
    "_tier",
    "_tsid",
    "_version",
};

bool field_name_is_reserved(Str name)
{
    for (size_t i = 0; name.len && name.ptr[0] == '_' && i < COUNT_OF(reserved_names); i++)
        if (str_is(name, reserved_names[i]))
            return true;
    return false;
}

bool field_name_check(Str *name, Error *err)
{
    if (name->len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "field name cannot be an empty string");
    while (str_ends_with(*name, STR(".")))
        name->len--;
    if (name->len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "field name cannot contain only dots");
    Str rest = *name, part;
    while (str_split_next(&rest, '.', &part))
        if (str_trim(part).len == 0)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "field name cannot contain only whitespace: ['%.*s']", STR_ARG(*name));
    return true;
}

NameKey name_key_of_long(Str name)
{
    return (NameKey){hash_bytes(name.ptr, name.len, hash_table_seed()), 0};
}

bool field_name_refuse_length(Str name, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Field name is longer than the limit of [%d] bytes: [%.*s]", FIELD_PATH_MAX,
                     STR_ARG(name));
}
