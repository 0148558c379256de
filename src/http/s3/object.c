/* Reading, writing and deleting objects. */
#include "http/s3/call.h"

static bool check_key(Str key, Error *err)
{
    /* The call would go to the bucket itself. */
    return key.len || error_set(err, ERR_ILLEGAL_ARGUMENT, "an S3 key may not be empty");
}

static bool call_object(const S3Bucket *bucket, const S3Call *call, Error *err)
{
    Arena *scratch = arena_create(&bucket->task->budget);
    bool ok = check_key(call->key, err) && s3_call(bucket, call, scratch, &(S3Reply){0}, err);
    arena_free(scratch);
    return ok;
}

bool s3_get(const S3Bucket *bucket, Str key, Str etag, S3Sink sink, void *context, Error *err)
{
    return call_object(bucket,
                       &(S3Call){"GET", key, .sink = sink, .context = context, .etag = etag}, err);
}

bool s3_put(const S3Bucket *bucket, Str key, Str content, Error *err)
{
    return call_object(bucket, &(S3Call){"PUT", key, .body = content}, err);
}

bool s3_delete(const S3Bucket *bucket, Str key, Error *err)
{
    return call_object(bucket, &(S3Call){"DELETE", .key = key}, err) || err->kind == ERR_NOT_FOUND;
}
