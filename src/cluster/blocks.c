#include "cluster/blocks.h"
#include "cluster/index_meta.h"

#define PREFIX "index.blocks."
#define BLOCK(block)                                                                              \
    {                                                                                             \
        .name = PREFIX block, .type = SETTING_BOOL, .fallback = "false", .flags = SETTING_DYNAMIC \
    }

const Setting setting_block_read_only = BLOCK("read_only");
const Setting setting_block_read = BLOCK("read");
const Setting setting_block_write = BLOCK("write");
const Setting setting_block_metadata = BLOCK("metadata");
const Setting setting_block_allow_delete = BLOCK("read_only_allow_delete");

static const struct {
    const Setting *setting;
    unsigned refuses;
    ErrorKind kind;
    const char *status, *id, *description;
} blocks[] = {
    {&setting_block_read_only, ACCESS_WRITE | ACCESS_WRITE_METADATA | ACCESS_DROP, ERR_BLOCKED,
     "FORBIDDEN", "5", "index read-only (api)"},
    {&setting_block_read, ACCESS_READ, ERR_BLOCKED, "FORBIDDEN", "7", "index read (api)"},
    {&setting_block_write, ACCESS_WRITE, ERR_BLOCKED, "FORBIDDEN", "8", "index write (api)"},
    {&setting_block_metadata, ACCESS_READ_METADATA | ACCESS_WRITE_METADATA | ACCESS_DROP,
     ERR_BLOCKED, "FORBIDDEN", "9", "index metadata (api)"},
    {&setting_block_allow_delete, ACCESS_WRITE, ERR_DISK_FULL, "TOO_MANY_REQUESTS", "12",
     "disk usage exceeded flood-stage watermark, index has read-only-allow-delete block"},
};

unsigned blocks_of(const Settings *settings)
{
    unsigned refused = 0;
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (setting_bool(blocks[i].setting, settings))
            refused |= blocks[i].refuses;
    return refused;
}

bool blocks_check(const IndexMeta *meta, unsigned access, Error *err)
{
    for (size_t i = 0; meta->blocks & access && i < COUNT_OF(blocks); i++)
        if (blocks[i].refuses & access && setting_bool(blocks[i].setting, &meta->settings))
            return error_set(err, blocks[i].kind, "index [%.*s] blocked by: [%s/%s/%s];",
                             STR_ARG(meta->name), blocks[i].status, blocks[i].id,
                             blocks[i].description);
    return true;
}

static void put_block(JsonWriter *out, const char *id, const char *description, unsigned refuses)
{
    static const char *const levels[] = {"read", "write", "metadata_read", "metadata_write"};
    json_put_object(out, id);
    json_put_text(out, "description", description);
    json_put_bool(out, "retryable", false);
    json_put_array(out, "levels");
    for (size_t bit = 0; bit < COUNT_OF(levels); bit++)
        if (refuses >> bit & 1)
            json_string(out, str_from(levels[bit]));
    json_end_array(out);
    json_end_object(out);
}

void blocks_write(const IndexMeta *meta, JsonWriter *out)
{
    json_begin_object(out);
    if (meta->closed)
        put_block(out, "4", "index closed", ACCESS_READ | ACCESS_WRITE);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (setting_bool(blocks[i].setting, &meta->settings))
            put_block(out, blocks[i].id, blocks[i].description, blocks[i].refuses);
    json_end_object(out);
}

const Setting *block_setting(Str name)
{
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        if (str_is(name, blocks[i].setting->name + strlen(PREFIX)))
            return blocks[i].setting;
    return NULL;
}
