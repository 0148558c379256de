/* A client for Amazon S3 and the stores that speak its protocol. Any threads may share one.
 *
 * It signs with the keys that it is given and looks for no others, and it follows no redirect. A
 * call gives up the CPU slot, tries again after a passing fault, and notices a cancelled task
 * within about a second. Its failures:
 *
 *   ERR_NOT_FOUND          no such bucket or key       ERR_UNAUTHORIZED   the keys are not accepted
 *   ERR_VERSION_CONFLICT   the object has changed      ERR_FORBIDDEN      the keys may not do that
 *   ERR_UNAVAILABLE        every attempt has failed    ERR_IO             the reply makes no sense
 */
#pragma once
#include "base/task.h"
#include "base/vec.h"

typedef struct S3Config {
    Str endpoint; /* Such as https://store.example:9000. Empty for Amazon's. */
    Str region;   /* Empty to ask each bucket. */
    Str access_key, secret_key, session_token;
    Str authorities; /* PEM. Empty for the system's. */
    bool path_style; /* The bucket goes in the path, even if it could be part of the host's name. */
    int connect_timeout_seconds, read_timeout_seconds;
    int max_attempts;
} S3Config;

typedef struct S3Client S3Client;

/* Borrows the texts of `config`. Freeing `arena` closes it. NULL on failure. */
S3Client *s3_client_create(const S3Config *config, Arena *arena, Error *err);
bool s3_list_buckets(S3Client *client, Task *task, Arena *arena, StrList *names, Error *err);

/* One task's access to a bucket. */
typedef struct S3Bucket {
    S3Client *client;
    Task *task;
    Str name, region;
} S3Bucket;

/* Borrows `name`. Success does not say that the bucket exists. */
bool s3_bucket_open(S3Client *client, Str name, Task *task, Arena *arena, S3Bucket *bucket,
                    Error *err);

typedef struct S3Object {
    Str key;
    Str etag; /* With its quotes. */
    Str owner_id, owner_name, storage_class;
    int64_t size, modified_millis;
} S3Object;

typedef VEC(S3Object) S3Objects;

enum { S3_PARALLEL_CALLS = 8 };

/* The objects under a prefix, each once and in no order. One thread uses it at a time. */
typedef struct S3Walk S3Walk;

/* Borrows `bucket` and `prefix`. */
S3Walk *s3_walk_begin(const S3Bucket *bucket, Str prefix, int page_size, Arena *arena);
/* The next few pages, which may be empty, in `arena`. */
bool s3_walk_next(S3Walk *walk, Arena *arena, S3Objects *objects, Error *err);
bool s3_walk_has_ended(const S3Walk *walk);

/* Takes each byte of an object once, in order, without a CPU slot. */
typedef bool (*S3Sink)(void *context, Str data, Error *err);

/* With an `etag`, it gets that version or fails. A broken download resumes where it stopped. */
bool s3_get(const S3Bucket *bucket, Str key, Str etag, S3Sink sink, void *context, Error *err);
/* In one request, so of at most 5 GB. */
bool s3_put(const S3Bucket *bucket, Str key, Str content, Error *err);
/* A key that does not exist is no failure. */
bool s3_delete(const S3Bucket *bucket, Str key, Error *err);

/* Runs `work` for each piece below `count`, up to S3_PARALLEL_CALLS at once. Each thread's `arena`
 * is a child of the one given. No piece starts after a failure. */
typedef bool (*S3Work)(void *context, size_t piece, Arena *arena, Error *err);
bool s3_side_by_side(size_t count, S3Work work, void *context, Arena *arena, Error *err);

typedef struct S3Grant {
    Str account_id; /* Canonical. Empty for a group. */
    Str group_uri;
    Str permission;
} S3Grant;

typedef VEC(S3Grant) S3Grants;

/* A store that lacks one of these features answers as if it were not used. */
bool s3_object_acl(const S3Bucket *bucket, Str key, Arena *arena, S3Grants *grants, Error *err);
/* JSON, or empty. */
bool s3_bucket_policy(const S3Bucket *bucket, Arena *arena, Str *policy, Error *err);

typedef struct S3PublicBlock {
    bool ignores_acls, restricts_policy;
} S3PublicBlock;

bool s3_public_block(const S3Bucket *bucket, Arena *arena, S3PublicBlock *block, Error *err);
