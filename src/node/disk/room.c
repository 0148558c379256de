#include "node/disk/room.h"
#include "cluster/allocation/settings.h"

bool disk_check_room(Node *node, int64_t bytes, Arena *scratch, Error *err)
{
    Settings settings = node_settings_now(node, scratch);
    uint64_t total, available;
    if (bytes == 0 || !setting_bool(&setting_disk_threshold, &settings))
        return true;
    if (!folder_space(node->data_path, &total, &available, err))
        return false;
    Watermark high = watermark_of(&setting_high_watermark, &settings);
    return (int64_t)available - bytes >= watermark_free_bytes(high, (int64_t)total) ||
           error_set(err, ERR_DISK_FULL,
                     "the shard would take the disk of node [%.*s] past its high "
                     "watermark",
                     STR_ARG(node->name));
}
