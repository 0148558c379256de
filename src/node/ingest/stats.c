#include "node/ingest/stats.h"
#include "node/admin/pipelines.h"
#include "node/ingest/attachment.h"
#include <pthread.h>
#include <sys/queue.h>

/* Each thread writes tallies of its own, which join their account when it is done. */
typedef struct Sheet {
    LIST_ENTRY(Sheet) link;
    struct Account *account;
    Tally tallies[];
} Sheet;

typedef struct Account {
    LIST_HEAD(, Sheet) open;
    Tally *closed;
    size_t count;
} Account;

/* Over all accounts. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Tally closed_total;
static Account total = {.closed = &closed_total, .count = 1};

static void add_tallies(Tally *sums, const Tally *more, size_t count)
{
    for (size_t i = 0; i < count; i++)
        for (int figure = 0; figure < TALLY_FIGURE_COUNT; figure++)
            tally_add(&sums[i], figure, tally_get(&more[i], figure));
}

static void close_sheet(void *subject)
{
    Sheet *sheet = subject;
    pthread_mutex_lock(&lock);
    add_tallies(sheet->account->closed, sheet->tallies, sheet->account->count);
    LIST_REMOVE(sheet, link);
    pthread_mutex_unlock(&lock);
}

static Tally *open_sheet(Account *account, Arena *arena)
{
    Sheet *sheet = arena_alloc(arena, sizeof *sheet + account->count * sizeof(Tally));
    sheet->account = account;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&account->open, sheet, link);
    pthread_mutex_unlock(&lock);
    arena_defer(arena, close_sheet, sheet);
    return sheet->tallies;
}

static Account *account_of(const Definition *pipeline, size_t count)
{
    Account *account =
        definition_attachment(pipeline, &total, sizeof *account + count * sizeof(Tally), NULL);
    pthread_mutex_lock(&lock);
    if (!account->closed)
        *account = (Account){.closed = (Tally *)(account + 1), .count = count};
    pthread_mutex_unlock(&lock);
    return account;
}

static Tally *open_tallies(const void *state, Str name, size_t count, Arena *arena)
{
    const Definitions *pipelines = ((const ClusterState *)state)->definitions[DEFINITION_PIPELINE];
    return open_sheet(account_of(definitions_find(pipelines, name), count), arena);
}

PipelineStore pipeline_store_counting(const ClusterState *state)
{
    PipelineStore store = pipeline_store_of(state);
    store.open_tallies = open_tallies;
    return store;
}

Tally *ingest_stats_open_total(Arena *arena)
{
    return open_sheet(&total, arena);
}

static const Tally *sum_of(const Account *account, Arena *arena)
{
    Tally *sums = arena_array(arena, Tally, account->count);
    const Sheet *sheet;
    pthread_mutex_lock(&lock);
    add_tallies(sums, account->closed, account->count);
    LIST_FOREACH(sheet, &account->open, link)
    add_tallies(sums, sheet->tallies, account->count);
    pthread_mutex_unlock(&lock);
    return sums;
}

static void put_figures(JsonWriter *out, const Tally *tally)
{
    int64_t ended = tally_get(tally, TALLY_ENDED);
    json_put_int(out, "count", ended);
    json_put_int(out, "time_in_millis", tally_get(tally, TALLY_NANOS) / NANOS_PER_MILLI);
    json_put_int(out, "current", MAX(tally_get(tally, TALLY_STARTED) - ended, 0));
    json_put_int(out, "failed", tally_get(tally, TALLY_FAILED));
}

static void write_processor(JsonWriter *out, const Json *options, const Tally *tally, Arena *arena)
{
    const Json *tag = json_get(options, "tag"),
               *callee = json_key_is(options, "pipeline") ? json_get(options, "name") : NULL;
    json_begin_object(out);
    json_key_str(out, arena_format(arena, "%.*s%s%.*s%s%.*s", STR_ARG(options->key),
                                   callee ? ":" : "", STR_ARG(callee ? callee->text : STR_NONE),
                                   tag ? ":" : "", STR_ARG(tag ? tag->text : STR_NONE)));
    json_begin_object(out);
    json_put_string(out, "type", json_get(options, "if") ? STR("conditional") : options->key);
    json_put_object(out, "stats");
    put_figures(out, tally);
    json_end_object(out);
    json_end_object(out);
    json_end_object(out);
}

static void put_pipeline(JsonWriter *out, const Definition *pipeline, Arena *arena)
{
    const Json *processors = json_get(pipeline->body, "processors");
    size_t count = 1;
    JSON_FOR_EACH(entry, processors)
        count += entry->len;
    const Tally *tally = sum_of(account_of(pipeline, count), arena);
    json_key_str(out, pipeline->name);
    json_begin_object(out);
    put_figures(out, tally);
    json_put_int(out, "ingested_as_first_pipeline_in_bytes", tally_get(tally, TALLY_BYTES_IN));
    json_put_int(out, "produced_as_first_pipeline_in_bytes", tally_get(tally, TALLY_BYTES_OUT));
    json_put_array(out, "processors");
    JSON_FOR_EACH(entry, processors)
        JSON_FOR_EACH(options, entry)
            write_processor(out, options, ++tally, arena);
    json_end_array(out);
    json_end_object(out);
}

void ingest_stats_write(const ClusterState *state, Arena *arena, JsonWriter *out)
{
    json_put_object(out, "ingest");
    json_put_object(out, "total");
    put_figures(out, sum_of(&total, arena));
    json_end_object(out);
    json_put_object(out, "pipelines");
    VEC_FOR_EACH(pipeline, state->definitions[DEFINITION_PIPELINE])
        put_pipeline(out, *pipeline, arena);
    json_end_object(out);
    json_end_object(out);
}
