/* What a connector stores with a document, in the same write but outside its source. Any other
 * write of that id leaves it without one. */
#pragma once
#include <stdint.h>

typedef struct SyncMark {
    uint64_t owner;       /* 0 for no mark. */
    uint64_t fingerprint; /* 0 matches nothing. */
} SyncMark;
