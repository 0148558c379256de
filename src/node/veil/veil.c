#include "node/veil/veil.h"
#include "base/warrant.h"
#include "codec/wire.h"
#include "node/node.h"
#include "node/veil/cache.h"
#include "security/read_grant.h"

/* A masked mapping holds the whole one, which takes about this many times the size of its JSON. */
enum { CACHE_SHARE = 32, MAPPING_BYTES_PER_JSON_BYTE = 32 };

size_t veil_cache_limit(const Node *node)
{
    return (size_t)node->total_budget.limit / CACHE_SHARE;
}

static void put_patterns(Buf *key, StrList patterns)
{
    wire_put_varint(key, patterns.len);
    VEC_FOR_EACH(pattern, &patterns)
        wire_put_str(key, *pattern);
}

static void release_meta(void *meta)
{
    index_meta_release(meta);
}

static Str key_of(const FieldMask *mask, Arena *arena)
{
    Buf key = {0};
    wire_put_varint(&key, mask->len);
    VEC_FOR_EACH(grants, mask) {
        wire_put_varint(&key, grants->len);
        VEC_FOR_EACH(grant, grants) {
            put_patterns(&key, grant->grant);
            put_patterns(&key, grant->except);
        }
    }
    return buf_move_to_arena(&key, arena);
}

/* The entry holds `whole`, so its address names nothing else meanwhile. */
static const IndexMeta *masked_meta(const Veil *veil, const FieldMask *mask)
{
    const IndexMeta *whole = veil->whole;
    Buf key = {0};
    buf_append_char(&key, 'm');
    wire_put_u64(&key, (uintptr_t)whole);
    buf_append_str(&key, key_of(mask, veil->arena));
    const IndexMeta *known = veil_cache_find(buf_str(&key), veil->arena);
    if (!known) {
        IndexMeta *meta = index_meta_copy(whole);
        mapping_release(meta->mapping);
        meta->mapping = mapping_mask(whole->mapping, mask, whole->routing.field);
        Keepsake kept = {arena_create(NULL), meta,
                         mapping_json(whole->mapping).len * MAPPING_BYTES_PER_JSON_BYTE +
                             2 * arena_size(meta->arena)};
        index_meta_hold(whole, kept.arena);
        arena_defer(kept.arena, release_meta, meta);
        known = veil_cache_keep(buf_str(&key), kept, veil_cache_limit(veil->node), veil->arena);
    }
    buf_free(&key);
    return known;
}

static void split_layers(Veil *veil)
{
    const ReadLimits limits = veil->limits;
    veil->layer.items = limits.items;
    veil->queried = veil->whole;
    for (size_t i = 0; i < limits.len; i++) {
        if (i > 0 && limits.items[i].items->layer != limits.items[i - 1].items->layer) {
            FieldMask mask = read_limits_mask(&(ReadLimits){limits.items, i, i}, veil->arena);
            veil->next = arena_copy(veil->arena, veil, sizeof *veil);
            veil = veil->next;
            veil->layer = (ReadLimits){.items = &limits.items[i]};
            veil->queried = mask.len ? masked_meta(veil, &mask) : veil->whole;
            veil->queried_key = key_of(&mask, veil->arena);
        }
        veil->layer.len++;
    }
}

Veil veil_of(Node *node, const IndexMeta *meta, Task *task, Arena *arena)
{
    Veil veil = {meta,         .node = node,   .caller = warrant_now().caller,
                 .task = task, .arena = arena, .whole = meta};
    if (!veil.caller)
        return veil;
    const ClusterState *state = cluster_state(node->cluster, arena);
    veil.limits = caller_read_limits(veil.caller, state, meta->name, arena);
    /* The alias by which the index was reached may have gone since, and its limits with it. */
    veil.reads_nothing = !authorize_reading(veil.caller, state, meta->name, NULL);
    veil.hides_documents = veil.reads_nothing || read_limits_hide_documents(&veil.limits);
    FieldMask mask = read_limits_mask(&veil.limits, arena);
    if (mask.len)
        veil.meta = masked_meta(&veil, &mask);
    if (veil.hides_documents)
        split_layers(&veil);
    return veil;
}

bool veil_hides_any(const Veil *veil)
{
    return veil->hides_documents || veil->meta != veil->whole;
}

static bool refuse(const char *action, Str index, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "%s is not allowed on index [%.*s] under document or field level security",
                     action, STR_ARG(index));
}

bool veil_forbid(const Veil *veil, const char *action, Error *err)
{
    return (!read_limits_hide_documents(&veil->limits) && veil->meta == veil->whole) ||
           refuse(action, veil->meta->name, err);
}

bool veil_forbid_with_hidden_fields(const ClusterState *state, Str index, const char *action,
                                    Arena *arena, Error *err)
{
    ReadLimits limits = caller_read_limits(warrant_now().caller, state, index, arena);
    return read_limits_mask(&limits, arena).len == 0 || refuse(action, index, err);
}

const Mapping *visible_mapping(Node *node, const IndexMeta *meta, Arena *arena)
{
    return veil_of(node, meta, NULL, arena).meta->mapping;
}
