#include "connector/sync/shape.h"
#include "base/hash.h"

static uint64_t add_text(uint64_t hash, Str text)
{
    return hash_bytes(text.ptr, text.len, hash + 1);
}

/* The order of an object's members, and the space between them, do not count. */
static uint64_t add_json(uint64_t hash, const Json *value)
{
    if (!value || value->type == JSON_NULL || (json_is_container(value) && value->len == 0))
        return hash_mix(hash + 1);
    if (!json_is_container(value))
        return add_text(hash + value->type, value->text);
    uint64_t sum = 0;
    JSON_FOR_EACH(child, value)
        sum =
            child->key.ptr ? sum + add_json(add_text(0, child->key), child) : add_json(sum, child);
    return hash_mix(hash_mix(hash + value->type) + sum);
}

static bool is_neutral(const SourceType *source, const SourceOption *option)
{
    for (Str rest = str_from(source->neutral_options), name; str_split_next(&rest, ' ', &name);)
        if (str_is(name, option->name))
            return true;
    return false;
}

static uint64_t add_options(uint64_t hash, const SyncPlan *plan, bool neutral)
{
    for (size_t i = 0; i < plan->source->option_count; i++) {
        const SourceOption *option = &plan->source->options[i];
        if (!option->sensitive && is_neutral(plan->source, option) == neutral)
            hash = add_json(hash, json_get(plan->values, option->name));
    }
    return hash;
}

uint64_t shape_of_documents(const SyncPlan *plan, const SyncRules *rules, const Target *target)
{
    uint64_t hash = add_text(sync_rules_digest(rules), str_from(plan->source->name));
    hash = add_options(hash, plan, false);
    hash = add_json(add_json(hash, plan->advanced_rules), plan->pipeline);
    VEC_FOR_EACH(field, &plan->change_fields)
        hash = add_text(hash, *field);
    return hash_mix(add_text(hash, target->routing) + target->pipelines_digest);
}

uint64_t shape_of_listing(const SyncPlan *plan, uint64_t documents, const Target *target)
{
    return add_text(add_options(documents, plan, true), target->uuid);
}
