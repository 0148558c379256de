#include "node/change.h"
#include "base/cpu.h"

Change change_begin(Node *node)
{
    Change change = {.node = node, .held_slot = cpu_pause(), .scratch = arena_create(NULL)};
    pthread_mutex_lock(&node->change_lock);
    change.state = cluster_state(node->cluster, change.scratch);
    return change;
}

void change_end(Change *change)
{
    pthread_mutex_unlock(&change->node->change_lock);
    arena_free(change->scratch);
    cpu_resume(change->held_slot);
}
