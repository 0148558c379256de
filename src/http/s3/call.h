/* One signed request with its retries, for the files of this folder alone. */
#pragma once
#include "http/s3/s3.h"

struct S3Client {
    S3Config config;
    const char *scheme;
    Str authority; /* Of the endpoint. Empty for Amazon's, which depends on the region. */
    bool is_loopback, is_address;
    struct S3Handles *idle;
};

typedef struct S3Call {
    const char *method;
    Str key; /* Empty for the bucket itself. */
    /* Names and values in turn, sorted by name, since libcurl signs a query as it is written. A
     * pair whose value has no `ptr` is left out. */
    const Str *query;
    size_t query_len;
    Str body;
    /* For a download, whose bytes the reply does not keep. */
    S3Sink sink;
    void *context;
    Str etag;
} S3Call;

#define S3_QUERY(...) \
    .query = (Str[]){__VA_ARGS__}, .query_len = sizeof((Str[]){__VA_ARGS__}) / sizeof(Str)

typedef struct S3Reply {
    int status; /* 0 if there was none. */
    Str body, etag, region;
    Str code; /* Of a refusal, such as NoSuchKey. */
} S3Reply;

/* Fails unless the status is 2xx. `reply` is in `arena`, and set after a failure too. */
bool s3_call(const S3Bucket *bucket, const S3Call *call, Arena *arena, S3Reply *reply, Error *err);

/* Connections that calls leave for later ones. */
struct S3Handles *s3_handles_create(Arena *arena);
