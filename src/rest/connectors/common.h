/* What the handlers of connectors, jobs and secrets share. */
#pragma once
#include "rest/call.h"

/* An object of `result` and `id`, each unless it is NULL. Returns true. */
bool rest_record_result(RestCall *call, const char *result, Str id);
/* An empty list of wanted values lets any pass. */
bool rest_filter_passes(StrList wanted, Str value);

typedef struct RecordPage {
    size_t start, end;
} RecordPage;

/* Applies `from` and `size` to a list of `count`, and opens the reply's array of `results`. */
bool rest_begin_page(RestCall *call, size_t count, RecordPage *page, Error *err);
