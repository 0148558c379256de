#include "cluster/store/journal.h"
#include "base/file.h"
#include "base/memory.h"
#include "codec/wire.h"
#include "shard/file_names.h"
#include <glib.h>

#define FILE_PREFIX "journal-"

enum { SHORT_BYTES = 1 << 20, BALLAST_BYTES = 256 << 10 };

struct Journal {
    char *folder;
    char *ballast_path;
    bool has_ballast;
    GTree *keys; /* Of StoreEntry, each one allocation with its text. */
    int64_t revision;
    Wal *wal; /* NULL if the next change needs a new file. */
    uint64_t first_number, last_number;
    uint64_t long_bytes; /* The length at which a new file is due. */
    bool in_doubt;
};

static int compare_keys(const void *a, const void *b, void *unused UNUSED)
{
    return str_compare_indirect(a, b);
}

static void put_entry(Journal *journal, const StoreEntry *given)
{
    if (!given->value.ptr) {
        g_tree_remove(journal->keys, &given->key);
        return;
    }
    StoreEntry *entry = memory_alloc(sizeof *entry + given->key.len + given->value.len);
    char *text = (char *)(entry + 1);
    *entry = *given;
    entry->key.ptr = memcpy(text, given->key.ptr, given->key.len);
    entry->value.ptr = memcpy(text + given->key.len, given->value.ptr, given->value.len);
    g_tree_replace(journal->keys, entry, entry);
}

const StoreEntry *journal_find(const Journal *journal, Str key)
{
    return g_tree_lookup(journal->keys, &key);
}

StoreEntries journal_entries(const Journal *journal, Arena *arena)
{
    StoreEntries entries = {0};
    for (GTreeNode *at = g_tree_node_first(journal->keys); at; at = g_tree_node_next(at))
        vec_push(arena, &entries, *(StoreEntry *)g_tree_node_value(at));
    return entries;
}

int64_t journal_revision(const Journal *journal)
{
    return journal->revision;
}

bool journal_in_doubt(const Journal *journal)
{
    return journal->in_doubt;
}

static bool is_durable(const Journal *journal, const StoreEntry *entry)
{
    const StoreEntry *subject = entry->value.ptr ? entry : journal_find(journal, entry->key);
    return subject && !subject->leased;
}

static void encode_entries(const Journal *journal, StoreEntries entries, Buf *out)
{
    VEC_FOR_EACH(entry, &entries) {
        if (!is_durable(journal, entry))
            continue;
        wire_put_str(out, entry->key);
        wire_put_varint(out, entry->value.ptr ? (uint64_t)MAX(entry->revision, 1) : 0);
        wire_put_str(out, entry->value);
    }
}

static bool read_record(void *context, Str payload, Error *err)
{
    Journal *journal = context;
    WireReader in = wire_reader(payload);
    uint64_t format = wire_get_varint(&in);
    if (format > METADATA_FORMAT)
        return error_newer_format(err, format, METADATA_FORMAT, "the metadata in [%s]",
                                  journal->folder);
    journal->revision = (int64_t)wire_get_varint(&in);
    while (in.at < in.end) {
        StoreEntry entry = {.key = wire_get_str(&in)};
        entry.revision = (int64_t)wire_get_varint(&in);
        entry.value = wire_get_str(&in);
        if (!entry.revision)
            entry.value = STR_NONE;
        if (!in.failed)
            put_entry(journal, &entry);
    }
    return !in.failed ||
           error_set(err, ERR_CORRUPT, "the metadata in [%s] is damaged", journal->folder);
}

static bool append_record(Journal *journal, int64_t revision, Str entries, Error *err)
{
    Buf record = {0};
    size_t start = wal_record_begin(&record);
    wire_put_varint(&record, METADATA_FORMAT);
    wire_put_varint(&record, (uint64_t)revision);
    buf_append_str(&record, entries);
    wal_record_end(journal->wal, &record, start);
    bool ok = wal_append(journal->wal, buf_str(&record), err) && wal_sync(journal->wal, err);
    buf_free(&record);
    return ok;
}

static void remove_files_before(Journal *journal, uint64_t number)
{
    for (; journal->first_number < number; journal->first_number++) {
        char *path = numbered_file_path(journal->folder, FILE_PREFIX, journal->first_number);
        unused_file_remove(path);
        free(path);
    }
}

/* A file without a record does not count, so after most failures the old one serves on. */
static bool start_file(Journal *journal, int64_t revision, StoreEntries entries, Error *err)
{
    uint64_t number = journal->last_number + 1;
    char *path = numbered_file_path(journal->folder, FILE_PREFIX, number);
    Wal *old = journal->wal;
    Buf encoded = {0};
    encode_entries(journal, entries, &encoded);
    bool ok = (journal->wal = wal_create(path, number, err)) &&
              append_record(journal, revision, buf_str(&encoded), err);
    buf_free(&encoded);
    free(path);
    if (ok) {
        journal->last_number = number;
        journal->long_bytes = 2 * wal_end(journal->wal) + SHORT_BYTES;
        journal->in_doubt = false;
        remove_files_before(journal, number);
        wal_release(old);
        return true;
    }
    bool may_count = journal->wal && wal_is_broken(journal->wal);
    wal_release(journal->wal);
    wal_release(may_count ? old : NULL);
    journal->wal = may_count ? NULL : old;
    return false;
}

static bool restate(Journal *journal, Error *err)
{
    Arena *scratch = arena_create(NULL);
    bool ok = start_file(journal, journal->revision, journal_entries(journal, scratch), err);
    arena_free(scratch);
    return ok;
}

