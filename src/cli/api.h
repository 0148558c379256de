/* The server, as the commands that call it see it. */
#pragma once
#include "cli/command.h"
#include "http/reply.h"
#include "json/writer.h"

/* clang-format off */
#define API_OPTIONS \
    {"url", "URL", "The server (default: $TRAWL_URL, or http://127.0.0.1:9200)"}, \
    {"user", "NAME[:PASSWORD]", "Log in (default: $TRAWL_USER, with $TRAWL_PASSWORD or a prompt)"}, \
    {"api-key", "KEY", "Log in with an encoded API key (default: $TRAWL_API_KEY)"}, \
    {"ca-cert", "FILE", "The authority of the server's certificate (default: $TRAWL_CA_CERT)"}
/* clang-format on */

/* As API_OPTIONS and the environment say. */
HttpClient *api_client_create(const Arguments *arguments, Error *err);

/* The options, and then the variables, that give a login. */
typedef struct LoginNames {
    const char *user, *api_key, *authority;
    const char *user_variable, *password_variable, *api_key_variable, *authority_variable;
} LoginNames;

/* For another server, whose login has other names. */
HttpClient *api_client_create_for(const Arguments *arguments, const char *url,
                                  const LoginNames *names, Error *err);
/* `/INDEX/endpoint` */
Str api_target(Arena *arena, const char *index, const char *endpoint);
/* The member `query`, if the second operand gives one. */
void api_put_query(const Arguments *arguments, JsonWriter *out);
/* The JSON of a successful reply, valid until the client's next call. Any other reply fails with
 * what the server said. */
const Json *api_read_reply(Arena *arena, HttpReply reply, Error *err);
