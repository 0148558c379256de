/* Which shard holds a document. */
#pragma once
#include "base/str.h"

/* MurmurHash3 over the UTF-16 code units of `value`, which is UTF-8. */
int32_t routing_hash(Str value);
/* `routing` may be empty, and then the id decides. */
int routing_shard(int shard_count, Str id, Str routing);
