/* Reading, writing and deleting objects. */
#include "base/buf.h"
#include "http/s3/call.h"
#include "http/s3/xml.h"
#include <glib.h>

struct S3Upload {
    const S3Bucket *bucket;
    Arena *arena;
    Str key, id;
    VEC(Str) etags;
    bool has_finished;
};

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

/* The store keeps, and charges for, the parts of an upload that is neither finished nor aborted. */
static void abort_unfinished(void *context)
{
    enum { PATIENCE_NANOS = 2000000000 };
    S3Upload *upload = context;
    if (upload->has_finished)
        return;
    Task task; /* The upload's own may be why it has stopped. */
    task_begin(&task, NULL, INT64_MAX);
    task.deadline_nanos = task.start_nanos + PATIENCE_NANOS;
    S3Bucket bucket = *upload->bucket;
    bucket.task = &task;
    call_object(&bucket, &(S3Call){"DELETE", upload->key, S3_QUERY(STR("uploadId"), upload->id)},
                &(Error){0});
    task_end(&task);
}

S3Upload *s3_upload_begin(const S3Bucket *bucket, Str key, Arena *arena, Error *err)
{
    S3Upload *upload = arena_new(arena, S3Upload);
    *upload = (S3Upload){bucket, arena, .key = key};
    S3Reply reply;
    if (!check_key(key, err) ||
        !s3_call(bucket, &(S3Call){"POST", key, S3_QUERY(STR("uploads"), STR(""))}, arena, &reply,
                 err) ||
        !s3_xml_find(reply.body, "InitiateMultipartUploadResult", "UploadId", arena, &upload->id,
                     err))
        return NULL;
    if (!upload->id.len) {
        error_set(err, ERR_IO, "the upload of [%.*s] was given no id", STR_ARG(key));
        return NULL;
    }
    arena_defer(arena, abort_unfinished, upload);
    return upload;
}

bool s3_upload_part(S3Upload *upload, Str content, Error *err)
{
    if (upload->etags.len == S3_MAX_PARTS)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "an upload has at most %d parts", S3_MAX_PARTS);
    Str number = arena_format(upload->arena, "%zu", upload->etags.len + 1);
    S3Call call = {"PUT", upload->key,
                   S3_QUERY(STR("partNumber"), number, STR("uploadId"), upload->id),
                   .body = content};
    S3Reply reply;
    if (!s3_call(upload->bucket, &call, upload->arena, &reply, err))
        return false;
    if (!reply.etag.len || !str_is_utf8(reply.etag))
        return error_set(err, ERR_IO, "a part of [%.*s] was given no ETag", STR_ARG(upload->key));
    vec_push(upload->arena, &upload->etags, reply.etag);
    return true;
}

bool s3_upload_finish(S3Upload *upload, Error *err)
{
    Buf parts = {0};
    buf_append_str(&parts, STR("<CompleteMultipartUpload>"));
    for (size_t i = 0; i < upload->etags.len; i++) {
        char *etag = g_markup_escape_text(upload->etags.items[i].ptr, -1);
        buf_format(&parts, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1, etag);
        g_free(etag);
    }
    buf_append_str(&parts, STR("</CompleteMultipartUpload>"));
    S3Call call = {"POST", upload->key, S3_QUERY(STR("uploadId"), upload->id),
                   .body = buf_move_to_arena(&parts, upload->arena)};
    S3Reply reply;
    Str etag;
    upload->has_finished =
        s3_call(upload->bucket, &call, upload->arena, &reply, err) &&
        s3_xml_find(reply.body, "CompleteMultipartUploadResult", "ETag", upload->arena, &etag, err);
    return upload->has_finished;
}
