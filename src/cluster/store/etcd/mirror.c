#include "cluster/store/etcd/mirror.h"
#include "cluster/keys.h"

#define MIRROR_KEY STR("etcd")

struct Mirror {
    Arena *arena;
    const char *folder;
    Journal *journal;
    char writer[UUID_LEN + 1];
    Position *position;
    Arena *noted_arena;
    StrMap noted; /* Of StoreEntry, by key. */
    bool noted_is_whole;
};

static bool read_mark(Mirror *mirror, Error *err)
{
    const StoreEntry *entry = journal_find(mirror->journal, MIRROR_KEY);
    random_uuid(mirror->writer);
    if (!entry)
        return true;
    const Json *mark = json_parse(mirror->arena, entry->value, err);
    const Json *writer = json_get(mark, "writer");
    mirror->position = arena_new(mirror->arena, Position);
    if (!writer || writer->text.len != UUID_LEN ||
        !position_read(json_get(mark, "position"), mirror->arena, mirror->position))
        return error_set(err, ERR_CORRUPT, "the metadata in [%s] is damaged", mirror->folder);
    memcpy(mirror->writer, writer->text.ptr, UUID_LEN);
    return true;
}

Mirror *mirror_open(const char *folder, Error *err)
{
    Journal *journal = journal_open(folder, err);
    if (!journal)
        return NULL;
    Arena *arena = arena_create(NULL);
    Mirror *mirror = arena_new(arena, Mirror);
    *mirror = (Mirror){.arena = arena,
                       .folder = arena_copy_str(arena, str_from(folder)).ptr,
                       .journal = journal,
                       .noted_arena = arena_create_child(arena)};
    if (read_mark(mirror, err))
        return mirror;
    mirror_close(mirror);
    return NULL;
}

void mirror_close(Mirror *mirror)
{
    journal_close(mirror->journal);
    arena_free(mirror->arena);
}

const char *mirror_folder(const Mirror *mirror)
{
    return mirror->folder;
}

const char *mirror_writer(const Mirror *mirror)
{
    return mirror->writer;
}

const Position *mirror_position(const Mirror *mirror)
{
    return mirror->position;
}

StoreEntries mirror_entries(const Mirror *mirror, Arena *arena)
{
    StoreEntries all = journal_entries(mirror->journal, arena), entries = {0};
    VEC_FOR_EACH(entry, &all)
        if (!str_equals(entry->key, MIRROR_KEY))
            vec_push(arena, &entries, *entry);
    return entries;
}

Str mirror_cluster_id(const Mirror *mirror)
{
    const StoreEntry *entry = journal_find(mirror->journal, CLUSTER_KEY);
    return entry ? entry->value : STR_NONE;
}

static void forget_noted(Mirror *mirror)
{
    arena_reset(mirror->noted_arena);
    mirror->noted = (StrMap){0};
    mirror->noted_is_whole = false;
}

void mirror_note(Mirror *mirror, const StoreNews *news)
{
    Arena *arena = mirror->noted_arena;
    if (news->is_whole) {
        forget_noted(mirror);
        mirror->noted_is_whole = true;
    }
    VEC_FOR_EACH(entry, &news->entries) {
        bool stays = entry->value.ptr && !entry->leased;
        if (!stays && !journal_find(mirror->journal, entry->key) &&
            !str_map_get(&mirror->noted, entry->key))
            continue;
        StoreEntry copy = {.key = arena_copy_str(arena, entry->key),
                           .value = stays ? arena_copy_str(arena, entry->value) : STR_NONE,
                           .revision = entry->revision};
        str_map_put(arena, &mirror->noted, copy.key, arena_copy(arena, &copy, sizeof copy));
    }
}

bool mirror_is_behind(const Mirror *mirror)
{
    return mirror->noted.len > 0 || mirror->noted_is_whole;
}

static Str write_mark(const Mirror *mirror, const Position *position, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_text(&out, "writer", mirror->writer);
    json_key(&out, "position");
    position_write(position, &out);
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

bool mirror_save(Mirror *mirror, const Position *position, Error *err)
{
    Arena *scratch = arena_create(NULL);
    StoreNews news = {.revision = journal_revision(mirror->journal) + 1,
                      .is_whole = mirror->noted_is_whole};
    VEC_FOR_EACH(slot, &mirror->noted)
        vec_push(scratch, &news.entries, *(StoreEntry *)slot->value);
    vec_push(scratch, &news.entries,
             (StoreEntry){.key = MIRROR_KEY,
                          .value = position ? write_mark(mirror, position, scratch) : STR_NONE,
                          .revision = news.revision});
    bool ok = journal_record(mirror->journal, &news, err);
    if (ok)
        forget_noted(mirror);
    arena_free(scratch);
    return ok;
}

bool journal_check_not_mirror(const Journal *journal, const char *folder, Error *err)
{
    return !journal_find(journal, MIRROR_KEY) ||
           error_set(
               err, ERR_ILLEGAL_ARGUMENT,
               "[%s] is part of a cluster, and may hold only some of its data. Start the node "
               "with --etcd and the cluster's name. If etcd has lost its data, run `trawl "
               "recover` first",
               folder);
}
