#include "search/failures.h"

static bool same_failure(const Error *a, const Error *b)
{
    return a->kind == b->kind && strcmp(a->index, b->index) == 0 &&
           strcmp(a->reason, b->reason) == 0;
}

/* Shards of one index that failed alike are reported once. */
static bool repeats_previous(ShardFailures failures, size_t at)
{
    return at > 0 && same_failure(failures.items[at - 1], failures.items[at]);
}

void search_put_failure_list(JsonWriter *out, const char *key, ShardFailures failures)
{
    json_put_array(out, key);
    for (size_t i = 0; i < failures.len; i++) {
        const Error *failure = failures.items[i];
        if (repeats_previous(failures, i))
            continue;
        json_begin_object(out);
        json_put_int(out, "shard", failure->shard);
        if (*failure->index)
            json_put_text(out, "index", failure->index);
        else
            json_put_null(out, "index");
        json_put_object(out, "reason");
        json_error_members(out, failure);
        json_end_object(out);
        json_end_object(out);
    }
    json_end_array(out);
}

void search_open_shards(JsonWriter *out, uint32_t shards, size_t failed)
{
    json_put_object(out, "_shards");
    json_put_int(out, "total", shards);
    json_put_int(out, "successful", shards - (int64_t)failed);
    json_put_int(out, "skipped", 0);
    json_put_int(out, "failed", (int64_t)failed);
}

void search_put_shards(JsonWriter *out, const SearchPartial *partial)
{
    search_open_shards(out, partial->shards, partial->failures.len);
    if (partial->failures.len)
        search_put_failure_list(out, "failures", partial->failures);
    json_end_object(out);
}

int search_put_failure(JsonWriter *out, const SearchPartial *partial)
{
    const Error *first = partial->failures.items[0];
    int status = error_kind_status(first->kind);
    json_put_object(out, "error");
    json_put_array(out, "root_cause");
    for (size_t i = 0; i < partial->failures.len; i++) {
        const Error *failure = partial->failures.items[i];
        if (error_kind_status(failure->kind) >= 500)
            status = MAX(status, error_kind_status(failure->kind));
        if (repeats_previous(partial->failures, i))
            continue;
        json_begin_object(out);
        json_error_members(out, failure);
        json_end_object(out);
    }
    json_end_array(out);
    json_put_text(out, "type", "search_phase_execution_exception");
    json_put_text(out, "reason",
                  partial->failures.len == partial->shards ? "all shards failed"
                                                           : "Partial shards failure");
    json_put_text(out, "phase", "query");
    json_put_bool(out, "grouped", true);
    search_put_failure_list(out, "failed_shards", partial->failures);
    json_put_object(out, "caused_by");
    json_error_members(out, first);
    json_end_object(out);
    json_end_object(out);
    return status;
}
