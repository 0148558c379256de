/* A search template as a request states it. */
#pragma once
#include "rest/call.h"
#include "script/script.h"

typedef struct SearchTemplate {
    ScriptSpec script;
    bool explain, profile;
} SearchTemplate;

/* The call's `id` and `explain` parameters win over the body. */
bool search_template_read(RestCall *call, const Json *body, SearchTemplate *template, Error *err);
/* The body of the search that it stands for. */
const Json *search_template_render(RestCall *call, const SearchTemplate *template, Error *err);
