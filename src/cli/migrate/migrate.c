/* `trawl migrate`. */
#include "cli/api.h"
#include "cli/migrate/migration.h"
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

enum {
    DEFAULT_WORKERS = 4,
    MAX_WORKERS = 64,
    DEFAULT_PAGE_SIZE = 2000,
    DEFAULT_SLICE_SIZE = 50000
};

static const Option options[] = {
    {"index", "PATTERN[,PATTERN]",
     "Only these indices and data streams; - excludes (default: all)"},
    {"dry-run", NULL, "Only list what would not be copied"},
    {"skip-unsupported", NULL, "Go on without what is listed"},
    {"finish-anyway", NULL, "Complete an index even if its count differs"},
    {"workers", "N", "Slices that are copied at once (default: 4)"},
    {"slice-size", "N", "Documents in a slice, which a later run does not repeat (default: 50000)"},
    {"page-size", "N", "Documents in one reply of the source (default: 2000)"},
    {"source-user", "NAME[:PASSWORD]",
     "For the source (default: $TRAWL_SOURCE_USER, $TRAWL_SOURCE_PASSWORD)"},
    {"source-api-key", "KEY", "For the source (default: $TRAWL_SOURCE_API_KEY)"},
    {"source-ca-cert", "FILE", "For the source (default: $TRAWL_SOURCE_CA_CERT)"},
    API_OPTIONS,
    {0},
};

static bool read_options(Migration *migration, Error *err)
{
    const Arguments *arguments = migration->arguments;
    if (arguments->operands.len > 1)
        return error_set(err, ERR_VALIDATION, "expected one URL; the target is given by --url");
    VEC_FOR_EACH(option, &arguments->options) {
        if (strcmp(option->name, "index") != 0)
            continue;
        StrList patterns = arena_split(migration->arena, str_from(option->value), ',');
        if (patterns.len == 0)
            return error_set(err, ERR_VALIDATION, "--index needs a name or a pattern");
        /* An exclusion that comes first takes from everything. */
        if (migration->patterns.len == 0 && patterns.items[0].ptr[0] == '-')
            vec_push(migration->arena, &migration->patterns, STR("*"));
        VEC_FOR_EACH(pattern, &patterns)
            vec_push(migration->arena, &migration->patterns, *pattern);
    }
    migration->is_dry = arguments_get(arguments, "dry-run") != NULL;
    migration->finishes_anyway = arguments_get(arguments, "finish-anyway") != NULL;
    return arguments_int(arguments, "workers", 1, MAX_WORKERS, &migration->workers, err) &&
           arguments_int(arguments, "slice-size", 1, INT32_MAX, &migration->slice_size, err) &&
           arguments_int(arguments, "page-size", 1, INT32_MAX, &migration->page_size, err);
}

static int64_t next_number(Str *version)
{
    Str digits = STR_NONE;
    int64_t number;
    return str_split_next(version, '.', &digits) && str_to_int64(digits, &number) ? number : 0;
}

static bool greet(Migration *migration, Error *err)
{
    Arena *arena = migration->arena;
    const Json *source = endpoint_call(migration->source, "GET", STR("/"), STR_NONE, arena, err);
    const Json *target =
        source ? endpoint_call(migration->target, "GET", STR("/"), STR_NONE, arena, err) : NULL;
    if (!target)
        return false;
    Str uuid = text_at(source, "cluster_uuid"), version = text_at(source, "version/number");
    if (uuid.len && str_equals(uuid, text_at(target, "cluster_uuid")))
        return error_set(err, ERR_VALIDATION,
                         "the source and the target are one cluster; see --url");
    bool is_opensearch = str_is(text_at(source, "version/distribution"), "opensearch");
    Str rest = version;
    int64_t major = next_number(&rest), minor = next_number(&rest);
    if (!is_opensearch && major < 7)
        return error_set(err, ERR_IO,
                         "the source must be OpenSearch, or Elasticsearch 7 or later, but its "
                         "version is [%.*s]",
                         STR_ARG(version));
    migration->source_hides_vectors = !is_opensearch && (major > 9 || (major == 9 && minor >= 2));
    /* Any other server would refuse every question, as if nothing were supported. */
    return endpoint_call(migration->target, "POST", STR("/_migration/try/index/index"),
                         STR("{\"definition\":{}}"), arena, err) != NULL;
}

static void summarize(const Migration *migration)
{
    size_t definitions = 0;
    int64_t documents = 0;
    for (ItemKind kind = 0; kind < ITEM_KIND_COUNT; kind++)
        VEC_FOR_EACH(entry, &migration->items[kind])
            definitions += ((const Item *)entry->value)->fate == FATE_COPIED;
    VEC_FOR_EACH(index, &migration->indices)
        documents += (*index)->census.count;
    command_print("To copy: indices %zu, documents %" PRId64 ", data streams %zu, other "
                  "definitions %zu. Not to copy: %zu.",
                  migration->indices.len, documents, migration->streams.len, definitions,
                  migration->obstacles);
}

static bool migrate(const Arguments *arguments, Error *err)
{
    Migration migration = {.arguments = arguments,
                           .arena = arguments->arena,
                           .workers = DEFAULT_WORKERS,
                           .page_size = DEFAULT_PAGE_SIZE,
                           .slice_size = DEFAULT_SLICE_SIZE};
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!read_options(&migration, err) ||
        !(migration.source = endpoint_open(arguments, SIDE_SOURCE, err)) ||
        !(migration.target = endpoint_open(arguments, SIDE_TARGET, err)) ||
        !greet(&migration, err) || !migration_plan(&migration, err))
        return false;
    summarize(&migration);
    if (migration.is_dry)
        return true;
    if (migration.obstacles && !arguments_get(arguments, "skip-unsupported"))
        return error_set(err, ERR_IO,
                         "nothing was changed. To go on without what is listed as NOT COPIED, add "
                         "--skip-unsupported");
    return logbook_create(migration.target, err) && items_store(&migration, err) &&
           indices_create(&migration, err) && documents_copy(&migration, err) &&
           indices_finish(&migration, err);
}

const Command migrate_command = {
    .name = "migrate",
    .operands = "SOURCE_URL",
    .min_operands = 1,
    .max_operands = SIZE_MAX, /* The usual refusal would quote a URL, and its login. */
    .summary = "Copy definitions and documents from a running Elasticsearch or OpenSearch",
    .options = options,
    .run = migrate,
};
