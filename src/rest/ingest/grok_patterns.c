/* `_ingest/processor/grok`. */
#include "ingest/patterns/bank.h"
#include "rest/call.h"
#include <stdlib.h>

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const NamedPattern *)a)->name, ((const NamedPattern *)b)->name);
}

static bool list_patterns(RestCall *call, Error *err)
{
    bool ecs, sorted = false;
    if (!grok_read_ecs_mode(rest_param(call, "ecs_compatibility"), &ecs, err) ||
        !rest_param_bool(call, "s", &sorted, err))
        return false;
    size_t count;
    const NamedPattern *bank = grok_bank(&count);
    NamedPattern *patterns = arena_copy(call->arena, bank, count * sizeof *bank);
    if (sorted)
        qsort(patterns, count, sizeof *patterns, compare_names);
    json_begin_object(&call->out);
    json_put_object(&call->out, "patterns");
    for (size_t i = 0; i < count; i++) {
        const char *text = named_pattern_text(&patterns[i], ecs);
        if (text)
            json_put_text(&call->out, patterns[i].name, text);
    }
    json_end_object(&call->out);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(grok_pattern_routes, {HTTP_GET, "/_ingest/processor/grok", list_patterns, BODY_NONE,
                                 "ecs_compatibility s", NEED_READ_PIPELINES});
