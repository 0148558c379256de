/* The `s3` source: the objects in buckets of Amazon S3, or of a store that speaks its protocol. */
#include "base/hash.h"
#include "base/log.h"
#include "connector/extract/extract.h"
#include "connector/source.h"
#include "connector/sources/s3/policy.h"
#include "connector/sources/s3/scopes.h"
#include <glib.h>

enum { MAX_PAGE_SIZE = 1000, MAX_TIMEOUT_SECONDS = 3600, MAX_ATTEMPTS = 20 };

static const SourceOption options[] = {
    {"buckets", "AWS Buckets", .type = OPTION_LIST},
    {"aws_access_key_id", "AWS Access Key Id", OPTION_TEXT, .required = true},
    {"aws_secret_access_key", "AWS Secret Key", OPTION_TEXT, .required = true, .sensitive = true},
    {"aws_session_token", "AWS Session Token", OPTION_TEXT, .sensitive = true},
    {"endpoint", "Endpoint", .type = OPTION_TEXT},
    {"region", "Region", .type = OPTION_TEXT},
    {"path_style_access", "Name the bucket in the endpoint's path", OPTION_BOOL,
     .fallback = "true"},
    {"ssl_ca", "SSL certificate", .type = OPTION_TEXT},
    {"read_timeout", "Read timeout", OPTION_INTEGER, .fallback = "90"},
    {"connect_timeout", "Connection timeout", OPTION_INTEGER, .fallback = "90"},
    {"max_attempts", "Maximum retry attempts", OPTION_INTEGER, .fallback = "5"},
    {"page_size", "Maximum size of page", OPTION_INTEGER, .fallback = "1000"},
    {"use_document_level_security", "Read each object's ACL", OPTION_BOOL, .fallback = "false"},
    {"use_text_extraction_service", "Use text extraction service", OPTION_BOOL,
     .fallback = "false"},
};

typedef struct Bucket {
    S3Bucket remote;
    const BucketPolicy *policy; /* NULL if the keys may not read it. */
} Bucket;

typedef struct S3Source {
    Arena *arena; /* Only `list` uses it once the source is open. */
    Task *task;
    bool reduces_whitespace;
    S3Client *client;
    uint64_t seed;
    int page_size;
    bool reads_acls;
    Scopes scopes;

    size_t at;            /* The scope that is being listed. */
    const Bucket *bucket; /* Its bucket, or NULL before its first page. */
    S3Walk *walk;
} S3Source;

typedef struct Entry {
    const Bucket *bucket;
    S3Object object;
    S3Grants acl;
    bool has_gone;
    StrList readers;
} Entry;

static bool read_count(const Json *values, const char *name, int max, int *count, Error *err)
{
    const Json *value = json_get(values, name);
    return value ? json_read_int(value, 1, max, count, err)
                 : error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] has no value", name);
}

static S3Client *create_client(const Json *values, Arena *arena, Error *err)
{
    S3Config config = {.endpoint = json_get_text(values, "endpoint"),
                       .region = json_get_text(values, "region"),
                       .access_key = json_get_text(values, "aws_access_key_id"),
                       .secret_key = json_get_text(values, "aws_secret_access_key"),
                       .session_token = json_get_text(values, "aws_session_token"),
                       .authorities = json_get_text(values, "ssl_ca")};
    config.path_style = config.endpoint.len && json_get_flag(values, "path_style_access");
    bool ok = read_count(values, "read_timeout", MAX_TIMEOUT_SECONDS, &config.read_timeout_seconds,
                         err) &&
              read_count(values, "connect_timeout", MAX_TIMEOUT_SECONDS,
                         &config.connect_timeout_seconds, err) &&
              read_count(values, "max_attempts", MAX_ATTEMPTS, &config.max_attempts, err);
    return ok ? s3_client_create(&config, arena, err) : NULL;
}

static bool choose_buckets(S3Source *source, const Json *values, Error *err)
{
    const Json *given = json_get(values, "buckets");
    StrList names = {0};
    if (given && given->type == JSON_ARRAY && !json_read_strings(given, source->arena, &names, err))
        return false;
    if (!names.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[s3] needs [buckets], which may be [*], or advanced sync rules");
    if (names.len == 1 && str_is(names.items[0], "*") &&
        !s3_list_buckets(source->client, source->task, source->arena, &names, err))
        return false;
    VEC_FOR_EACH(name, &names)
        vec_push(source->arena, &source->scopes, (Scope){.bucket = *name});
    return true;
}

static void *s3_open(const SourceSetup *setup, Arena *arena, Error *err)
{
    const Json *values = setup->values;
    if (json_get_flag(values, "use_text_extraction_service")) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "[use_text_extraction_service] is not supported: Trawl extracts text itself");
        return NULL;
    }
    S3Source *source = arena_new(arena, S3Source);
    *source = (S3Source){.arena = arena,
                         .task = setup->task,
                         .reduces_whitespace = setup->reduces_whitespace,
                         .seed = setup->seed,
                         .reads_acls = json_get_flag(values, "use_document_level_security")};
    bool ok = read_count(values, "page_size", MAX_PAGE_SIZE, &source->page_size, err) &&
              (source->client = create_client(values, arena, err)) &&
              (!setup->advanced_rules ||
               scopes_read(setup->advanced_rules, arena, &source->scopes, err)) &&
              (source->scopes.len || choose_buckets(source, values, err));
    return ok ? source : NULL;
}

