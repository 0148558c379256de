/* The web console's pages. They are the same on every server and hold no data, so they need no
 * login; what they then ask of the REST API does. */
#pragma once
#include "http/server.h"

#define CONSOLE_FOLDER "_console"

bool console_is_built(void);
/* Whether it asks for one of the console's files, or is a browser that opens `/`. */
bool console_takes(const HttpRequest *request);
void console_serve(const HttpRequest *request, HttpResponse *response);
