#include "node/monitor/slow_log.h"
#include "analysis/unicode.h"
#include "base/clock.h"
#include "base/log_event.h"
#include "security/caller.h"

/* A longer source is cut as it was sent, since compacting it would take long too. */
enum { COMPACTED_BYTES_MAX = 1 << 20 };

typedef struct Entry {
    const TimedWork *work;
    SlowLevel level;
    Arena *arena;
    VEC(LogField) fields;
} Entry;

static void add_text(Entry *entry, const char *name, Str text)
{
    if (text.len)
        vec_push(entry->arena, &entry->fields, (LogField){.name = name, .text = text});
}

static void add_number(Entry *entry, const char *name, int64_t number)
{
    vec_push(entry->arena, &entry->fields, (LogField){.name = name, .number = number});
}

static void add_cut(Entry *entry, const char *name, Str text, int64_t chars)
{
    add_text(entry, name, str_slice(text, 0, unicode_prefix_len(text, (size_t)chars)));
}

static Str compact(Entry *entry, const Json *json)
{
    if (!json || json->text.len > COMPACTED_BYTES_MAX)
        return json ? json->text : STR_NONE;
    JsonWriter out = {0};
    json_value(&out, json);
    return buf_move_to_arena(&out.buf, entry->arena);
}

static void add_user(Entry *entry)
{
    const Caller *caller = entry->work->task->caller;
    const Json *description = caller ? caller_description(caller) : NULL;
    const Json *name = json_get(json_get(description, "user"), "username");
    const Json *key = json_get(json_get(description, "api_key"), "id");
    add_text(entry, "user.name", name ? name->text : STR_NONE);
    add_text(entry, "api_key.id", key ? key->text : STR_NONE);
}

/* False if the work was quick enough. */
static bool entry_begin(Entry *entry, const TimedWork *work, const Setting *names_user)
{
    const Settings *settings = &work->meta->settings;
    *entry = (Entry){.work = work, .level = slow_log_level(settings, work->phase, work->nanos)};
    if (entry->level == SLOW_LEVEL_COUNT)
        return false;
    entry->arena = arena_create(NULL);
    add_text(entry, "index", work->meta->name);
    add_number(entry, "shard", work->shard);
    add_number(entry, "took_millis", work->nanos / NANOS_PER_MILLI);
    add_number(entry, "took_nanos", work->nanos);
    if (setting_bool(names_user, settings))
        add_user(entry);
    return true;
}

static void entry_end(Entry *entry, const char *dataset)
{
    static const char *const levels[] = {"WARN", "INFO", "DEBUG", "TRACE"};
    static const char *const messages[] = {"slow query", "slow fetch", "slow write"};
    log_event(&(LogEvent){levels[entry->level], dataset, str_from(messages[entry->work->phase]),
                          entry->fields.items, entry->fields.len});
    arena_free(entry->arena);
}

void slow_log_search(const TimedWork *work, const SearchRequest *request, int64_t hits)
{
    Entry entry;
    if (!entry_begin(&entry, work, &setting_slow_search_user))
        return;
    add_number(&entry, "hits", hits);
    add_cut(&entry, "source", compact(&entry, request->body), SLOW_SOURCE_MAX);
    if (request->overrides && request->overrides->len)
        add_cut(&entry, "parameters", compact(&entry, request->overrides), SLOW_SOURCE_MAX);
    entry_end(&entry, "trawl.search_slowlog");
}

void slow_log_write(const TimedWork *work, Str id, Str routing, Str source)
{
    Entry entry;
    if (!entry_begin(&entry, work, &setting_slow_index_user))
        return;
    const Settings *settings = &work->meta->settings;
    int64_t chars = 0;
    Error ignored;
    slow_log_source_chars(settings, &chars, &ignored);
    const Json *json = NULL;
    if (chars && source.len <= COMPACTED_BYTES_MAX &&
        setting_bool(&setting_slow_reformat, settings))
        json = json_parse(entry.arena, source, &ignored);
    add_text(&entry, "id", id);
    add_text(&entry, "routing", routing);
    add_cut(&entry, "source", json ? compact(&entry, json) : source, chars);
    entry_end(&entry, "trawl.indexing_slowlog");
}