static bool read_policy(Bucket *bucket, Arena *arena, Error *err)
{
    const S3Bucket *remote = &bucket->remote;
    Str json;
    S3PublicBlock block;
    bool is_readable = s3_bucket_policy(remote, arena, &json, err);
    if (!is_readable && err->kind != ERR_FORBIDDEN)
        return false;
    if (is_readable && !s3_public_block(remote, arena, &block, err)) {
        if (err->kind != ERR_FORBIDDEN)
            return false;
        block = (S3PublicBlock){true, true};
    }
    if (is_readable)
        bucket->policy = bucket_policy_parse(remote->name, json, block, arena, err);
    if (!bucket->policy)
        log_warn("the objects of the bucket [%.*s] get [" ACCESS_NOBODY "] as their readers, since "
                 "its policy cannot be read: %s",
                 STR_ARG(remote->name), err->reason);
    return true;
}

static bool enter_scope(S3Source *source, Error *err)
{
    const Scope *scope = &source->scopes.items[source->at];
    Bucket *bucket = arena_new(source->arena, Bucket);
    source->bucket = bucket;
    source->walk = s3_walk_begin(&bucket->remote, scope->prefix, source->page_size, source->arena);
    return s3_bucket_open(source->client, scope->bucket, source->task, source->arena,
                          &bucket->remote, err) &&
           read_policy(bucket, source->arena, err);
}

static bool read_acl(void *entries, size_t at, Arena *arena, Error *err)
{
    Entry *entry = (Entry *)entries + at;
    /* An ACL only adds readers, so one that may not be read adds none. */
    if (s3_object_acl(&entry->bucket->remote, entry->object.key, arena, &entry->acl, err) ||
        err->kind == ERR_FORBIDDEN)
        return true;
    return entry->has_gone = err->kind == ERR_NOT_FOUND;
}

static Str id_of(const Entry *entry, GChecksum *md5, Arena *arena)
{
    Str bucket = entry->bucket->remote.name, key = entry->object.key;
    g_checksum_reset(md5);
    g_checksum_update(md5, (const guchar *)bucket.ptr, (gssize)bucket.len);
    g_checksum_update(md5, (const guchar *)"/", 1);
    g_checksum_update(md5, (const guchar *)key.ptr, (gssize)key.len);
    return arena_copy_str(arena, str_from(g_checksum_get_string(md5)));
}

static uint64_t evidence_of(const Entry *entry, uint64_t seed)
{
    const S3Object *object = &entry->object;
    int64_t numbers[] = {object->size, object->modified_millis};
    uint64_t hash = hash_bytes(numbers, sizeof numbers, seed);
    Str texts[] = {object->etag, object->owner_id, object->owner_name, object->storage_class};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = hash_bytes(texts[i].ptr, texts[i].len, hash);
    VEC_FOR_EACH(reader, &entry->readers)
        hash = hash_bytes(reader->ptr, reader->len, hash);
    return hash;
}

static void fill_batch(const S3Source *source, Entry *entries, size_t count, SourceBatch *batch)
{
    GChecksum *md5 = g_checksum_new(G_CHECKSUM_MD5);
    batch->items = arena_array(batch->arena, SourceItem, count);
    for (Entry *entry = entries; entry < entries + count; entry++) {
        if (entry->has_gone)
            continue;
        entry->readers =
            bucket_policy_readers(entry->bucket->policy, &entry->object, &entry->acl, batch->arena);
        batch->items[batch->len++] = (SourceItem){.id = id_of(entry, md5, batch->arena),
                                                  .evidence = evidence_of(entry, source->seed),
                                                  .unsure = !entry->object.etag.len,
                                                  .modified_millis = entry->object.modified_millis,
                                                  .own = entry};
    }
    g_checksum_free(md5);
}

static bool is_folder_marker(const S3Object *object)
{
    return object->size == 0 && str_ends_with(object->key, STR("/"));
}

static bool list_page(S3Source *source, SourceBatch *batch, Error *err)
{
    S3Objects page;
    if ((!source->bucket && !enter_scope(source, err)) ||
        !s3_walk_next(source->walk, batch->arena, &page, err))
        return false;
    Entry *entries = arena_array(batch->arena, Entry, page.len);
    size_t count = 0;
    VEC_FOR_EACH(object, &page)
        if (!is_folder_marker(object) && scopes_assign(&source->scopes, source->at, object->key))
            entries[count++] = (Entry){source->bucket, .object = *object};
    if (source->reads_acls && source->bucket->policy &&
        !s3_side_by_side(count, read_acl, entries, batch->arena, err))
        return false;
    fill_batch(source, entries, count, batch);
    return true;
}

