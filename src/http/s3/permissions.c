/* What a store says about who may read. */
#include "http/s3/call.h"
#include "http/s3/xml.h"

/* Leaves the body empty if the store lacks the feature, or answers with the code `unset`. */
static bool get_setting(const S3Bucket *bucket, Str key, const char *name, const char *unset,
                        Arena *arena, Str *body, Error *err)
{
    S3Reply reply;
    bool ok = s3_call(bucket, &(S3Call){"GET", key, S3_QUERY(str_from(name), STR(""))}, arena,
                      &reply, err);
    *body = ok ? reply.body : STR_NONE;
    return ok || reply.status == 501 || reply.status == 405 || str_is(reply.code, unset);
}

typedef struct AclReader {
    Arena *arena;
    S3Grants *grants;
    S3Grant grant;
} AclReader;

static bool read_acl_part(void *context, Str path, Str text, Error *err UNUSED)
{
    AclReader *reader = context;
    if (str_is(path, "AccessControlList/Grant/Grantee/ID")) {
        reader->grant.account_id = arena_copy_str(reader->arena, text);
    } else if (str_is(path, "AccessControlList/Grant/Grantee/URI")) {
        reader->grant.group_uri = arena_copy_str(reader->arena, text);
    } else if (str_is(path, "AccessControlList/Grant/Permission")) {
        reader->grant.permission = arena_copy_str(reader->arena, text);
    } else if (str_is(path, "AccessControlList/Grant")) {
        vec_push(reader->arena, reader->grants, reader->grant);
        reader->grant = (S3Grant){0};
    }
    return true;
}

bool s3_object_acl(const S3Bucket *bucket, Str key, Arena *arena, S3Grants *grants, Error *err)
{
    *grants = (S3Grants){0};
    Str xml;
    return get_setting(bucket, key, "acl", "AccessControlListNotSupported", arena, &xml, err) &&
           (!xml.len || s3_xml_read(xml, "AccessControlPolicy", read_acl_part,
                                    &(AclReader){arena, .grants = grants}, err));
}

bool s3_bucket_policy(const S3Bucket *bucket, Arena *arena, Str *policy, Error *err)
{
    return get_setting(bucket, STR_NONE, "policy", "NoSuchBucketPolicy", arena, policy, err);
}

static bool read_block_part(void *context, Str path, Str text, Error *err UNUSED)
{
    S3PublicBlock *block = context;
    bool is_on = str_equals_ignoring_case(text, STR("true"));
    block->ignores_acls |= is_on && str_is(path, "IgnorePublicAcls");
    block->restricts_policy |= is_on && str_is(path, "RestrictPublicBuckets");
    return true;
}

bool s3_public_block(const S3Bucket *bucket, Arena *arena, S3PublicBlock *block, Error *err)
{
    *block = (S3PublicBlock){0};
    Str xml;
    return get_setting(bucket, STR_NONE, "publicAccessBlock",
                       "NoSuchPublicAccessBlockConfiguration", arena, &xml, err) &&
           (!xml.len ||
            s3_xml_read(xml, "PublicAccessBlockConfiguration", read_block_part, block, err));
}
