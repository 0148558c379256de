/* What the server needs from a request's headers, and the checks that libmicrohttpd leaves out. */
#pragma once
#include "http/gzip.h"

/* Starts zeroed, and borrows the headers' text. */
typedef struct RequestHeaders {
    Str host, authorization, origin, content_length, transfer_encoding, fetch_site, fetch_mode;
    BodyEncoding encoding;
    Str opaque_id; /* The first. */
    size_t cookie_bytes;
    bool accepts_gzip;
} RequestHeaders;

/* Refuses a header that two readers could take differently. */
bool request_headers_add(RequestHeaders *headers, Str name, Str value, Error *err);
/* Once all are added: refuses a body of unclear length. `length` is 0 for a chunked body. */
bool request_headers_check_length(const RequestHeaders *headers, size_t *length, Error *err);
/* Refuses a request made by another site's web page. */
bool request_headers_check_caller(const RequestHeaders *headers, bool has_login, bool has_tls,
                                  Error *err);
