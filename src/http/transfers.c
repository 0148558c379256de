#include "http/transfers.h"
#include "base/memory.h"
#include "http/curl.h"

struct HttpTransfers {
    CURLM *multi;
    HttpTlsFiles tls;
};

typedef struct Transfer {
    HttpTransfer base;
    HttpTransfers *set;
    CURL *curl;
    struct curl_slist *headers;
    char message[CURL_ERROR_SIZE];
} Transfer;

HttpTransfers *http_transfers_create(HttpTlsFiles tls)
{
    HttpTransfers *set = memory_new(HttpTransfers);
    curl_start();
    *set = (HttpTransfers){curl_multi_init(), tls};
    if (!set->multi)
        memory_exhausted(sizeof *set);
    return set;
}

void http_transfers_free(HttpTransfers *set)
{
    curl_multi_cleanup(set->multi);
    free(set);
}

static size_t on_body(char *data, size_t size, size_t count, void *transfer)
{
    buf_append(&((HttpTransfer *)transfer)->received, data, size * count);
    return size * count;
}

HttpTransfer *http_transfers_post(HttpTransfers *set, const char *url, const char *const *headers,
                                  Str body)
{
    Transfer *transfer = memory_new(Transfer);
    CURL *curl = transfer->curl = curl_create();
    if (!curl)
        memory_exhausted(sizeof *transfer);
    transfer->set = set;
    transfer->headers = curl_slist_append(NULL, "Expect:");
    for (; *headers; headers++)
        transfer->headers = curl_slist_append(transfer->headers, *headers);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_go_direct(curl);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_set_body(curl, body);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->message);
    if (set->tls.authorities) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, set->tls.authorities);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    curl_easy_setopt(curl, CURLOPT_SSLCERT, set->tls.certificate);
    curl_easy_setopt(curl, CURLOPT_SSLKEY, set->tls.key);
    curl_multi_add_handle(set->multi, curl);
    return &transfer->base;
}

void http_transfers_wait(HttpTransfers *set, int64_t millis)
{
    int count;
    curl_multi_poll(set->multi, NULL, 0, (int)MAX(millis, 0), NULL);
    curl_multi_perform(set->multi, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(set->multi, &count));) {
        char *owner = NULL;
        long status = 0;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &owner);
        curl_easy_getinfo(message->easy_handle, CURLINFO_RESPONSE_CODE, &status);
        Transfer *transfer = (Transfer *)owner;
        transfer->base.status = (int)status;
        transfer->base.has_ended = true;
        if (message->data.result != CURLE_OK)
            transfer->base.failure =
                *transfer->message ? transfer->message : curl_easy_strerror(message->data.result);
    }
}

void http_transfers_wake(HttpTransfers *set)
{
    curl_multi_wakeup(set->multi);
}

void http_transfer_free(HttpTransfer *base)
{
    Transfer *transfer = (Transfer *)base;
    if (!transfer)
        return;
    curl_multi_remove_handle(transfer->set->multi, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    buf_free(&base->received);
    free(transfer);
}
