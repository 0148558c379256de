/* `trawl sync`: sets up a connector, follows its job, and tells how it went. */
#include "cli/progress.h"
#include "cli/sync/setup.h"
#include "connector/record/draft.h"
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

enum { REASONS_SHOWN = 10, FAILURES_FETCHED = 1000 };

static const Option options[] = {
    API_OPTIONS,
    {"connector", "ID", "The connector to create or update (default: INDEX)"},
    {"pattern", "GLOB", "Of a folder: the files to take (default: **/*.*)"},
    {"tables", "TABLE,...", "Of a database: the tables to take (default: all)"},
    {"schema", "NAME", "Of PostgreSQL: the schema"},
    {"endpoint", "URL", "Of S3: the server (default: $AWS_ENDPOINT_URL)"},
    {"region", "NAME", "Of S3: the region (default: $AWS_REGION)"},
    {"set", "FIELD=VALUE", "Any field of the configuration; may be repeated"},
    {"ask-password", NULL, "Prompt, in place of $PGPASSWORD, $MYSQL_PWD or $AWS_SECRET_ACCESS_KEY"},
    {"pipeline", "NAME", "The ingest pipeline; '' for the index's default"},
    {"change-fields", "F,...", "Only these fields tell a change; '' for everything"},
    {"type", "TYPE", "full (default), incremental, access_control or shallow"},
    {"force", NULL, "Ingest unchanged documents too"},
    {"confirm-deletes", NULL, "Allow deleting more than half of the documents"},
    {"dry-run", NULL, "Count what would change, and change nothing"},
    {0},
};

static volatile sig_atomic_t interrupted;

static void on_signal(UNUSED int number)
{
    interrupted = 1;
}

/* A second signal ends the command at once. */
static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static int64_t count_of(const Json *job, const char *what)
{
    char key[64];
    snprintf(key, sizeof key, "%s_document_count", what);
    return json_int_of(json_get(job, key));
}

static bool has_status(const Json *job, const char *status)
{
    return str_is(json_text_of(json_get(job, "status")), status);
}

static void draw(const SyncSession *session, ProgressBar *progress, const Json *job)
{
    int64_t seen = count_of(job, "added") + count_of(job, "changed") + count_of(job, "skipped") +
                   count_of(job, "failed") + count_of(job, "excluded");
    int64_t expected = session->expected_documents;
    progress_draw(progress, (uint64_t)seen,
                  expected && seen <= expected ? (double)seen / (double)expected : -1);
}

/* The job once it has ended, in `scratch`. NULL on failure. */
static const Json *follow(SyncSession *session, ProgressBar *progress, Arena *scratch, Error *err)
{
    const char *path = session->job_path.ptr;
    Str poll = arena_format(session->arena, "%s?wait_for_completion=true&timeout=200ms", path);
    Str told = STR_NONE;
    for (bool cancelled = false;; arena_reset(scratch)) {
        if (interrupted && !cancelled) {
            cancelled = true;
            progress_erase(progress);
            command_say("Cancelling the job. Interrupt again to stop waiting for it.");
            /* A job that has just ended refuses. */
            if (!session_call(session, scratch, "PUT", arena_format(scratch, "%s/_cancel", path),
                              STR_NONE, err) &&
                session->status != 400)
                return NULL;
        }
        const Json *job = session_call(session, scratch, "GET", poll, STR_NONE, err);
        if (!job || has_status(job, "completed") || has_status(job, "canceled") ||
            has_status(job, "error"))
            return job;
        Str setback = json_text_of(json_get(job, "error"));
        if (setback.len && !str_equals(setback, told)) {
            told = arena_copy_str(session->arena, setback);
            progress_erase(progress);
            command_say("Trying again: %s", told.ptr);
        }
        draw(session, progress, job);
    }
}

static bool tell_failures(SyncSession *session, int64_t count, Error *err)
{
    Str target = arena_format(session->arena, "%s/_failures?size=%d", session->connector_path.ptr,
                              FAILURES_FETCHED);
    const Json *reply = session_call(session, session->arena, "GET", target, STR_NONE, err);
    const Json *results = json_get(reply, "results");
    if (!results)
        return reply != NULL;
    int64_t shown = 0;
    JSON_FOR_EACH(failure, results) {
        if (shown == REASONS_SHOWN ||
            !str_equals(json_text_of(json_get(failure, "job_id")), session->job_id))
            continue;
        command_say("%.*s: %.*s", STR_ARG(json_text_of(json_get(failure, "id"))),
                    STR_ARG(json_text_of(json_get(failure, "reason"))));
        shown++;
    }
    if (shown < count && !session->dry_run)
        command_say("%" PRId64 " more: GET %s/_failures", count - shown,
                    session->connector_path.ptr);
    return true;
}

static void print_summary(const SyncSession *session, const Json *job, double seconds)
{
    static const char *const counts[] = {"added", "changed", "skipped", "deleted", "failed"};
    printf("%s", session->dry_run ? "Dry run: " : "");
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        printf("%s%" PRId64 " %s", i ? ", " : "", count_of(job, counts[i]), counts[i]);
    if (count_of(job, "excluded"))
        printf(", %" PRId64 " excluded", count_of(job, "excluded"));
    printf(" in %.1f s\n", seconds);
    fflush(stdout);
}

static bool tell_outcome(SyncSession *session, const Json *job, double seconds, Error *err)
{
    int64_t failed = count_of(job, "failed");
    if (failed && !tell_failures(session, failed, err))
        return false;
    print_summary(session, job, seconds);
    if (has_status(job, "canceled"))
        return error_set(err, ERR_CANCELLED, "the job was cancelled");
    if (has_status(job, "error"))
        return error_set(err, ERR_IO, "%.*s", STR_ARG(json_text_of(json_get(job, "error"))));
    return !failed || error_set(err, ERR_NONE, "reported");
}

static bool run_job(SyncSession *session, Error *err)
{
    if (!session_start_job(session, err))
        return false;
    ProgressBar progress = progress_begin();
    const Json *job = follow(session, &progress, arena_create_child(session->arena), err);
    progress_erase(&progress);
    if (!job)
        command_say("The job may still be running: GET %s", session->job_path.ptr);
    return job && tell_outcome(session, job, progress_seconds(&progress), err);
}

static bool run(const Arguments *arguments, Error *err)
{
    SyncSession session = {.arguments = arguments,
                           .arena = arguments->arena,
                           .index = arguments->operands.items[0],
                           .connector_id = arguments_get(arguments, "connector"),
                           .dry_run = arguments_get(arguments, "dry-run")};
    /* It may be a SOURCE with a password, which is not repeated. */
    if (!*session.index || strchr(session.index, '/'))
        return error_set(err, ERR_VALIDATION, "the name of an INDEX comes first, then the SOURCE");
    if (!session.connector_id)
        session.connector_id = session.index;
    if (!*session.connector_id)
        return error_set(err, ERR_VALIDATION, "--connector needs an id");
    if (!(session.client = api_client_create(arguments, err)))
        return false;
    catch_signals();
    bool ok = run_job(&session, err);
    Error later;
    if (session.dry_run || !session.job_id.len)
        ok = session_clean_up(&session, ok ? err : &later) && ok;
    http_client_free(session.client);
    return ok;
}

const Command sync_command = {
    .name = "sync",
    .operands = "INDEX [SOURCE]",
    .min_operands = 1,
    .max_operands = 2,
    .summary = "Keep an index equal to a folder, an SQLite file, postgresql://, mysql:// or s3://",
    .options = options,
    .run = run,
};
