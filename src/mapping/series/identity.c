/* A point's series, id and time. Each value of a dimension is hashed with its field's name and the
 * hashes are added, so neither the order of a document's members nor their spelling matters. */
#include "base/hash.h"
#include "codec/date/calendar.h"
#include "mapping/definition/tree.h"
#include "segment/series_id.h"

typedef struct Identity {
    Hash128 all;
    uint64_t routing;
    bool routable;
} Identity;

static Str bytes_of(const FieldValues *values, const FieldValue *value)
{
    return values->field->column == COLUMN_ORDINAL || values->field->column == COLUMN_NORM
               ? (Str){value->term, value->term_len}
               : (Str){(const char *)&value->key, sizeof value->key};
}

static void add_value(Identity *identity, const Field *field, uint64_t seed, Str value)
{
    Hash128 hash = hash_bytes_wide(value.ptr, value.len, seed);
    identity->all.low += hash.low;
    identity->all.high += hash.high;
    identity->routing += field->routes ? hash.high : 0;
    identity->routable |= field->routes;
}

static void add_keyed_values(Identity *identity, const StrMap *keys, const FieldValues *values)
{
    VEC_FOR_EACH(value, values) {
        Str term = {value->term, value->term_len};
        const Field *keyed = str_map_get(keys, str_slice(term, 0, str_find(term, '\0')));
        if (keyed)
            add_value(identity, keyed, keyed->name_hash, term);
    }
}

/* By where the source has them. */
static void list_ignored_dimensions(const Mapping *mapping, const FieldValues *names, Arena *arena,
                                    StrMap *ignored)
{
    VEC_FOR_EACH(name, names) {
        const Field *field = mapping_field(mapping, bytes_of(names, name));
        if (field && field->dimension)
            str_map_put(arena, ignored, field->source_path, (void *)field);
    }
}

/* What tells series apart although their columns do not show it: the order of a dimension's values,
 * and values that are too long or malformed. */
static void add_written(Identity *identity, const StrMap *ignored, const SourceEntries *entries)
{
    VEC_FOR_EACH(entry, entries) {
        const Field *field = entry->shuffled ? entry->field
                             : ignored->len  ? str_map_get(ignored, entry->path)
                                             : NULL;
        for (uint32_t i = 0; field && i < entry->value->span; i++)
            if (!json_is_container(entry->value + i))
                add_value(identity, field, hash_mix(field->name_hash + i), entry->value[i].text);
    }
}

static Identity identity_of(const Mapping *mapping, const Document *document,
                            const SourceEntries *entries, Arena *arena)
{
    Identity identity = {0};
    StrMap ignored = {0};
    for (size_t i = 0; i < document->field_count; i++) {
        const FieldValues *values = &document->fields[i];
        const Field *field = field_of_values(values);
        if (field->dimension) {
            VEC_FOR_EACH(value, values)
                add_value(&identity, field, field->name_hash, bytes_of(values, value));
        } else if (UNLIKELY(field->keyed_dimensions)) {
            add_keyed_values(&identity, field->keyed_dimensions, values);
        } else if (UNLIKELY(field == &mapping->ignored)) {
            list_ignored_dimensions(mapping, values, arena, &ignored);
        }
    }
    add_written(&identity, &ignored, entries);
    return identity;
}

/* Returns the number of values. */
static size_t find_time(const Mapping *mapping, const Document *document, int64_t *time)
{
    size_t count = 0;
    for (size_t i = 0; i < document->field_count; i++) {
        if (document->fields[i].field == &mapping->series.timestamp->schema) {
            *time = document->fields[i].items->key;
            count += document->fields[i].len;
        }
    }
    return count;
}

/* As Java prints an instant: without a fraction that is zero. */
static void print_instant(Instant instant, Buf *out)
{
    date_print(&date_format_default_nanos, NULL, instant, out);
    if (str_ends_with(buf_str(out), STR(".000Z"))) {
        out->len -= strlen(".000Z");
        buf_append_char(out, 'Z');
    }
}

