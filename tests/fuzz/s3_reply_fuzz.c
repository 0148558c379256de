/* Any bytes, as a page of a listing and as a bucket's policy. */
#include "connector/sources/s3/policy.h"
#include "http/s3/listing.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Str text = {(const char *)data, size};
    Error err;
    S3Page page;
    s3_read_page(text, arena, &page, &err);
    /* Within the root, so that the fuzzer need not find it first. */
    s3_read_page(arena_format(arena, "<ListBucketResult>%.*s</ListBucketResult>", STR_ARG(text)),
                 arena, &page, &err);
    const BucketPolicy *policy =
        bucket_policy_parse(STR("b"), text, (S3PublicBlock){0}, arena, &err);
    S3Object object = {.key = STR("a/b.txt"), .owner_id = STR("owner")};
    if (!bucket_policy_readers(policy, &object, &(S3Grants){0}, arena).len)
        abort();
    arena_free(arena);
    return 0;
}
