/* A request's target, a line for each header, an empty line, and a body to inflate. */
#include "http/headers.h"
#include "http/url.h"
#include <stdlib.h>

enum { INFLATED_MAX = 1 << 16 };

static void read_target(Str target, Arena *arena)
{
    Error err;
    Str text;
    url_parse_target(arena, target, &(HttpRequest){0}, &err);
    if (url_unescape_text(arena, target, true, &text, &err) && !str_is_utf8(text))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Error err;
    RequestHeaders headers = {0};
    Str rest = {(const char *)data, size}, line, name;
    if (str_split_next(&rest, '\n', &line))
        read_target(line, arena);
    while (str_split_next(&rest, '\n', &line) && str_split_next(&line, ':', &name))
        request_headers_add(&headers, name, line, &err);
    request_headers_check_length(&headers, &(size_t){0}, &err);
    request_headers_check_caller(&headers, size & 1, size & 2, &err);
    Buf body = {0};
    buf_append_str(&body, rest);
    if (body.len && headers.encoding != BODY_PLAIN &&
        gzip_inflate(&body, headers.encoding, INFLATED_MAX, &err) && body.len > INFLATED_MAX)
        abort();
    buf_free(&body);
    arena_free(arena);
    return 0;
}
