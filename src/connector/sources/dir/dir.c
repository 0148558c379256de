/* The `dir` source: the files under a folder of this node. */
#include "base/hash.h"
#include "codec/date/format.h"
#include "connector/extract/extract.h"
#include "connector/local_paths.h"
#include "connector/sources/dir/grants.h"
#include "connector/sources/dir/listing.h"
#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

static const SourceOption options[] = {
    {"directory", "Directory path", OPTION_TEXT, .required = true},
    {"pattern", "File glob-like pattern", OPTION_TEXT, .fallback = "\"**/*.*\""},
};

/* Without `.`, `..` or spare slashes, so that each spelling gives the same ids. */
static const char *read_directory(const Json *values, Arena *arena, Error *err)
{
    Str given = json_get(values, "directory")->text;
    if (!str_starts_with(given, STR("/")) || str_find(given, '\0') != STR_NOT_FOUND) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "[directory] must be an absolute path, not [%.*s]",
                  STR_ARG(given));
        return NULL;
    }
    char *path = g_canonicalize_filename(arena_copy_str(arena, given).ptr, "/");
    arena_defer(arena, g_free, path);
    return path;
}

static void *dir_open(const SourceSetup *setup, Arena *arena, Error *err)
{
    if (setup->advanced_rules) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "[dir] takes no advanced sync rules; use [pattern] or basic rules");
        return NULL;
    }
    const char *path = read_directory(setup->values, arena, err);
    const Json *glob = json_get(setup->values, "pattern");
    const PathPattern *pattern =
        path ? path_pattern_compile(arena, glob ? glob->text : STR_NONE, err) : NULL;
    if (!pattern)
        return NULL;
    Directory *directory = arena_new(arena, Directory);
    directory->allowed = connector_allowed_paths(setup->node_settings, arena);
    directory->seed = setup->seed;
    directory->task = setup->task;
    directory->reduces_whitespace = setup->reduces_whitespace;
    directory->walk = walk_open(directory->allowed, path, pattern, arena, err);
    return directory->walk && accounts_load(&directory->accounts, setup->task, arena, err)
               ? directory
               : NULL;
}

/* The listing reads no file's ACL, so its evidence would miss a change to the groups that one
 * names. Grants that come of an ACL therefore rest on no account's groups. */
static Str grants_with_acl(const ListedFile *file, Str acl, Arena *arena)
{
    Gates gates = {0};
    gates_assign(&gates, file->audience->rules, file->way_len);
    gates_add(&gates, &file->status, acl);
    Str grants = grants_for_gates(&gates, &(Accounts){0}, arena);
    free(gates.items);
    return grants;
}

static void put_status(JsonWriter *out, const struct stat *status)
{
    Buf date = {0};
    date_print(&date_format_default, NULL, (Instant){timestamp_millis(status->st_mtim), 0}, &date);
    json_put_string(out, "last_modified_time", buf_str(&date));
    buf_free(&date);
    json_put_int(out, "inode_protection_mode", status->st_mode);
    json_put_int(out, "inode_number", (int64_t)status->st_ino);
    json_put_int(out, "device_inode_reside", (int64_t)status->st_dev);
    json_put_int(out, "number_of_links", (int64_t)status->st_nlink);
    json_put_int(out, "uid", status->st_uid);
    json_put_int(out, "gid", status->st_gid);
    json_put_double(out, "ctime",
                    (double)status->st_ctim.tv_sec + (double)status->st_ctim.tv_nsec / 1e9);
    json_put_int(out, "size", status->st_size);
}

static bool dir_describe(UNUSED void *source, const SourceItem *item, Arena *scratch,
                         JsonWriter *out, Error *err)
{
    ListedFile *file = item->own;
    Buf acl = {0};
    bool ok = item->problem || acl_read(-1, file->path.ptr, &acl, err);
    if (ok) {
        file->acl_hash = hash_bytes(acl.data, acl.len, 0);
        json_put_string(out, "path", file->path);
        put_status(out, &file->status);
        json_key(out, "_allow_access_control");
        json_raw(out,
                 acl.len ? grants_with_acl(file, buf_str(&acl), scratch) : file->audience->grants);
    }
    buf_free(&acl);
    return ok;
}