static bool refuse_time(Instant time, KeyRange bounds, Error *err)
{
    bool early = time.millis < bounds.min;
    Buf value = {0}, bound = {0};
    print_instant(time, &value);
    print_instant((Instant){early ? bounds.min : bounds.max + 1, 0}, &bound);
    error_set(err, ERR_ILLEGAL_ARGUMENT,
              "time series index @timestamp value [%.*s] must be %s than %.*s",
              STR_ARG(buf_str(&value)), early ? "larger" : "smaller", STR_ARG(buf_str(&bound)));
    buf_free(&value);
    buf_free(&bound);
    return false;
}

static bool check_positions(const Document *document, Error *err)
{
    for (size_t i = 0; i < document->field_count; i++) {
        const Field *field = field_of_values(&document->fields[i]);
        if (UNLIKELY(field->metric == METRIC_POSITION && document->fields[i].len > 1))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "field type for [%.*s] does not accept more than single value",
                             STR_ARG(field->path));
    }
    return true;
}

bool series_check_document(const Mapping *mapping, const Document *document, Error *err)
{
    if (mapping->series.has_positions && !check_positions(document, err))
        return false;
    int64_t key = 0;
    size_t count = find_time(mapping, document, &key);
    if (count != 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "data stream timestamp field [%s] %s",
                         SERIES_TIME_FIELD, count ? "encountered multiple values" : "is missing");
    Instant time = {key, 0};
    if (mapping->series.timestamp->format.kind == VALUE_DATE_NANOS)
        time = (Instant){floor_divide(key, NANOS_PER_MILLI),
                         (int32_t)floor_remainder(key, NANOS_PER_MILLI)};
    KeyRange bounds = mapping->series.millis;
    return (time.millis >= bounds.min && time.millis <= bounds.max) ||
           refuse_time(time, bounds, err);
}

bool series_identify(const Mapping *mapping, const Json *root, bool accepted, Arena *arena,
                     Document *document, Error *err)
{
    int64_t time = 0;
    if (find_time(mapping, document, &time) == 0)
        return true; /* Only a part of an accepted document. */
    SourceEntries entries = source_entries(mapping, root, arena);
    Identity identity = identity_of(mapping, document, &entries, arena);
    if (!identity.routable && !accepted)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Error extracting routing: source didn't contain any routing fields");
    char *tsid = arena_alloc_raw(arena, TSID_LEN + SERIES_ID_LEN);
    uint32_t routing = (uint32_t)hash_mix(identity.routing);
    memcpy(tsid, &routing, sizeof routing);
    memcpy(tsid + sizeof routing, &identity.all, sizeof identity.all);
    /* A member may have been mapped as a dimension since. The id that was given out still holds. */
    SeriesId given;
    if (accepted && series_id_parse(document->id, &given))
        memcpy(tsid, given.tsid_prefix, TSID_PREFIX_LEN);
    document->tsid = (Str){tsid, TSID_LEN};
    document->id = series_id_print(tsid, time, tsid + TSID_LEN);
    document->residue = source_residue(mapping, &entries, document, arena);
    return true;
}

bool series_check_unmapped(const Mapping *mapping, Str parent, Str name, Error *err)
{
    Buf path = {0};
    buf_format(&path, "%.*s%s%.*s", STR_ARG(parent), parent.len ? "." : "", STR_ARG(name));
    bool ok = !series_routes_on(&mapping->series, buf_str(&path)) ||
              error_set(err, ERR_ILLEGAL_ARGUMENT,
                        "All fields matching [routing_path] must be mapped but [%.*s] was declared "
                        "as [dynamic: false]",
                        STR_ARG(buf_str(&path)));
    buf_free(&path);
    return ok;
}

static uint64_t fingerprint(const Document *document)
{
    uint64_t sum = hash_bytes(document->residue.ptr, document->residue.len, hash_table_seed());
    for (size_t i = 0; i < document->field_count; i++) {
        const FieldValues *values = &document->fields[i];
        VEC_FOR_EACH(value, values) {
            Str bytes = bytes_of(values, value);
            sum += hash_bytes(bytes.ptr, bytes.len, hash_table_seed() + values->field->id + 1);
        }
    }
    return sum;
}

bool series_points_equal(const Document *a, const Document *b)
{
    return fingerprint(a) == fingerprint(b);
}
