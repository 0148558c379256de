/* The names of indices and aliases. */
#pragma once
#include "base/arena.h"

bool index_name_check(Str name, Error *err);
bool alias_name_check(Str name, Error *err);

/* Works out a name such as `<logs-{now/d{yyyy.MM.dd|+01:00}}>`. Any other is left as it is. */
bool name_expand_dates(Str *name, int64_t now_millis, Arena *arena, Error *err);
