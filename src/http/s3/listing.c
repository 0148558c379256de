#include "http/s3/listing.h"
#include "codec/date/format.h"
#include "http/s3/call.h"
#include "http/s3/xml.h"
#include "http/url.h"

typedef struct PageReader {
    Arena *arena;
    S3Page *page;
    S3Object object;
    bool is_encoded, says_if_truncated, is_truncated;
} PageReader;

static bool read_object_part(PageReader *reader, Str name, Str text, Error *err)
{
    S3Object *object = &reader->object;
    Str *kept = str_is(name, "Key")                 ? &object->key
                : str_is(name, "ETag")              ? &object->etag
                : str_is(name, "StorageClass")      ? &object->storage_class
                : str_is(name, "Owner/ID")          ? &object->owner_id
                : str_is(name, "Owner/DisplayName") ? &object->owner_name
                                                    : NULL;
    bool ok = true;
    if (kept) {
        *kept = arena_copy_str(reader->arena, text);
    } else if (str_is(name, "Size")) {
        ok = str_to_int64(text, &object->size) && object->size >= 0;
    } else if (str_is(name, "LastModified")) {
        Instant instant = {0};
        ok = date_try_parse(&(DateReading){.format = &date_format_default}, text, &instant);
        object->modified_millis = instant.millis;
    }
    return ok || error_set(err, ERR_IO, "an S3 listing gives [%.*s] as <%.*s>", STR_ARG(text),
                           STR_ARG(name));
}

static bool read_page_part(void *context, Str path, Str text, Error *err)
{
    PageReader *reader = context;
    if (str_starts_with(path, STR("Contents/")))
        return read_object_part(reader, str_skip(path, strlen("Contents/")), text, err);
    if (str_is(path, "Contents")) {
        if (!reader->object.key.len)
            return error_set(err, ERR_IO, "an S3 listing has an object without a key");
        vec_push(reader->arena, &reader->page->objects, reader->object);
        reader->object = (S3Object){0};
    } else if (str_is(path, "IsTruncated")) {
        reader->is_truncated = str_is(text, "true");
        reader->says_if_truncated = reader->is_truncated || str_is(text, "false");
    } else if (str_is(path, "NextContinuationToken")) {
        reader->page->token = arena_copy_str(reader->arena, text);
    } else if (str_is(path, "CommonPrefixes/Prefix")) {
        vec_push(reader->arena, &reader->page->folders, arena_copy_str(reader->arena, text));
    } else if (str_is(path, "EncodingType")) {
        reader->is_encoded = str_is(text, "url");
    }
    return true;
}

bool s3_read_page(Str xml, Arena *arena, S3Page *page, Error *err)
{
    *page = (S3Page){0};
    PageReader reader = {.arena = arena, .page = page};
    if (!s3_xml_read(xml, "ListBucketResult", read_page_part, &reader, err))
        return false;
    /* A part that passed for the whole would have the rest deleted. */
    if (!reader.says_if_truncated || (reader.is_truncated && !page->token.len))
        return error_set(err, ERR_IO,
                         "an S3 listing does not say how it goes on: the store must support "
                         "ListObjectsV2");
    if (!reader.is_truncated)
        page->token = STR_NONE;
    VEC_FOR_EACH(object, &page->objects)
        if (reader.is_encoded && !url_decode_parameter(arena, object->key, &object->key, err))
            return error_wrap(err, ERR_IO, "an S3 listing has a key that cannot be decoded");
    return true;
}

static Str if_any(Str value)
{
    return value.len ? value : STR_NONE;
}

bool s3_list_page(const S3Bucket *bucket, S3Listing *listing, Arena *arena, S3Page *page,
                  Error *err)
{
    /* XML cannot carry every character of a key, so they are asked for in URL encoding. */
    S3Call call = {"GET",
                   S3_QUERY(STR("continuation-token"), listing->token, STR("delimiter"),
                            listing->names_folders ? STR("/") : STR_NONE, STR("encoding-type"),
                            STR("url"), STR("fetch-owner"), STR("true"), STR("list-type"), STR("2"),
                            STR("max-keys"), arena_format(arena, "%d", listing->page_size),
                            STR("prefix"), if_any(listing->prefix), STR("start-after"),
                            listing->start_after)};
    Arena *scratch = arena_create_child(arena);
    S3Reply reply;
    bool ok =
        s3_call(bucket, &call, scratch, &reply, err) && s3_read_page(reply.body, arena, page, err);
    arena_free(scratch);
    if (!ok)
        return false;
    /* Some stores use the last key as their token, and replace in it what XML cannot carry. */
    Str token = page->token;
    size_t count = page->objects.len;
    bool is_mangled = count && str_contains(token, STR("\xEF\xBF\xBD"));
    Str place = is_mangled ? page->objects.items[count - 1].key : token;
    if (place.len && str_equals(place, is_mangled ? listing->start_after : listing->token))
        return error_set(err, ERR_IO, "the listing of [%.*s] does not advance",
                         STR_ARG(bucket->name));
    listing->token = is_mangled ? STR_NONE : place;
    listing->start_after = is_mangled ? place : STR_NONE;
    listing->has_ended = !place.len;
    return true;
}

typedef struct BucketsReader {
    Arena *arena;
    VEC(Str) names;
    Str token;
} BucketsReader;

static bool read_buckets_part(void *context, Str path, Str text, Error *err UNUSED)
{
    BucketsReader *reader = context;
    if (str_is(path, "Buckets/Bucket/Name"))
        vec_push(reader->arena, &reader->names, arena_copy_str(reader->arena, text));
    else if (str_is(path, "ContinuationToken"))
        reader->token = arena_copy_str(reader->arena, text);
    return true;
}

bool s3_list_buckets(S3Client *client, Task *task, Arena *arena, StrList *names, Error *err)
{
    S3Bucket service = {client, task, STR_NONE, client->config.region};
    BucketsReader reader = {.arena = arena};
    do {
        Str sent = if_any(reader.token);
        reader.token = STR_NONE;
        S3Reply reply;
        /* Amazon refuses to list without a page size once an account's quota has been raised. */
        S3Call call = {"GET",
                       S3_QUERY(STR("continuation-token"), sent, STR("max-buckets"), STR("1000"))};
        if (!s3_call(&service, &call, arena, &reply, err) ||
            !s3_xml_read(reply.body, "ListAllMyBucketsResult", read_buckets_part, &reader, err))
            return false;
        if (sent.len && str_equals(sent, reader.token))
            return error_set(err, ERR_IO, "the listing of buckets does not advance");
    } while (reader.token.len);
    *names = (StrList){reader.names.items, reader.names.len};
    return true;
}
