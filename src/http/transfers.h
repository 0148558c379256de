/* POSTs that run side by side on one thread, to any servers, and whose replies can be read as they
 * arrive. Connections are kept, and a request goes out again if one proves dead. One thread uses a
 * set at a time. */
#pragma once
#include "base/buf.h"

typedef struct HttpTransfers HttpTransfers;

/* Paths of PEM files, which must outlive the set. NULL for the system's authorities, or for none.
 */
typedef struct HttpTlsFiles {
    const char *authorities, *certificate, *key;
} HttpTlsFiles;

typedef struct HttpTransfer {
    Buf received; /* The body so far. Its reader may drain it. */
    int status;   /* Set when it has ended. */
    bool has_ended;
    const char *failure; /* Why it ended without a whole reply; otherwise NULL. */
} HttpTransfer;

HttpTransfers *http_transfers_create(HttpTlsFiles tls);
/* All its transfers must have been freed. */
void http_transfers_free(HttpTransfers *set);
/* `headers` ends with NULL. `body` must outlive the transfer. No proxy is used. */
HttpTransfer *http_transfers_post(HttpTransfers *set, const char *url, const char *const *headers,
                                  Str body);
/* Moves the transfers on. Returns when one may have changed, or after `millis`. */
void http_transfers_wait(HttpTransfers *set, int64_t millis);
/* Ends the present or the next wait. Safe from any thread. */
void http_transfers_wake(HttpTransfers *set);
/* Abandons it if it still runs. */
void http_transfer_free(HttpTransfer *base);
