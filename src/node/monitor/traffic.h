/* The requests that this process has answered, by method and route. Safe from any thread. */
#pragma once
#include "http/server.h"
#include "json/writer.h"

/* `route` is a string literal, so no client can add to the series. Takes no lock. */
void traffic_record(HttpMethod method, const char *route, int status, int64_t nanos);
/* The member `requests`, with an object for each "METHOD ROUTE":
 *
 *   count, time_in_nanos
 *   statuses         the count of each that has occurred
 *   within_seconds   for each bound, the count of requests that took no longer */
void traffic_write(JsonWriter *out, Arena *arena);
