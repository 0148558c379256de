#include "rest/connectors/common.h"

enum { DEFAULT_PAGE_SIZE = 100 };

bool rest_record_result(RestCall *call, const char *result, Str id)
{
    json_begin_object(&call->out);
    if (result)
        json_put_text(&call->out, "result", result);
    if (id.ptr)
        json_put_string(&call->out, "id", id);
    json_end_object(&call->out);
    return true;
}

bool rest_filter_passes(StrList wanted, Str value)
{
    VEC_FOR_EACH(item, &wanted)
        if (str_equals(*item, value))
            return true;
    return wanted.len == 0;
}

bool rest_begin_page(RestCall *call, size_t count, RecordPage *page, Error *err)
{
    int64_t from = 0, size = DEFAULT_PAGE_SIZE;
    if (!rest_param_int(call, "from", &from, err) || !rest_param_int(call, "size", &size, err))
        return false;
    if (from < 0 || size < 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[from] and [size] cannot be negative");
    page->start = MIN((size_t)from, count);
    page->end = page->start + MIN((size_t)size, count - page->start);
    json_begin_object(&call->out);
    json_put_int(&call->out, "count", (int64_t)count);
    json_put_array(&call->out, "results");
    return true;
}
