/* libcurl finds the same server in a remote's URL as the allow-list was asked about. */
#include "node/by_query/remote/origin.h"
#include <curl/curl.h>
#include <stdlib.h>

static bool part_is(CURLU *url, CURLUPart which, const char *expected)
{
    char *text = NULL;
    curl_url_get(url, which, &text, 0);
    bool same = str_is(str_from(text), expected);
    curl_free(text);
    return same;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Str text = arena_format(arena, "http%.*s", (int)size, size ? (const char *)data : "");
    RemoteOrigin origin;
    Error err;
    CURLU *url = curl_url();
    if (remote_origin_parse_url(text, arena, &origin, &err) &&
        curl_url_set(url, CURLUPART_URL, origin.url.ptr, 0) == CURLUE_OK) {
        /* It respells addresses, so only a name can be compared. */
        bool is_name = origin.host.ptr[0] >= 'a';
        if ((is_name && !part_is(url, CURLUPART_HOST, origin.host.ptr)) ||
            !part_is(url, CURLUPART_PORT, arena_format(arena, "%d", origin.port).ptr) ||
            !part_is(url, CURLUPART_USER, "") || !part_is(url, CURLUPART_QUERY, ""))
            abort();
    }
    curl_url_cleanup(url);
    const Json *json = json_parse(arena, (Str){(const char *)data, size}, &err);
    if (json)
        remote_origin_parse(json, arena, &origin, &err);
    arena_free(arena);
    return 0;
}
