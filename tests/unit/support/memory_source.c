#include "support/memory_source.h"
#include "base/hash.h"
#include <inttypes.h>
#include <unistd.h>

MemorySource memory_source;

static const Str reader_names[MEMORY_READERS] = {STR_INIT("u0"), STR_INIT("u1"), STR_INIT("u2")};

typedef struct Listing {
    Task *task;
    int64_t since;
    int position;
} Listing;

static void *open_listing(const SourceSetup *setup, Arena *arena, Error *err UNUSED)
{
    Listing *listing = arena_new(arena, Listing);
    *listing = (Listing){setup->task, -1, 0};
    memory_source.took_cursor = str_to_int64(setup->cursor, &listing->since);
    return listing;
}

static SourceItem item_of(int number, int copy, Arena *arena)
{
    MemoryRow *row = &memory_source.rows[number];
    int64_t facts[] = {row->version, row->readers, row->is_unmappable, row->is_flagged, copy};
    return (SourceItem){.id = arena_format(arena, "d%0*d", memory_source.id_padding, number),
                        .evidence = hash_bytes(facts, sizeof facts, 0),
                        .unsure = row->is_unsure,
                        .modified_millis = row->modified_millis,
                        .own = row};
}

static bool list(void *source, SourceBatch *batch, Error *err)
{
    Listing *listing = source;
    const MemorySource *all = &memory_source;
    batch->items = arena_array(batch->arena, SourceItem, all->batch_items + 1);
    while (batch->len < all->batch_items && listing->position < MEMORY_ROWS) {
        int position = ++listing->position;
        int number = all->is_reversed ? MEMORY_ROWS - position : position - 1;
        if (position == all->fails_at)
            return error_set(err, ERR_UNAVAILABLE, "the source is down");
        while (position == all->stalls_at) {
            if (!task_check(listing->task, err))
                return false;
            usleep(1000);
        }
        if (position == all->repeats_at)
            batch->items[batch->len++] = item_of(0, 1, batch->arena);
        if (position == all->gap_at) {
            batch->gap = STR("corner");
            batch->gap_reason = STR("it is locked");
        } else if (all->rows[number].exists && all->rows[number].changed_at > listing->since) {
            batch->items[batch->len++] = item_of(number, 0, batch->arena);
        }
    }
    batch->last = listing->position == MEMORY_ROWS;
    batch->cursor = arena_format(batch->arena, "%" PRId64, all->clock);
    return true;
}

void memory_write_readers(unsigned readers, JsonWriter *out)
{
    json_begin_array(out);
    for (int i = 0; i < MEMORY_READERS; i++)
        if (readers >> i & 1)
            json_string(out, reader_names[i]);
    json_end_array(out);
}

static bool describe(void *source UNUSED, const SourceItem *item, Arena *scratch UNUSED,
                     JsonWriter *out, Error *err UNUSED)
{
    const MemoryRow *row = item->own;
    json_key(out, "n");
    json_raw(out, row->is_unmappable ? STR("\"many\"") : STR("7"));
    json_put_bool(out, "flagged", row->is_flagged);
    json_put_object(out, "meta");
    json_put_int(out, "version", row->version);
    json_end_object(out);
    json_key(out, "_allow_access_control");
    memory_write_readers(row->readers, out);
    return true;
}

static bool read_body(void *source UNUSED, const SourceItem *item, Arena *scratch UNUSED,
                      JsonWriter *out, Error *err)
{
    const MemoryRow *row = item->own;
    memory_source.reads++;
    if (memory_source.before_read)
        memory_source.before_read();
    json_put_int(out, "body", row->version);
    return !row->is_unreadable || error_set(err, ERR_IO, "it is torn");
}

static bool identities(void *source UNUSED, IdentitySink sink, void *context, Error *err)
{
    for (int i = 0; i < MEMORY_READERS; i++) {
        Str name = reader_names[i];
        if (memory_source.rows[i].exists &&
            !sink(context, name, STR("{}"), (StrList){&name, 1}, err))
            return false;
    }
    return true;
}

static const SourceOption options[] = {
    {"flavour", "Flavour", OPTION_TEXT, .required = false},
    {"pace", "Pace", OPTION_INTEGER, .required = false},
    {"password", "Password", OPTION_TEXT, .sensitive = true},
};

const SourceType memory_source_type = {
    .name = "memory",
    .options = options,
    .option_count = COUNT_OF(options),
    .neutral_options = "pace",
    .readers = 3,
    .open = open_listing,
    .list = list,
    .describe = describe,
    .read = read_body,
    .identities = identities,
};
