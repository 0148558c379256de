#include "cluster/active_copies.h"
#include <limits.h>

const Setting setting_required_copies = {
    .name = "index.write.wait_for_active_shards", .fallback = "1", .flags = SETTING_DYNAMIC};

bool read_required_copies(Str text, int *copies, Error *err)
{
    int64_t count = 1;
    if (str_is(text, "all"))
        count = ALL_COPIES;
    else if (text.ptr && (!str_to_int64(text, &count) || count > INT_MAX))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot parse ActiveShardCount[%.*s]",
                         STR_ARG(text));
    else if (count < 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "shard count cannot be a negative value");
    *copies = (int)count;
    return true;
}
