/* The names of indices, aliases and templates. */
#pragma once
#include "base/arena.h"

bool index_name_check(Str name, Error *err);
bool stream_name_check(Str name, Error *err);
bool alias_name_check(Str name, Error *err);
bool template_names_check(Str name, StrList patterns, Error *err);

/* Whether the last of `patterns` that matches `name` includes it; one after `-` excludes. No
 * pattern means every name. */
bool names_select(StrList patterns, Str name);

/* Works out a name such as `<logs-{now/d{yyyy.MM.dd|+01:00}}>`. Any other is left as it is. */
bool name_expand_dates(Str *name, int64_t now_millis, Arena *arena, Error *err);
