/* Reads every match of a search from another server, a page at a time and one hit in memory. It
 * gives all of them or fails: a partial page, or too few or too many hits, is an error. */
#pragma once
#include "http/client.h"

typedef struct ScrollHit {
    Str index, id;
    Str routing;     /* Empty for none. */
    Str source;      /* As the server wrote it. */
    int64_t version; /* -1 unless the search asks for it. */
} ScrollHit;

/* The caller fills in the first part, and zeroes the rest. */
typedef struct Scroll {
    HttpClient *client;
    /* The hit lasts only for the call. */
    bool (*take)(void *context, const ScrollHit *hit, Error *err);
    /* Optional. Asked at least once a second while a page is awaited. */
    bool (*goes_on)(void *context, Error *err);
    void *context;
    Budget *budget;            /* May be NULL. */
    int64_t silence_millis;    /* How long the server may send nothing; 0 for ever. */
    int64_t keep_alive_millis; /* 0 for ten minutes. */

    bool has_total;
    int64_t total, taken;
    int status; /* Of the last whole reply. */
    Buf id;
} Scroll;

/* Reads the first page. `indices` is an expression, and `search` the request's body. */
bool scroll_start(Scroll *scroll, Str indices, Str search, Error *err);
bool scroll_next(Scroll *scroll, Error *err);
/* Both of those, to the end. */
bool scroll_read_all(Scroll *scroll, Str indices, Str search, Error *err);
/* After any outcome. The counts stay. */
void scroll_close(Scroll *scroll);

static inline bool scroll_has_more(const Scroll *scroll)
{
    return scroll->taken < scroll->total;
}
