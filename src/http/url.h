/* The parts of a URL that both the server and the client handle. */
#pragma once
#include "http/server.h"

/* Fills in the path, segments and parameters from a request line's target. Refuses a bad escape and
 * text that is not UTF-8. Each decoded piece is terminated. */
bool url_parse_target(Arena *arena, Str target, HttpRequest *request, Error *err);
/* The same for one parameter's text, in which `+` is a space. */
bool url_decode_parameter(Arena *arena, Str raw, Str *decoded, Error *err);
/* Refuses a bad escape. A byte that is then not UTF-8 becomes U+FFFD. */
bool url_unescape_text(Arena *arena, Str raw, bool plus_is_space, Str *text, Error *err);
/* Percent-encodes `text`, as one path segment or parameter. */
void url_append_escaped(Buf *url, Str text);
/* `name`, escaped, between two texts that are not. */
Str url_path(Arena *arena, const char *before, Str name, const char *after);
/* Such as https://[::1]:9300. `host` has no brackets. */
Str url_of_server(Arena *arena, bool secure, Str host, int port);
/* The `HOST:PORT` of such a URL. */
Str url_authority(Str url);
/* `localhost` or a loopback address, with no port. Nothing is looked up. */
bool url_host_is_loopback(Str host);