/* As much as the file held when it was listed: a later change makes the next sync read it again. */
static bool read_content(int fd, const ListedFile *file, Arena *scratch, Str *content, Error *err)
{
    size_t size = (size_t)file->status.st_size;
    char *bytes = arena_try_alloc_raw(scratch, size + 1, "a file's content", err);
    if (!bytes)
        return false;
    *content = (Str){bytes, 0};
    while (content->len < size) {
        ssize_t len = read(fd, bytes + content->len, size - content->len);
        if (len == 0)
            break;
        if (len > 0)
            content->len += (size_t)len;
        else if (errno != EINTR)
            return error_from_errno(err, "cannot read the file");
    }
    return true;
}

/* Content must not be indexed with permissions that are older than it, or another file's. */
static bool check_permissions_hold(int fd, const ListedFile *file, Error *err)
{
    const struct stat *listed = &file->status;
    struct stat now;
    if (fstat(fd, &now) != 0)
        return error_from_errno(err, "cannot look at the file");
    Buf acl = {0};
    bool ok = acl_read(fd, file->path.ptr, &acl, err);
    bool same = now.st_dev == listed->st_dev && now.st_ino == listed->st_ino &&
                now.st_mode == listed->st_mode && now.st_uid == listed->st_uid &&
                now.st_gid == listed->st_gid && hash_bytes(acl.data, acl.len, 0) == file->acl_hash;
    buf_free(&acl);
    return ok && (same || error_set(err, ERR_IO,
                                    "the file was replaced, or its permissions "
                                    "changed, during the sync"));
}

/* An id is a hash, so the reason must say which file it is about. */
static bool name_file(const ListedFile *file, Error *err)
{
    Error cause = *err;
    return error_set(err, cause.kind, "[%s]: %s", file->path.ptr, cause.reason);
}

static size_t dir_download_bytes(const SourceItem *item)
{
    const ListedFile *file = item->own;
    size_t size = (size_t)file->status.st_size;
    return size <= EXTRACT_MAX_BYTES && extract_wants(file->path) ? size : 0;
}

static bool dir_read(void *source, const SourceItem *item, Arena *scratch, JsonWriter *out,
                     Error *err)
{
    const Directory *directory = source;
    const ListedFile *file = item->own;
    if (!extract_wants(file->path))
        return true;
    if (!extract_check_size((uint64_t)file->status.st_size, err))
        return name_file(file, err);
    int fd = allowed_path_open(directory->allowed, file->path.ptr, S_IFREG, scratch, NULL, err);
    if (fd < 0)
        return false;
    Str content = STR_NONE;
    bool ok =
        read_content(fd, file, scratch, &content, err) && check_permissions_hold(fd, file, err);
    close(fd);
    return (ok && extract_members(file->path, content, directory->reduces_whitespace,
                                  directory->task, scratch, out, err)) ||
           name_file(file, err);
}

static bool dir_identities(void *source, IdentitySink sink, void *context, Error *err)
{
    const Directory *directory = source;
    Arena *scratch = arena_create(&directory->task->budget);
    bool ok = true;
    for (size_t i = 0; ok && i < directory->accounts.len; i++) {
        const Account *account = &directory->accounts.items[i];
        JsonWriter identity = {0};
        json_begin_object(&identity);
        json_put_string(&identity, "username", account->name);
        json_put_int(&identity, "uid", account->uid);
        json_end_object(&identity);
        ok = sink(context, account->name, buf_move_to_arena(&identity.buf, scratch),
                  grants_of_account(account, scratch), err);
        arena_reset(scratch);
    }
    arena_free(scratch);
    return ok;
}

const SourceType dir_source_type = {
    .name = "dir",
    .options = options,
    .option_count = COUNT_OF(options),
    .neutral_options = "directory pattern",
    .text_fields = "body title",
    .open = dir_open,
    .list = directory_list,
    .describe = dir_describe,
    .read = dir_read,
    .download_bytes = dir_download_bytes,
    .identities = dir_identities,
};
