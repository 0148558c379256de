/* One request and its reply, as libmicrohttpd's callbacks. All run on the connection's thread, with
 * the server's HttpServerConfig as `config` and a Watched as the socket's context. */
#pragma once
#include <microhttpd.h>

void *exchange_begin(void *config, const char *target, struct MHD_Connection *connection);
enum MHD_Result exchange_advance(void *unused, struct MHD_Connection *connection, const char *path,
                                 const char *method, const char *version, const char *upload,
                                 size_t *upload_len, void **state);
void exchange_end(void *unused, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode why);
