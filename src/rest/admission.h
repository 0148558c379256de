/* Which requests an overloaded node takes on. Those that watch it or relieve it are vital: they
 * have a reserve of their own, and no full queue or budget turns them away. */
#pragma once
#include "rest/call.h"

/* Before the body is read. */
bool admission_check_headers(Node *node, const HttpRequest *request, HttpAdmission *admission,
                             Error *err);
void admission_begin_task(RestCall *call);
/* Takes a CPU slot, unless the request is refused. */
bool admission_enter(RestCall *call, Error *err);
/* Counts the body of a write towards indexing pressure, until its response has ended. */
bool admission_enter_write(RestCall *call, Error *err);
