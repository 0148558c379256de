/* The `remote` of a reindex: which server, whether it is allowed, and how to log in. */
#pragma once
#include "base/settings.h"
#include "http/client.h"
#include "json/json.h"

extern const Setting setting_reindex_whitelist, setting_reindex_authorities;

typedef struct RemoteOrigin {
    Str url;  /* Holds no login, and so may be shown. */
    Str host; /* In lower case. That of IPv6 has its brackets. */
    int port;
    HttpLogin login;
    const Json *headers; /* NULL for none. */
    int64_t silence_millis, connect_millis;
} RemoteOrigin;

/* The result points into `json` and `arena`. No error quotes a secret. */
bool remote_origin_parse(const Json *json, Arena *arena, RemoteOrigin *origin, Error *err);
/* Takes only `SCHEME://HOST:PORT[/PATH]`, in characters that no URL parser reads in another way. */
bool remote_origin_parse_url(Str text, Arena *arena, RemoteOrigin *origin, Error *err);
bool remote_origin_is_listed(const RemoteOrigin *origin, StrList patterns, Arena *arena);
/* Refuses a host that the node's `settings` do not list. The client goes with `arena`. */
HttpClient *remote_origin_connect(const RemoteOrigin *origin, const Settings *settings,
                                  Arena *arena, Error *err);
