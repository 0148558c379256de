#include "base/breaker.h"
#include "base/units.h"
#include <inttypes.h>
#include <stdio.h>

#define BEFORE_LABEL "] Data too large, data for ["
#define BEFORE_WANTED "] would be ["
#define BEFORE_LIMIT "], which is larger than the limit of ["

typedef struct Advice {
    const char *subject, *text;
} Advice;

/* The last row of each table is for any other subject. */
static const Advice by_breaker[] = {
    {BREAKER_CAP, ". One request may hold at most [indices.breaker.single_request.limit]"},
    {"request", ". Running requests share [indices.breaker.request.limit]; try again later"},
    {"inflight_requests", ". Request bodies share [network.breaker.inflight_requests.limit]"},
    {"parent", ". The node is at its [indices.breaker.total.limit]; try again later"},
    {"indexing", ". Write buffers, merges and recent deletions share half of "
                 "[indices.breaker.total.limit]; try again later"},
    {NULL, ""},
};

static const Advice by_label[] = {
    {"aggregations", ". Lower [size], widen intervals, nest less, or page with [composite]"},
    {"percentiles", ". Ask for them in fewer buckets, or lower [compression]"},
    {"distinct values", ". Count them in fewer buckets, or lower [precision_threshold]"},
    {"<document_values>", ". Send documents with fewer values"},
    {"<async_search>", ". Delete the results of asynchronous searches that were read"},
    {"<analysis>", ". Send shorter texts"},
    {"script", ". Keep fewer values in the script"},
    {"<http_request>", ". Send smaller bodies, or fewer at once"},
    {"bulk items", ". Send fewer items in each bulk"},
    {"<json>", ". A request or a document has too many JSON values; send smaller ones"},
    {"<fetch_chunk>", ". Lower [search.fetch.chunk_size], or filter [_source]"},
    {"highlight", ". Highlight fewer fields, or set [max_analyzed_offset]"},
    {"inner_hits", ". Lower the [size] of [inner_hits]"},
    {"candidate terms", ". Use a narrower pattern"},
    {"by_query", ". Lower [scroll_size] or [slices]"},
    {"merge", ". Raise [max_num_segments]"},
    {"open views", ". Close scrolls and points in time that are no longer needed"},
    {NULL, ""},
};

static const char *advice_on(const Advice *table, const char *subject)
{
    while (table->subject && strcmp(table->subject, subject) != 0)
        table++;
    return table->text;
}

bool breaker_refuse(Error *err, const char *breaker, const char *label, int64_t wanted,
                    int64_t limit)
{
    return error_set(
        err, ERR_BREAKER,
        "[%s" BEFORE_LABEL "%s" BEFORE_WANTED "%" PRId64 "/%s" BEFORE_LIMIT "%" PRId64 "/%s]%s%s",
        breaker, label, wanted, units_format_bytes(wanted).text, limit,
        units_format_bytes(limit).text, advice_on(by_breaker, breaker), advice_on(by_label, label));
}

bool breaker_blame(Error *err, const char *label)
{
    Refusal refusal;
    return breaker_read_refusal(err, &refusal) && strcmp(refusal.label, BREAKER_NO_LABEL) == 0 &&
           breaker_refuse(err, refusal.breaker, label, refusal.wanted, refusal.limit);
}

bool breaker_read_refusal(const Error *err, Refusal *refusal)
{
    char wanted[20], limit[20];
    if (err->kind != ERR_BREAKER || sscanf(err->reason,
                                           "[%31[^]]" BEFORE_LABEL "%63[^]]" BEFORE_WANTED
                                           "%19[0-9]/%*[^]]" BEFORE_LIMIT "%19[0-9]",
                                           refusal->breaker, refusal->label, wanted, limit) != 4)
        return false;
    refusal->is_permanent = strcmp(refusal->breaker, BREAKER_CAP) == 0;
    return str_to_int64(str_from(wanted), &refusal->wanted) &&
           str_to_int64(str_from(limit), &refusal->limit);
}
