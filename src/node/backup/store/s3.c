/* Blobs as objects under a prefix of a bucket. */
#include "http/s3/s3.h"
#include "base/memory.h"
#include "node/backup/store/store.h"

enum { PAGE_SIZE = 1000, CONNECT_SECONDS = 10, READ_SECONDS = 60, BASE_PATH_MAX = 700 };

static const Setting bucket = {.name = "bucket"}, base_path = {.name = "base_path"},
                     endpoint = {.name = "endpoint"}, region = {.name = "region"},
                     access_key = {.name = "access_key"}, secret_key = {.name = "secret_key"},
                     session_token = {.name = "session_token"},
                     authorities = {.name = "certificate_authorities"};
static const Setting path_style = {
    .name = "path_style_access", .type = SETTING_BOOL, .fallback = "false"};
static const Setting max_retries = {
    .name = "max_retries", .type = SETTING_INT, .fallback = "3", .max = 20};

typedef struct S3Store {
    BlobStore base;
    S3Bucket bucket;
    Str prefix; /* Empty, or ending in a slash. */
} S3Store;

static bool read_prefix(const Settings *settings, Arena *arena, Str *prefix, Error *err)
{
    Str rest = setting_str(&base_path, settings), part;
    if (rest.len > BASE_PATH_MAX || str_find(rest, '\0') != STR_NOT_FOUND)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[base_path] must be text of at most %d bytes",
                         BASE_PATH_MAX);
    while (str_split_next(&rest, '/', &part)) {
        if (str_is(part, ".") || str_is(part, ".."))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[base_path] must not contain [.] or [..]");
        if (part.len)
            *prefix = arena_format(arena, "%.*s%.*s/", STR_ARG(*prefix), STR_ARG(part));
    }
    return true;
}

static BlobStore *s3_store_open(Node *node UNUSED, const Settings *settings, bool readonly UNUSED,
                                Task *task, Error *err)
{
    Arena *arena = task->arena;
    S3Config config = {.endpoint = setting_str(&endpoint, settings),
                       .region = setting_str(&region, settings),
                       .access_key = setting_str(&access_key, settings),
                       .secret_key = setting_str(&secret_key, settings),
                       .session_token = setting_str(&session_token, settings),
                       .authorities = setting_str(&authorities, settings),
                       .path_style = setting_bool(&path_style, settings),
                       .connect_timeout_seconds = CONNECT_SECONDS,
                       .read_timeout_seconds = READ_SECONDS,
                       .max_attempts = 1 + (int)setting_int(&max_retries, settings)};
    S3Store *store = arena_new(arena, S3Store);
    store->base.type = &s3_store_type;
    S3Client *client = read_prefix(settings, arena, &store->prefix, err)
                           ? s3_client_create(&config, arena, err)
                           : NULL;
    return client && s3_bucket_open(client, setting_str(&bucket, settings), task, arena,
                                    &store->bucket, err)
               ? &store->base
               : NULL;
}

static char *key_of(const BlobStore *base, BlobFolder folder, Str name)
{
    return memory_format("%.*s%s/%.*s", STR_ARG(((const S3Store *)base)->prefix),
                         blob_folder_name(folder), STR_ARG(name));
}

/* A 401 or 403 in a reply would be taken to be about the caller's own login. */
static bool conclude(bool ok, char *key, Error *err)
{
    free(key);
    if (!ok && (err->kind == ERR_UNAUTHORIZED || err->kind == ERR_FORBIDDEN))
        err->kind = ERR_REPOSITORY;
    return ok;
}

static bool s3_store_list(BlobStore *base, BlobFolder folder, Arena *arena, Blobs *blobs,
                          Error *err)
{
    char *key = key_of(base, folder, STR_NONE);
    Str prefix = str_from(key);
    Arena *walking = arena_create_child(arena), *page = arena_create_child(walking);
    S3Walk *walk = s3_walk_begin(&((S3Store *)base)->bucket, prefix, PAGE_SIZE, walking);
    bool ok = true;
    while (ok && !s3_walk_has_ended(walk)) {
        S3Objects objects = {0};
        ok = s3_walk_next(walk, page, &objects, err);
        for (size_t i = 0; ok && i < objects.len; i++) {
            const S3Object *object = &objects.items[i];
            if (str_starts_with(object->key, prefix) &&
                str_find_last(object->key, '/') == prefix.len - 1)
                vec_push(
                    arena, blobs,
                    (Blob){arena_copy_str(arena, str_skip(object->key, prefix.len)), object->size});
        }
        arena_reset(page);
    }
    arena_free(walking);
    return conclude(ok, key, err);
}

static bool s3_store_get(BlobStore *base, BlobFolder folder, Str name, BlobSink sink, void *context,
                         Error *err)
{
    char *key = key_of(base, folder, name);
    return conclude(s3_get(&((S3Store *)base)->bucket, str_from(key), STR_NONE, sink, context, err),
                    key, err);
}

static bool s3_store_put(BlobStore *base, BlobFolder folder, Str name, Str content, Error *err)
{
    char *key = key_of(base, folder, name);
    return conclude(s3_put(&((S3Store *)base)->bucket, str_from(key), content, err), key, err);
}

static bool s3_store_remove(BlobStore *base, BlobFolder folder, Str name, Error *err)
{
    char *key = key_of(base, folder, name);
    return conclude(s3_delete(&((S3Store *)base)->bucket, str_from(key), err), key, err);
}

static const Setting *const settings[] = {&bucket,     &base_path,  &endpoint,      &region,
                                          &access_key, &secret_key, &session_token, &authorities,
                                          &path_style, &max_retries};

const BlobStoreType s3_store_type = {
    .name = "s3",
    .settings = {settings, COUNT_OF(settings)},
    .secrets = (const char *const[]){"access_key", "secret_key", "session_token", NULL},
    .open = s3_store_open,
    .list = s3_store_list,
    .get = s3_store_get,
    .put = s3_store_put,
    .remove = s3_store_remove,
};
