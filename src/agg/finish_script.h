/* Scripts that run at the finish, such as those of pipelines. Only the node that writes the reply
 * needs them, and another cluster may not have those that are stored. */
#pragma once
#include "script/script.h"

/* Says that the aggregations which are parsed into `arena` will never be rendered. */
void aggs_finish_elsewhere(Arena *arena);
/* As script_compile. Leaves `script` NULL where it will never run. */
bool finish_script_compile(const ScriptSpec *spec, ScriptContext context, Arena *arena,
                           const Script **script, Error *err);
