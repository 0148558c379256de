#include "connector/sync/stage/queue.h"

void queue_put(Queue *queue, Queued *item)
{
    item->next = NULL;
    pthread_mutex_lock(&queue->lock);
    if (queue->first)
        queue->last->next = item;
    else
        queue->first = item;
    queue->last = item;
    pthread_cond_signal(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

void *queue_take(Queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    while (!queue->first && !queue->is_closed && !queue->is_aborted)
        pthread_cond_wait(&queue->changed, &queue->lock);
    Queued *item = queue->is_aborted ? NULL : queue->first;
    if (item)
        queue->first = item->next;
    pthread_mutex_unlock(&queue->lock);
    return item;
}

static void end(Queue *queue, bool *flag)
{
    pthread_mutex_lock(&queue->lock);
    *flag = true;
    pthread_cond_broadcast(&queue->changed);
    pthread_mutex_unlock(&queue->lock);
}

void queue_close(Queue *queue)
{
    end(queue, &queue->is_closed);
}

void queue_abort(Queue *queue)
{
    end(queue, &queue->is_aborted);
}
