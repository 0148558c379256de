#include "connector/sources/sql/source.h"
#include "base/wait.h"
#include "connector/sources/sql/listing.h"
#include "connector/sources/sql/lookup.h"
#include <poll.h>

enum { GATHER_BYTES = 2 * SOURCE_BATCH_BYTES, RETRY_PAUSE_MILLIS = 50, RETRY_DOUBLINGS_MAX = 7 };

typedef struct SqlSource {
    SourceSetup setup;
    Arena *arena;
    SqlLink link;
    SqlRelations relations;
    SqlListing *listing;
    Str database, schema;
    _Atomic size_t row_bytes; /* The mean size of the rows last looked up. */

    /* The listing keeps its link busy, so look-ups open another. */
    pthread_mutex_t lookup_lock;
    SqlLink lookup_link;
    Error lookup_error; /* Once a query has failed, the link is in no state for another. */
} SqlSource;

static bool check_text(const Json *json, Error *err)
{
    for (size_t i = 0; json && i < json->span; i++)
        if (json[i].type == JSON_STRING && str_find(json[i].text, '\0') != STR_NOT_FOUND)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "a database's configuration and rules cannot hold a NUL character");
    return true;
}

static bool check_setup(const SourceSetup *setup, Error *err)
{
    static const struct {
        const char *name;
        int64_t min, max;
    } ranges[] = {{"port", 1, UINT16_MAX},      {"connect_timeout", 1, 3600},
                  {"read_timeout", 1, 86400},   {"retry_count", 0, 100},
                  {"fetch_size", 1, INT32_MAX}, {"cursor_overlap", 0, INT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        int64_t value = sql_option_integer(setup, ranges[i].name);
        if (json_get(setup->values, ranges[i].name) &&
            (value < ranges[i].min || value > ranges[i].max))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] must be from %lld to %lld",
                             ranges[i].name, (long long)ranges[i].min, (long long)ranges[i].max);
    }
    return check_text(setup->values, err) && check_text(setup->advanced_rules, err);
}

static bool open_link(SqlSource *source, SqlLink *link, void *first, Error *err)
{
    for (int64_t attempt = 0;; attempt++) {
        Arena *arena = arena_create_child(source->arena);
        if ((link->own = link->driver->connect(&source->setup, first, arena, err)))
            return true;
        arena_free(arena);
        if (err->kind != ERR_UNAVAILABLE ||
            attempt >= sql_option_integer(&source->setup, "retry_count"))
            return false;
        for (int pauses = 1 << MIN(attempt, RETRY_DOUBLINGS_MAX); pauses > 0; pauses--) {
            if (!task_check(source->setup.task, err))
                return false;
            poll(NULL, 0, RETRY_PAUSE_MILLIS);
        }
    }
}

void *sql_source_open(const SqlDriver *driver, const SourceSetup *setup, Arena *arena, Error *err)
{
    SqlSource *source = arena_new(arena, SqlSource);
    *source = (SqlSource){.setup = *setup,
                          .arena = arena,
                          .link.driver = driver,
                          .database = sql_option_text(setup, "database"),
                          .schema = sql_option_text(setup, "schema"),
                          .lookup_lock = PTHREAD_MUTEX_INITIALIZER,
                          .lookup_link.driver = driver};
    if (!check_setup(setup, err) || !open_link(source, &source->link, NULL, err) ||
        !sql_relations_find(&source->setup, source->link, arena, &source->relations, err))
        return NULL;
    source->listing = sql_listing_create(&source->setup, source->link, &source->relations, arena);
    return source;
}

/* Tables may share a field. Text then wins, since it takes numbers and dates too. */
StrMap sql_source_samples(void *subject, Arena *arena)
{
    const SqlSource *source = subject;
    StrMap samples = {0};
    VEC_FOR_EACH(relation, &source->relations) {
        for (size_t i = 0; !relation->problem && i < relation->columns.len; i++) {
            int kind = relation->widest[i];
            if (kind == SQL_TEXT || kind == SQL_SET)
                str_map_put(arena, &samples, relation->fields[i], "\"\"");
            else if (kind == SQL_DECIMAL && !str_map_get(&samples, relation->fields[i]))
                str_map_put(arena, &samples, relation->fields[i], "0.5");
        }
    }
    return samples;
}

bool sql_source_list(void *subject, SourceBatch *batch, Error *err)
{
    SqlSource *source = subject;
    return sql_listing_next(source->listing, source->row_bytes, batch, err);
}

static bool look_up(SqlSource *source, SqlLookup *lookup, SourceItem *const *items, size_t count,
                    Error *err)
{
    pthread_mutex_lock(&source->lookup_lock);
    Error *failure = &source->lookup_error;
    bool ok = failure->kind == ERR_NONE &&
              (source->lookup_link.own ||
               open_link(source, &source->lookup_link, source->link.own, failure));
    lookup->link = source->lookup_link;
    ok = ok && sql_lookup_run(lookup, items, count, failure);
    if (ok)
        failure->kind = ERR_NONE; /* A first attempt to connect may have failed. */
    else
        *err = *failure;
    pthread_mutex_unlock(&source->lookup_lock);
    if (lookup->rows_read)
        source->row_bytes = lookup->bytes_read / lookup->rows_read;
    return ok;
}

/* NULL if there is nothing to look up. */
static const SqlRelation *unread_relation(const SourceItem *item)
{
    const SqlRow *row = item->own;
    return item->problem || row->is_whole ? NULL : row->relation;
}

bool sql_source_gather(void *subject, SourceItem *const *items, size_t count, Arena *arena,
                       Error *err)
{
    SqlSource *source = subject;
    size_t fetch_size = (size_t)sql_option_integer(&source->setup, "fetch_size");
    SqlLookup lookup = {.arena = arena, .room = GATHER_BYTES};
    for (size_t start = 0, end; start < count && lookup.room; start = end) {
        const SqlRelation *relation = unread_relation(items[start]);
        end = start + 1;
        if (!relation)
            continue;
        size_t limit = MIN(fetch_size, sql_lookup_limit(relation));
        while (end < count && end - start < limit && unread_relation(items[end]) == relation)
            end++;
        if (!look_up(source, &lookup, items + start, end - start, err))
            return false;
    }
    return true;
}

bool sql_source_describe(void *subject, const SourceItem *item, Arena *scratch, JsonWriter *out,
                         Error *err)
{
    SqlSource *source = subject;
    SourceItem whole = *item;
    /* A batch of large rows has no room for them all at once. */
    if (unread_relation(item) && !look_up(source, &(SqlLookup){.arena = scratch, .room = SIZE_MAX},
                                          &(SourceItem *){&whole}, 1, err))
        return false;
    if (whole.problem || whole.unsure != item->unsure)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s",
                         whole.problem ? whole.problem
                                       : "the row changed while it was being synced");
    const SqlRow *row = whole.own;
    sql_row_write(row, scratch, out);
    if (source->link.driver->has_schemas) {
        json_put_string(out, "database", source->database);
        json_put_string(out, "schema", source->schema);
    }
    json_key(out, source->link.driver->table_field);
    json_raw(out, row->relation->table_json);
    return true;
}