static bool s3_list(void *context, SourceBatch *batch, Error *err)
{
    S3Source *source = context;
    batch->len = 0;
    if (source->at < source->scopes.len) {
        bool ok = list_page(source, batch, err);
        if (!ok) {
            /* One bucket that is missing or closed does not hold up the others. */
            if (source->scopes.len == 1 ||
                (err->kind != ERR_NOT_FOUND && err->kind != ERR_FORBIDDEN))
                return false;
            batch->gap = source->scopes.items[source->at].bucket;
            batch->gap_reason = arena_copy_str(batch->arena, str_from(err->reason));
        }
        if (!ok || s3_walk_has_ended(source->walk)) {
            source->at++;
            source->bucket = NULL;
        }
    }
    batch->last = source->at == source->scopes.len;
    return true;
}

static bool s3_describe(void *source UNUSED, const SourceItem *item, Arena *scratch UNUSED,
                        JsonWriter *out, Error *err UNUSED)
{
    const Entry *entry = item->own;
    const S3Object *object = &entry->object;
    json_put_string(out, "filename", object->key);
    json_put_int(out, "size_in_bytes", object->size);
    json_put_string(out, "bucket", entry->bucket->remote.name);
    json_put_string(out, "owner", object->owner_name);
    json_put_string(out, "storage_class", object->storage_class);
    json_put_string(out, "etag", object->etag);
    json_put_array(out, "_allow_access_control");
    VEC_FOR_EACH(reader, &entry->readers)
        json_string(out, *reader);
    json_end_array(out);
    return true;
}

typedef struct Download {
    char *bytes;
    size_t len, expected;
} Download;

static bool take_bytes(void *context, Str data, Error *err)
{
    Download *download = context;
    if (data.len > download->expected - download->len)
        return error_set(err, ERR_VERSION_CONFLICT, "it has grown");
    memcpy(download->bytes + download->len, data.ptr, data.len);
    download->len += data.len;
    return true;
}

static bool download(const Entry *entry, Arena *scratch, Str *content, Error *err)
{
    const S3Object *object = &entry->object;
    if (!extract_check_size((uint64_t)object->size, err))
        return false;
    Download got = {.expected = (size_t)object->size};
    got.bytes = arena_try_alloc_raw(scratch, got.expected + 1, "an object's content", err);
    if (!got.bytes)
        return false;
    bool ok = !got.expected ||
              s3_get(&entry->bucket->remote, object->key, object->etag, take_bytes, &got, err);
    *content = (Str){got.bytes, got.len};
    if (ok ? got.len != got.expected : err->kind == ERR_VERSION_CONFLICT)
        return error_set(err, ERR_IO, "the object has changed since it was listed");
    return ok;
}

static bool is_downloaded(const S3Object *object)
{
    Str storage = object->storage_class;
    return !str_is(storage, "GLACIER") && !str_is(storage, "DEEP_ARCHIVE") &&
           extract_wants(object->key);
}

static size_t s3_download_bytes(const SourceItem *item)
{
    const S3Object *object = &((const Entry *)item->own)->object;
    size_t size = (size_t)object->size;
    return size <= EXTRACT_MAX_BYTES && is_downloaded(object) ? size : 0;
}

static bool s3_read(void *context, const SourceItem *item, Arena *scratch, JsonWriter *out,
                    Error *err)
{
    const S3Source *source = context;
    const Entry *entry = item->own;
    Str key = entry->object.key, content;
    if (!is_downloaded(&entry->object))
        return true;
    if (download(entry, scratch, &content, err) &&
        extract_members(key, content, source->reduces_whitespace, source->task, scratch, out, err))
        return true;
    /* An id is a hash, so the reason must say which object it is about. */
    Error cause = *err;
    return error_set(err, cause.kind, "[%.*s/%.*s]: %s", STR_ARG(entry->bucket->remote.name),
                     STR_ARG(key), cause.reason);
}

const SourceType s3_source_type = {
    .name = "s3",
    .options = options,
    .option_count = COUNT_OF(options),
    .text_fields = "body title filename bucket owner",
    /* Whatever these change in a document is part of its evidence. */
    .neutral_options = "buckets aws_access_key_id endpoint region path_style_access ssl_ca "
                       "read_timeout connect_timeout max_attempts page_size "
                       "use_document_level_security",
    .readers = S3_PARALLEL_CALLS,
    .open = s3_open,
    .list = s3_list,
    .describe = s3_describe,
    .read = s3_read,
    .download_bytes = s3_download_bytes,
};
