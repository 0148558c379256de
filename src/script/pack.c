#include "script/pack.h"
#include "codec/wire.h"
#include "script/library/time.h"
#include "script/run/containers.h"

typedef struct Packer {
    ScriptRun *run;
    Buf *out;
    size_t limit;
    Error *err;
} Packer;

static bool refuse_size(Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "a script's state holds itself, or is too deep or too large");
}

static bool pack_value(const Packer *packer, ScriptValue value, unsigned depth);

static bool pack_list(const Packer *packer, const ScriptList *list, unsigned depth)
{
    wire_put_varint(packer->out, list->len);
    for (uint32_t i = 0; i < list->len; i++) {
        if (!pack_value(packer, list->items[i], depth))
            return false;
    }
    return task_check(packer->run->task, packer->err);
}

static bool pack_map(const Packer *packer, ScriptMap *map, unsigned depth)
{
    wire_put_varint(packer->out, map->sorted);
    wire_put_varint(packer->out, map->len);
    uint32_t cursor = 0;
    for (const MapEntry *entry; (entry = map_next(map, &cursor));) {
        if (!pack_value(packer, entry->key, depth) || !pack_value(packer, entry->value, depth))
            return false;
    }
    return task_check(packer->run->task, packer->err);
}

static bool pack_value(const Packer *packer, ScriptValue value, unsigned depth)
{
    Buf *out = packer->out;
    if (++depth > VALUE_MAX_DEPTH || out->len > packer->limit)
        return refuse_size(packer->err);
    buf_append_char(out, (char)value.type);
    switch (value.type) {
    case SCRIPT_FLOAT:
    case SCRIPT_DOUBLE:
        buf_append(out, &value.real, sizeof value.real);
        return true;
    case SCRIPT_STRING:
        wire_put_str(out, script_str(value));
        return true;
    case SCRIPT_LIST:
    case SCRIPT_ARRAY:
        wire_put_varint(out, value.detail);
        return pack_list(packer, value.list, depth);
    case SCRIPT_SET:
    case SCRIPT_MAP:
        wire_put_varint(out, value.detail);
        return pack_map(packer, value.map, depth);
    case SCRIPT_DATE:
        wire_put_signed(out, value.integer);
        wire_put_varint(out, value.len);
        wire_put_str(out, value.zone ? str_from(time_zone_name(time_zone_of(packer->run, value)))
                                     : STR_NONE);
        return true;
    case SCRIPT_GEO_POINT:
        buf_append(out, value.object, sizeof(ScriptPoint));
        return true;
    default:
        wire_put_signed(out, value.type == SCRIPT_NULL ? 0 : value.integer);
        return value.type <= SCRIPT_LONG ||
               error_set(packer->err, ERR_ILLEGAL_ARGUMENT,
                         "a script's state may hold only numbers, booleans, strings, dates, "
                         "points, lists, arrays, sets and maps");
    }
}

bool script_pack(ScriptRun *run, ScriptValue value, Buf *out, Error *err)
{
    return pack_value(&(Packer){run, out, out->len + MEMORY_MAX_BYTES, err}, value, 0);
}

typedef struct Unpacker {
    ScriptRun *run;
    WireReader in;
    Error *err;
} Unpacker;

static bool require(Unpacker *unpacker, bool holds)
{
    return (holds && !unpacker->in.failed) ||
           error_set(unpacker->err, ERR_INTERNAL, "a script's state is not in a valid form");
}

static bool unpack_value(Unpacker *unpacker, ScriptValue *value, unsigned depth);

static bool unpack_count(Unpacker *unpacker, uint64_t *count)
{
    *count = wire_get_varint(&unpacker->in);
    return require(unpacker, *count <= (size_t)(unpacker->in.end - unpacker->in.at)) &&
           task_check(unpacker->run->task, unpacker->err);
}

static bool unpack_list(Unpacker *unpacker, ScriptValue *value, unsigned depth)
{
    uint64_t detail = wire_get_varint(&unpacker->in), count;
    if (!require(unpacker, detail <= SCRIPT_DOUBLE) || !unpack_count(unpacker, &count))
        return false;
    if (count > MEMORY_MAX_BYTES / sizeof(ScriptValue))
        return refuse_size(unpacker->err);
    value->detail = (uint8_t)detail;
    value->list = list_new(unpacker->run, count).list;
    for (ScriptValue item; count > 0; count--) {
        if (!unpack_value(unpacker, &item, depth))
            return false;
        list_add(unpacker->run, value->list, item);
    }
    return true;
}

