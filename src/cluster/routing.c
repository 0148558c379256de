#include "cluster/routing.h"
#include "base/murmur.h"
#include "cluster/index_settings.h"
#include "mapping/nested.h"
#include "segment/series_id.h"
#include <inttypes.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

const Setting setting_partition_size = {.name = "index.routing_partition_size",
                                        .type = SETTING_INT,
                                        .fallback = "1",
                                        .min = 1,
                                        .max = 1024};
const Setting setting_routing_field = {.name = "index.routing_field"};

static bool can_route(const Field *field)
{
    static const char *const types[] = {"keyword", "long", "integer", "short", "byte"};
    for (size_t i = 0; field && i < COUNT_OF(types); i++)
        if (strcmp(field_type_name(field), types[i]) == 0)
            return field->schema.id >= FIRST_MAPPED_FIELD;
    return false;
}

bool routing_read(const Settings *settings, const Mapping *mapping, Routing *routing, Error *err)
{
    *routing = (Routing){.shard_count = (int)setting_int(&setting_shard_count, settings),
                         .partition_size = (int)setting_int(&setting_partition_size, settings),
                         .field = setting_str(&setting_routing_field, settings),
                         .by_series = mapping_is_time_series(mapping)};
    routing->mapped_field = routing->field.len ? mapping_field(mapping, routing->field) : NULL;
    if (routing->field.len && (!can_route(routing->mapped_field) ||
                               !str_equals(routing->mapped_field->schema.name, routing->field)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%s] names [%.*s], which must be mapped as a keyword or an integer type",
                         setting_routing_field.name, STR_ARG(routing->field));
    const NestedObject *above =
        routing->field.len ? mapping_nested_above(mapping, routing->field) : NULL;
    if (above && !nested_reaches_root(above))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%s] names [%.*s], which is in a nested object",
                         setting_routing_field.name, STR_ARG(routing->field));
    if (routing->partition_size == 1)
        return true;
    if (routing->partition_size >= routing->shard_count)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "routing partition size [%d] should be a positive number less than the "
                         "number of shards [%d]",
                         routing->partition_size, routing->shard_count);
    return routing->field.len || mapping_routing_required(mapping) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "mapping type [_doc] must have routing required for partitioned index");
}

static void add_unit(Murmur *state, uint32_t unit)
{
    murmur_add(state, (uint8_t)unit);
    murmur_add(state, (uint8_t)(unit >> 8));
}

int32_t routing_hash(Str value)
{
    Murmur state = {0};
    for (size_t at = 0; at < value.len;) {
        UChar32 c;
        U8_NEXT_OR_FFFD((const uint8_t *)value.ptr, at, value.len, c);
        if (U16_LENGTH(c) == 2) {
            add_unit(&state, U16_LEAD(c));
            c = U16_TRAIL(c);
        }
        add_unit(&state, (uint32_t)c);
    }
    return murmur_end(state);
}

static int floor_mod(int32_t value, int divisor)
{
    return (value % divisor + divisor) % divisor;
}

static int shard_at(Routing routing, int32_t hash, int offset)
{
    return floor_mod((int32_t)((uint32_t)hash + (uint32_t)offset), routing.shard_count);
}

int routing_shard_of_series(Routing routing, Str tsid)
{
    return (int)(tsid_routing_hash(tsid.ptr) % (uint32_t)routing.shard_count);
}

int routing_shard(Routing routing, Str id, Str value)
{
    if (routing.shard_count == 1)
        return 0;
    SeriesId point;
    if (routing.by_series && series_id_parse(id, &point))
        return routing_shard_of_series(routing, (Str){point.tsid_prefix, TSID_PREFIX_LEN});
    int offset =
        routing.partition_size > 1 ? floor_mod(routing_hash(id), routing.partition_size) : 0;
    return shard_at(routing, routing_hash(value.len ? value : id), offset);
}

void routing_mark_shards(Routing routing, Str value, bool *shards)
{
    int32_t hash = routing_hash(value);
    for (int offset = 0; offset < routing.partition_size; offset++)
        shards[shard_at(routing, hash, offset)] = true;
}

static bool refuse_values(Routing routing, Error *err)
{
    return error_set(err, ERR_ROUTING_MISSING,
                     "the routing field [%.*s] must have exactly one value, which is not empty",
                     STR_ARG(routing.field));
}

static bool routing_of(Routing routing, Str term, int64_t key, Arena *arena, Str *out, Error *err)
{
    *out = value_kind_has_terms(routing.mapped_field->format.kind)
               ? term
               : arena_format(arena, "%" PRId64, key);
    return out->len || refuse_values(routing, err);
}

bool routing_of_value(Routing routing, const Json *value, Arena *arena, Str *out, Error *err)
{
    ValueMatch match = {0};
    if (value && value->type == JSON_ARRAY && value->len == 1)
        value++;
    if (!value || value->type == JSON_NULL || json_is_container(value))
        return refuse_values(routing, err);
    if (!field_match_value(routing.mapped_field, value, 0, arena, &match, err))
        return false;
    if (match.how == MATCH_KEY_RANGE && match.keys.min != match.keys.max)
        return refuse_values(routing, err);
    return routing_of(routing, match.terms.lower, match.keys.min, arena, out, err);
}

bool routing_of_document(Routing routing, const Document *document, Arena *arena, Str *out,
                         Error *err)
{
    const FieldValue *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < document->field_count; i++) {
        const FieldValues *values = &document->fields[i];
        if (values->field->id == routing.mapped_field->schema.id && values->len) {
            found = values->items;
            count += values->len;
        }
    }
    if (!found || count > 1)
        return refuse_values(routing, err);
    return routing_of(routing, (Str){found->term, found->term_len}, found->key, arena, out, err);
}
