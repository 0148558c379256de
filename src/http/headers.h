/* What the server needs from a request's headers, and the checks that libmicrohttpd leaves out. */
#pragma once
#include "http/gzip.h"

/* Starts zeroed, and borrows the headers' text. */
typedef struct RequestHeaders {
    Str host, origin, content_length, transfer_encoding, fetch_site, fetch_mode;
    BodyEncoding encoding;
    bool accepts_gzip;
} RequestHeaders;

/* Refuses a header that two readers could take differently. */
bool request_headers_add(RequestHeaders *headers, Str name, Str value, Error *err);
/* Once all are added: refuses a body of unclear length. `length` is 0 for a chunked body. */
bool request_headers_check_length(const RequestHeaders *headers, size_t *length, Error *err);
/* For a server with no login: refuses a request made by a web page. */
bool request_headers_check_caller(const RequestHeaders *headers, Error *err);
