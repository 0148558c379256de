/* One page of a listing at a time, for the files of this folder alone. */
#pragma once
#include "http/s3/s3.h"

typedef struct S3Page {
    S3Objects objects;
    VEC(Str) folders; /* As the store wrote them, so perhaps encoded. */
    Str token;        /* Empty after the last page. */
} S3Page;

bool s3_read_page(Str xml, Arena *arena, S3Page *page, Error *err);

typedef struct S3Listing {
    Str prefix;
    int page_size;
    bool names_folders; /* In place of the objects in them. */
    bool has_ended;
    Str token, start_after; /* One of them says where the next page begins. */
} S3Listing;

/* The page, and the listing's new place, are in `arena`. */
bool s3_list_page(const S3Bucket *bucket, S3Listing *listing, Arena *arena, S3Page *page,
                  Error *err);
