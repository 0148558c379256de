/* A value as etcd holds it: a zstd frame if it is large or looks like one, otherwise as it is. */
#pragma once
#include "base/arena.h"

enum { ETCD_VALUE_MAX = 256 << 20 };

Str etcd_value_pack(Str value, Arena *arena);
/* False if it is damaged, or would pass ETCD_VALUE_MAX. */
bool etcd_value_unpack(Str *value, Arena *arena);
