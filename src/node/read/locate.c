#include "node/read/locate.h"
#include "cluster/routing.h"
#include "mapping/series.h"

bool locate_document(const IndexMeta *meta, Str id, Str routing, int *shard, Error *err)
{
    if (routing.len == 0 && mapping_routing_required(meta->mapping)) {
        error_set(err, ERR_ROUTING_MISSING, "routing is required for [%.*s]/[%.*s]",
                  STR_ARG(meta->name), STR_ARG(id));
        error_locate(err, meta->name, -1);
        return false;
    }
    if (routing.len && !series_forbid(meta->mapping, meta->name, "specifying routing", err))
        return false;
    *shard = routing_shard(meta->routing, id, routing);
    return true;
}