static bool unpack_map(Unpacker *unpacker, ScriptValue *value, unsigned depth)
{
    uint64_t view = wire_get_varint(&unpacker->in), sorted = wire_get_varint(&unpacker->in), count;
    if (!require(unpacker, view <= VIEW_ENTRIES) || !unpack_count(unpacker, &count))
        return false;
    value->detail = (uint8_t)view;
    value->map = script_new_map(unpacker->run).map;
    value->map->sorted = sorted;
    for (MapEntry entry = {0}; count > 0; count--) {
        if (!unpack_value(unpacker, &entry.key, depth) ||
            !unpack_value(unpacker, &entry.value, depth) ||
            !require(unpacker,
                     map_put(unpacker->run, value->map, entry.key, entry.value).type != THROWN))
            return false;
    }
    return true;
}

static bool unpack_date(Unpacker *unpacker, ScriptValue *value)
{
    int64_t millis = wire_get_signed(&unpacker->in);
    uint64_t nanos = wire_get_varint(&unpacker->in);
    Str name = wire_get_str(&unpacker->in);
    const TimeZone *zone = NULL;
    if (name.len && !time_zone_find(name, &zone, unpacker->err))
        return false;
    *value = (ScriptValue){.type = SCRIPT_DATE,
                           .zone = time_zone_value(unpacker->run, zone).zone,
                           .len = (uint32_t)nanos,
                           .integer = millis};
    return require(unpacker, nanos < NANOS_PER_MILLI);
}

static double unpack_real(Unpacker *unpacker)
{
    uint64_t bits = wire_get_u64(&unpacker->in);
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static bool unpack_integer(Unpacker *unpacker, ScriptValue *value)
{
    static const struct {
        int64_t min, max;
    } ranges[] = {[SCRIPT_NULL] = {0, 0},
                  [SCRIPT_BOOLEAN] = {0, 1},
                  [SCRIPT_BYTE] = {INT8_MIN, INT8_MAX},
                  [SCRIPT_SHORT] = {INT16_MIN, INT16_MAX},
                  [SCRIPT_CHAR] = {0, UINT16_MAX},
                  [SCRIPT_INT] = {INT32_MIN, INT32_MAX},
                  [SCRIPT_LONG] = {INT64_MIN, INT64_MAX}};
    value->integer = wire_get_signed(&unpacker->in);
    return require(unpacker, value->type < COUNT_OF(ranges) &&
                                 value->integer >= ranges[value->type].min &&
                                 value->integer <= ranges[value->type].max);
}

static bool unpack_value(Unpacker *unpacker, ScriptValue *value, unsigned depth)
{
    ScriptRun *run = unpacker->run;
    if (++depth > VALUE_MAX_DEPTH || run->bytes > run->byte_limit)
        return refuse_size(unpacker->err);
    *value = (ScriptValue){.type = (uint8_t)wire_get_fixed(&unpacker->in, 1)};
    switch (value->type) {
    case SCRIPT_FLOAT:
    case SCRIPT_DOUBLE:
        value->real = unpack_real(unpacker);
        return true;
    case SCRIPT_STRING: {
        Str text = wire_get_str(&unpacker->in);
        if (!require(unpacker, text.len <= MEMORY_MAX_BYTES && str_is_utf8(text)))
            return false;
        *value = script_copy_string(run, text);
        return true;
    }
    case SCRIPT_LIST:
    case SCRIPT_ARRAY:
        return unpack_list(unpacker, value, depth);
    case SCRIPT_SET:
    case SCRIPT_MAP:
        return unpack_map(unpacker, value, depth);
    case SCRIPT_DATE:
        return unpack_date(unpacker, value);
    case SCRIPT_GEO_POINT: {
        double lat = unpack_real(unpacker);
        *value = script_point(run, (ScriptPoint){lat, unpack_real(unpacker)});
        return true;
    }
    default:
        return unpack_integer(unpacker, value);
    }
}

bool script_unpack(ScriptRun *run, Str bytes, ScriptValue *value, Error *err)
{
    Unpacker unpacker = {run, wire_reader(bytes), err};
    run_prepare(run);
    return unpack_value(&unpacker, value, 0) &&
           (!run->halted || error_set(err, ERR_ILLEGAL_ARGUMENT, "%s", run->halt.reason)) &&
           require(&unpacker, unpacker.in.at == unpacker.in.end);
}
