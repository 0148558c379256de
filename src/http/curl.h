/* libcurl, for the files of this folder alone. */
#pragma once
#include "base/str.h"
#include <curl/curl.h>

/* Call before any other use of the library. */
void curl_start(void);

/* Safe among threads, with one call to a connection; giving up never waits. NULL on failure. */
CURL *curl_create(void);
/* Ignores the proxies that the environment names. */
void curl_go_direct(CURL *curl);
/* `body` must outlive the transfer. */
void curl_set_body(CURL *curl, Str body);
