#include "rest/login.h"
#include "node/login/logins.h"
#include "node/login/policy.h"

#define RUN_AS_HEADER "es-security-runas-user"

static bool check_without_login(Node *node, const HttpRequest *request, Error *err)
{
    if (request->segments.len && str_is(request->segments.items[0], "_security"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "this node has no login: start it with [%s] set to true",
                         setting_login_enabled.name);
    return node_check_no_login_needed(node, err);
}

static bool authenticate(Logins *logins, const HttpRequest *request, HttpAdmission *admission,
                         Error *err)
{
    admission->identity = logins_authenticate(logins, http_request_header(request, "Authorization"),
                                              http_request_peer(request), admission->arena, err);
    if (!admission->identity && err->kind == ERR_UNAUTHORIZED)
        return error_set(err, err->kind, "%s for REST request [%.*s]", err->reason,
                         STR_ARG(request->path));
    return admission->identity;
}

bool login_check_headers(Node *node, const HttpRequest *request, HttpAdmission *admission,
                         Error *err)
{
    if (node->logins ? !authenticate(node->logins, request, admission, err)
                     : !check_without_login(node, request, err))
        return false;
    return !http_request_header(request, RUN_AS_HEADER).ptr ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "the header [" RUN_AS_HEADER "] is not supported");
}

/* A browser answers the Basic challenge with a dialog of its own, which a page does not want. */
const char *const *login_challenges(const HttpRequest *request)
{
    static const char *const challenges[] = {"Basic realm=\"security\", charset=\"UTF-8\"",
                                             "ApiKey", NULL};
    return challenges + (http_request_header(request, "X-Requested-With").ptr ? 1 : 0);
}
