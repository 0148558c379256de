/* Applies a batch's changes to `state`, a row at a time, as the interpreter would have. */
#include "script/batch/program.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"

/* False if a change could throw or convert, which is left to the interpreter. */
static bool find_targets(ScriptBatch *batch)
{
    ScriptValue state = batch->run->variables[SCRIPT_VARIABLE_STATE];
    if (state.type != SCRIPT_MAP || state.map->sorted)
        return false;
    VEC_FOR_EACH(effect, &batch->effects) {
        MapEntry *entry = map_find(batch->run, state.map, effect->key);
        if (!entry || (effect->op ? !script_is_number(entry->value)
                                  : entry->value.type != SCRIPT_LIST || entry->value.detail))
            return false;
        effect->target = &entry->value;
    }
    return true;
}

static inline void apply(ScriptRun *run, const Effect *effect, size_t lane)
{
    ScriptValue *target = effect->target;
    ScriptValue value = {.type = effect->type, .integer = effect->values->integers[lane]};
    if (!effect->op)
        list_add(run, target->list, value);
    else if (effect->op == OP_ADD && target->type == SCRIPT_LONG && value.type <= SCRIPT_LONG)
        target->integer = (int64_t)((uint64_t)target->integer + (uint64_t)value.integer);
    else if (effect->op == OP_ADD && target->type == SCRIPT_DOUBLE && value.type == SCRIPT_DOUBLE)
        target->real += value.real;
    else
        *target = apply_compound(run, effect->op, *target, value);
}

uint32_t script_batch_apply(ScriptBatch *batch, uint32_t count, const float *scores)
{
    if (!find_targets(batch))
        return 0;
    batch_read_columns(batch);
    for (uint32_t start = 0; start < count; start += LANES) {
        uint32_t len = MIN(count - start, (uint32_t)LANES);
        int64_t faults[LANES];
        batch_execute(batch, scores, start, len, faults);
        for (uint32_t lane = 0; lane < len; lane++) {
            if (faults[lane])
                return start + lane;
            VEC_FOR_EACH(effect, &batch->effects)
                if (effect->active->integers[lane])
                    apply(batch->run, effect, lane);
        }
    }
    return count;
}
