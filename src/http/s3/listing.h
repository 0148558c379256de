/* Reading a page of a listing, apart from asking for it. */
#pragma once
#include "http/s3/s3.h"

/* `token` is empty after the last page. */
bool s3_read_page(Str xml, Arena *arena, S3Objects *page, Str *token, Error *err);
