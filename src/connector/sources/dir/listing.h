/* Turns the entries of a walk into items, at the cost of one `stat` a file. */
#pragma once
#include "connector/source.h"
#include "connector/sources/dir/accounts.h"
#include "connector/sources/dir/walk.h"

typedef struct Directory {
    const AllowedPaths *allowed;
    Accounts accounts;
    Walk *walk;
    uint64_t seed;
    bool reduces_whitespace;
    Task *task;
} Directory;

/* Who may read a file if it has no ACL. Files with the same gates share one. */
typedef struct Audience {
    const GateRule *rules;
    Str grants;
    uint64_t hash;
} Audience;

/* An item's `own`. */
typedef struct ListedFile {
    Str path; /* Terminated. */
    struct stat status;
    const Audience *audience;
    size_t way_len;    /* The audience's rules that come from folders. */
    uint64_t acl_hash; /* Of the ACL that it was described with. */
} ListedFile;

bool directory_list(void *directory, SourceBatch *batch, Error *err);

int64_t timestamp_millis(struct timespec time);
/* How long after `now` a change could still get the timestamp `changed`, at most; 0 or less once it
 * cannot. In nanoseconds. */
int64_t timestamp_unsettled_for(struct timespec changed, struct timespec now, bool is_remote);
