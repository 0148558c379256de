#include "node/monitor/front.h"
#include "http/server.h"
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static const HttpServer *front;

void front_set(const HttpServer *server)
{
    pthread_mutex_lock(&lock);
    front = server;
    pthread_mutex_unlock(&lock);
}

HttpCensus front_census(Arena *arena)
{
    pthread_mutex_lock(&lock);
    HttpCensus census = front ? http_server_census(front, arena) : (HttpCensus){0};
    pthread_mutex_unlock(&lock);
    return census;
}

Str front_url(Arena *arena)
{
    pthread_mutex_lock(&lock);
    Str url = arena_copy_str(arena, str_from(front ? http_server_url(front) : ""));
    pthread_mutex_unlock(&lock);
    return url;
}