static bool write_change(Journal *journal, const StoreNews *news, Str encoded, Error *err)
{
    Error ignored;
    if (!journal->wal && !restate(journal, err))
        return false;
    if (news->is_whole ? start_file(journal, news->revision, news->entries, err)
                       : append_record(journal, news->revision, encoded, err))
        return true;
    if (journal->wal && !wal_is_broken(journal->wal))
        return false;
    wal_release(journal->wal);
    journal->wal = NULL;
    journal->in_doubt = true;
    restate(journal, &ignored);
    return false;
}

/* Room that is given up when the disk is full, so that an index can still be deleted. */
static void lay_ballast(Journal *journal)
{
    File file;
    Error ignored;
    uint64_t size;
    if (!file_open(&file, journal->ballast_path, FILE_UPDATE, &ignored) &&
        !file_open(&file, journal->ballast_path, FILE_CREATE, &ignored))
        return;
    char *zeros = memory_zeroed(BALLAST_BYTES);
    journal->has_ballast =
        file_size(&file, &size, &ignored) &&
        (size == BALLAST_BYTES || file_write_at(&file, 0, zeros, BALLAST_BYTES, &ignored));
    free(zeros);
    file_close(&file);
}

static bool write_durably(Journal *journal, const StoreNews *news, Str encoded, Error *err)
{
    Error ignored;
    bool ok = write_change(journal, news, encoded, err);
    if (!ok && err->kind == ERR_DISK_FULL && file_remove(journal->ballast_path, &ignored)) {
        journal->has_ballast = false;
        return write_change(journal, news, encoded, err);
    }
    if (ok && !journal->has_ballast)
        lay_ballast(journal);
    return ok;
}

bool journal_record(Journal *journal, const StoreNews *news, Error *err)
{
    Buf encoded = {0};
    if (!news->is_whole)
        encode_entries(journal, news->entries, &encoded);
    bool writes = news->is_whole || encoded.len > 0 || journal->in_doubt;
    bool ok = !writes || write_durably(journal, news, buf_str(&encoded), err);
    buf_free(&encoded);
    if (!ok)
        return false;
    if (news->is_whole)
        g_tree_remove_all(journal->keys);
    VEC_FOR_EACH(entry, &news->entries)
        put_entry(journal, entry);
    journal->revision = news->revision;
    Error ignored; /* A long file is no fault. */
    if (writes && wal_end(journal->wal) > journal->long_bytes)
        restate(journal, &ignored);
    return true;
}

static bool find_files(Journal *journal, Error *err)
{
    Arena *scratch = arena_create(NULL);
    StrList names = {0};
    bool ok = folder_list(journal->folder, scratch, &names, err);
    journal->first_number = UINT64_MAX;
    VEC_FOR_EACH(name, &names) {
        uint64_t number;
        if (!numbered_file_parse(*name, FILE_PREFIX, &number))
            continue;
        journal->first_number = MIN(journal->first_number, number);
        journal->last_number = MAX(journal->last_number, number);
    }
    journal->first_number = MIN(journal->first_number, MAX(journal->last_number, 1));
    arena_free(scratch);
    return ok;
}

/* Once no file has been found to hold a record. */
static bool check_is_new(const Journal *journal, Error *err)
{
    return journal->last_number == 0 ||
           error_set(err, ERR_CORRUPT, "the metadata in [%s] is damaged", journal->folder);
}

static bool read_newest_file(Journal *journal, Error *err)
{
    for (; journal->last_number >= journal->first_number; journal->last_number--) {
        char *path = numbered_file_path(journal->folder, FILE_PREFIX, journal->last_number);
        Wal *wal = wal_recover(path, journal->last_number, read_record, journal, err);
        free(path);
        if (!wal)
            return false;
        if (wal_end(wal) > WAL_FIRST_OFFSET) {
            journal->wal = wal;
            journal->long_bytes = wal_end(wal) + SHORT_BYTES;
            remove_files_before(journal, journal->last_number);
            return true;
        }
        wal_release(wal);
    }
    return check_is_new(journal, err);
}

static Journal *journal_create(const char *folder)
{
    Journal *journal = memory_new(Journal);
    journal->folder = memory_copy_str(str_from(folder));
    journal->ballast_path = memory_format("%s/ballast", folder);
    journal->keys = g_tree_new_full(compare_keys, NULL, free, NULL);
    return journal;
}

static bool inspect_newest_file(Journal *journal, Arena *arena, const char **path,
                                WalCondition *condition, Error *err)
{
    for (; journal->last_number >= journal->first_number; journal->last_number--) {
        char *name = numbered_file_path(journal->folder, FILE_PREFIX, journal->last_number);
        *path = arena_copy_str(arena, str_from(name)).ptr;
        free(name);
        if (!wal_inspect(*path, journal->last_number, read_record, journal, condition, err))
            return false;
        if (condition->bytes > WAL_FIRST_OFFSET)
            return true;
    }
    return check_is_new(journal, err);
}

Journal *journal_inspect(const char *folder, Arena *arena, const char **path,
                         WalCondition *condition, Error *err)
{
    Journal *journal = journal_create(folder);
    if (find_files(journal, err) && inspect_newest_file(journal, arena, path, condition, err))
        return journal;
    journal_close(journal);
    return NULL;
}

Journal *journal_open(const char *folder, Error *err)
{
    Journal *journal = journal_create(folder);
    /* A file whose name was not synced in the last run may be visible without being durable. */
    if (folder_create(folder, err) && folder_sync(folder, err) && find_files(journal, err) &&
        read_newest_file(journal, err))
        return journal;
    journal_close(journal);
    return NULL;
}

void journal_close(Journal *journal)
{
    wal_release(journal->wal);
    g_tree_destroy(journal->keys);
    free(journal->ballast_path);
    free(journal->folder);
    free(journal);
}
