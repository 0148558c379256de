#include "base/warrant.h"

static _Thread_local Warrant current;

Warrant warrant_now(void)
{
    return current;
}

Warrant warrant_swap(Warrant next)
{
    Warrant former = current;
    current = next;
    return former;
}
