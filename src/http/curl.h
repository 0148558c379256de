/* libcurl, for the files of this folder alone. */
#pragma once
#include "base/str.h"
#include <curl/curl.h>

/* Call before any other use of the library. */
void curl_start(void);

/* A handle that is safe among threads, or NULL. */
CURL *curl_create(void);
/* For calls within a cluster: no proxy, one call to a connection, and hanging up never waits. */
void curl_go_direct(CURL *curl);
/* `body` must outlive the transfer. */
void curl_set_body(CURL *curl, Str body);
