#include "agg/finish_script.h"

static bool *is_elsewhere(Arena *arena)
{
    static const char key;
    return arena_local(arena, &key, sizeof(bool));
}

void aggs_finish_elsewhere(Arena *arena)
{
    *is_elsewhere(arena) = true;
}

bool finish_script_compile(const ScriptSpec *spec, ScriptContext context, Arena *arena,
                           const Script **script, Error *err)
{
    return *is_elsewhere(arena) || (*script = script_compile(spec, context, arena, err));
}
