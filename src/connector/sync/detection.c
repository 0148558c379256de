#include "connector/sync/detection.h"
#include "base/hash.h"
#include "base/vec.h"

#define TIME_BITS (~UINT64_C(0) << 40)

static const Detector by_everything = {.skips = true};
static const Detector by_fields = {.skips = true, .ignored = TIME_BITS};
static const Detector by_timestamp = {.skips = true, .ignored = ~TIME_BITS};
static const Detector switched_off = {.skips = false};

const Detector *detector_for(const SyncPlan *plan)
{
    if (plan->force || (plan->never_skips && plan->type != SYNC_SHALLOW))
        return &switched_off;
    if (plan->type == SYNC_SHALLOW)
        return &by_timestamp;
    return plan->change_fields.len ? &by_fields : &by_everything;
}

uint64_t fingerprint_of(uint64_t shape, Str id, uint64_t evidence, int64_t modified_millis)
{
    uint64_t base = hash_bytes(id.ptr, id.len, shape);
    uint64_t bits = hash_mix(hash_mix(base) + evidence);
    if (modified_millis)
        bits = (bits & ~TIME_BITS) | (hash_mix(base + (uint64_t)modified_millis) & TIME_BITS);
    return bits ? bits : 1;
}

/* A key may itself hold dots, and a path leads through arrays. */
static bool hash_path(const Json *parent, Str path, uint64_t *hash)
{
    bool found = false;
    JSON_FOR_EACH(child, parent) {
        Str key = child->key;
        if (parent->type == JSON_ARRAY) {
            *hash = hash_mix(*hash + 1);
            found |= hash_path(child, path, hash);
        } else if (str_equals(key, path)) {
            *hash = hash_bytes(child->text.ptr, child->text.len, *hash + child->type);
            found = true;
        } else if (key.len < path.len && path.ptr[key.len] == '.' && str_starts_with(path, key)) {
            found |= hash_path(child, str_skip(path, key.len + 1), hash);
        }
    }
    return found;
}

uint64_t evidence_of_fields(const Json *document, StrList fields, uint64_t evidence, bool *seen)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < fields.len; i++) {
        bool found = hash_path(document, fields.items[i], &hash);
        hash = hash_mix(hash + 1 + (found ? 0 : evidence));
        seen[i] |= found;
    }
    return hash;
}
