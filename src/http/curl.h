/* libcurl, for the files of this folder alone. */
#pragma once
#include <curl/curl.h>

/* Call before any other use of the library. */
void curl_start(void);
