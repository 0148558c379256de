/* The metadata as a node stores it: the input is a record of the journal, behind its checksum, and
 * also edits to the value of an index or of a route. */
#include "cluster/index_meta.h"
#include "cluster/shard_route.h"
#include "cluster/store/journal.h"
#include "shared/edits.h"
#include "support/test.h"

static const char MAPPING[] =
    "{\"properties\":{\"n\":{\"type\":\"long\"},\"t\":{\"type\":\"text\"}}}";

static Error err;

static void read_journal(Str payload, Arena *arena)
{
    char *folder = temp_folder_create();
    Wal *wal = wal_create(arena_format(arena, "%s/journal-1", folder).ptr, 1, &err);
    assert_ok(wal, err);
    Buf record = {0};
    size_t start = wal_record_begin(&record);
    buf_append_str(&record, payload);
    wal_record_end(wal, &record, start);
    assert_ok(wal_append(wal, buf_str(&record), &err), err);
    buf_free(&record);
    wal_release(wal);
    Journal *journal = journal_open(folder, &err);
    if (journal) {
        StoreEntries entries = journal_entries(journal, arena);
        VEC_FOR_EACH(entry, &entries)
            assert_non_null(journal_find(journal, entry->key));
        journal_close(journal);
    }
    temp_folder_remove(folder);
}

static void read_index(WireReader edits, Arena *arena)
{
    Settings settings = {0};
    settings_put(arena, &settings, STR("index.number_of_shards"), STR("2"));
    settings_put(arena, &settings, STR("index.sort.field"), STR("n"));
    IndexMeta *sound =
        index_meta_create(STR("a"), &settings, json_parse(arena, str_from(MAPPING), &err), &err);
    assert_ok(sound, err);
    JsonWriter out = {0};
    index_meta_encode(sound, &out);
    edits_apply(&out.buf, &edits);
    IndexMeta *read = index_meta_decode(STR("a"), buf_str(&out.buf), sound, &err);
    if (read)
        index_meta_release(read);
    index_meta_release(sound);
    buf_free(&out.buf);
}

static void read_route(WireReader edits, Arena *arena)
{
    Copy copies[] = {
        {STR("a"), STR("x"), .in_sync = true},
        {STR("b"), STR("y"), .replaces = STR("a"), .failures = 1, .failure = STR("z")}};
    ShardRoute sound = {STR("u"), 3, STR("a"), STR("s"), STR("b"), .copies = {copies, 2, 2}};
    Buf value = {0};
    buf_append_str(&value, route_encode(&sound, arena));
    edits_apply(&value, &edits);
    ShardRoute *read = route_decode(buf_str(&value), 1, &err);
    if (read)
        route_release(read);
    buf_free(&value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Str input = {(const char *)data, size};
    read_journal(input, arena);
    read_index(wire_reader(input), arena);
    read_route(wire_reader(input), arena);
    arena_free(arena);
    return 0;
}
