#include "rest/console/console.h"
#include "http/gzip.h"
#include "rest/console/files.h"
#include <stdlib.h>

enum { FOUND = 302, NOT_FOUND = 404, FILE_MAX_BYTES = 16 << 20 };

#define PAGE "index.html"
#define GUARDS                                                                                 \
    "Content-Security-Policy", policy, "X-Content-Type-Options", "nosniff", "Referrer-Policy", \
        "no-referrer", "Cross-Origin-Opener-Policy", "same-origin", "Vary", "Accept-Encoding"

static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

/* The other files are named by their content. */
static const char *const page_headers[] = {GUARDS, "Cache-Control", "no-cache", NULL};
static const char *const file_headers[] = {GUARDS, "Cache-Control", "max-age=31536000, immutable",
                                           NULL};
/* Relative, for a proxy that serves Trawl under a prefix. */
static const char *const redirect_headers[] = {"Location", (CONSOLE_FOLDER "/"), "Cache-Control",
                                               "no-store", NULL};

bool console_is_built(void)
{
    return console_files[0].name != NULL;
}

bool console_takes(const HttpRequest *request)
{
    /* Other sites may not call the API, but may link to a page. */
    bool is_link = request->refusal && request->refusal->kind == ERR_FORBIDDEN &&
                   str_is(http_request_header(request, "Sec-Fetch-Mode"), "navigate");
    if (!(request->method & (HTTP_GET | HTTP_HEAD)) || (request->refusal && !is_link))
        return false;
    if (request->segments.len)
        return str_is(request->segments.items[0], CONSOLE_FOLDER);
    /* Java's HTTP client also puts text/html first, but does not know XHTML. */
    return console_is_built() && request->params.len == 0 &&
           str_starts_with(http_request_header(request, "Accept"),
                           STR("text/html,application/xhtml+xml"));
}

static const ConsoleFile *find_file(StrList segments)
{
    Str name = segments.len > 1 ? segments.items[1] : STR(PAGE);
    for (const ConsoleFile *file = console_files; segments.len <= 2 && file->name; file++)
        if (str_is(name, file->name))
            return file;
    return NULL;
}

static void send_file(const ConsoleFile *file, bool takes_gzip, HttpResponse *response)
{
    response->status = 200;
    response->content_type = file->type;
    response->headers = strcmp(file->name, PAGE) == 0 ? page_headers : file_headers;
    response->is_gzipped = takes_gzip;
    buf_append_str(&response->body, file->gzipped);
    Error err;
    if (!takes_gzip && !gzip_inflate(&response->body, BODY_GZIP, FILE_MAX_BYTES, &err))
        abort();
}

void console_serve(const HttpRequest *request, HttpResponse *response)
{
    const ConsoleFile *file = find_file(request->segments);
    if (!file) {
        response->status = NOT_FOUND;
        response->content_type = "text/plain; charset=UTF-8";
        buf_format(&response->body, "%s\n",
                   console_is_built() ? "The console has no such file."
                                      : "This Trawl was built without its console. To have it, "
                                        "install Node.js and build again.");
    } else if (request->segments.len == 0 ||
               (request->segments.len == 1 && !str_ends_with(request->path, STR("/")))) {
        response->status = FOUND;
        response->headers = redirect_headers;
    } else {
        send_file(file, http_request_takes_gzip(request), response);
    }
}
