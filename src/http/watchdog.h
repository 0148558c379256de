/* Drops the connections of clients that stall, by shutting their sockets down from one thread.
 * libmicrohttpd's own timeout cannot tell a stalled client from an idle one or a busy handler. */
#pragma once
#include "http/census.h"

typedef struct Watchdog Watchdog;
typedef struct Watched Watched;

Watchdog *watchdog_start(int64_t stall_millis);
/* Waits until no connection has a request under way, or `millis` have passed. */
void watchdog_await_idle(Watchdog *watchdog, int64_t millis);
HttpCensus watchdog_census(Watchdog *watchdog, Arena *arena);
/* Once every connection has been removed. */
void watchdog_stop(Watchdog *watchdog);

/* `fd` stays open until the connection is removed. */
Watched *watchdog_add(Watchdog *watchdog, int fd);
void watchdog_remove(Watched *watched);
int watched_fd(const Watched *watched);
/* While `is_unwanted` is set, another thread asks it now and then, and drops the connection if it
 * awaits the client. Once this returns, the previous one is asked no more. */
void watched_follow(Watched *watched, bool (*is_unwanted)(void *state), void *state);
/* Whether closing the socket, even by the death of this process, resets the connection. */
void watched_set_abortive(Watched *watched, bool is_abortive);
/* Resets it now. The client sees an error, and never an ordinary end. */
void watched_drop(Watched *watched);
/* Whether more than `limit` connections were open once it was added, and are now. */
bool watched_is_beyond(const Watched *watched, size_t limit);

/* What the connection does next. It is dropped only while it awaits the client, who gets extra time
 * for `bytes` that move without a further call here. */
void watched_awaits_client(Watched *watched, size_t bytes);
void watched_awaits_client_patiently(Watched *watched); /* With no deadline. */
void watched_is_busy(Watched *watched);
void watched_is_idle(Watched *watched);
