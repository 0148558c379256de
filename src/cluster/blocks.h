/* The settings `index.blocks.*`, each of which refuses some kinds of request. */
#pragma once
#include "base/settings.h"
#include "json/writer.h"

typedef struct IndexMeta IndexMeta;

/* What a request does to an index. */
typedef enum Access {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_READ_METADATA = 4,
    ACCESS_WRITE_METADATA = 8,
    ACCESS_DROP = 16, /* Deletes the index. */
} Access;

extern const Setting setting_block_read_only, setting_block_read, setting_block_write,
    setting_block_metadata, setting_block_allow_delete;

/* The Access bits that `settings` refuse. */
unsigned blocks_of(const Settings *settings);
bool blocks_check(const IndexMeta *meta, unsigned access, Error *err);
/* An object that describes the blocks of the index, by their ids. */
void blocks_write(const IndexMeta *meta, JsonWriter *out);
/* The setting of the block called `name`, such as `write`. NULL if there is none. */
const Setting *block_setting(Str name);
