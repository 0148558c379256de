/* Who a request is from. That is settled by its headers, before its route is sought or its body
 * read. */
#pragma once
#include "rest/call.h"

/* Sets the admission's identity to a Caller, which is NULL on a node with no login. */
bool login_check_headers(Node *node, const HttpRequest *request, HttpAdmission *admission,
                         Error *err);
/* The WWW-Authenticate headers of a 401. */
const char *const *login_challenges(const HttpRequest *request);
