/* Who may read an object, by its owner, its ACL and its bucket's policy. Whatever cannot be decided
 * from these is decided against the reader. */
#pragma once
#include "http/s3/s3.h"

typedef struct BucketPolicy BucketPolicy;

/* `json` is empty for a bucket without a policy. NULL on failure. */
const BucketPolicy *bucket_policy_parse(Str bucket, Str json, S3PublicBlock block, Arena *arena,
                                        Error *err);

/* Sorted and distinct. Never empty, since a document without a list is visible to all. A NULL
 * policy is one that could not be read, and might deny anything. */
StrList bucket_policy_readers(const BucketPolicy *policy, const S3Object *object,
                              const S3Grants *acl, Arena *arena);
