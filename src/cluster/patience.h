/* How long a change to the metadata waits for the store, and for another node's change. */
#pragma once
#include "base/compiler.h"

enum { PATIENCE_UNLIMITED = -1, PATIENCE_DEFAULT = -2 };

/* For the changes that this thread begins from now on. */
void cluster_set_patience(int64_t millis);
