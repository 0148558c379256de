#include "mapping/mask/rules.h"
#include "mapping/types/type.h"

static StrList copy_patterns(StrList patterns, Arena *arena)
{
    StrList copy = {arena_array(arena, Str, patterns.len), patterns.len};
    for (size_t i = 0; i < patterns.len; i++)
        copy.items[i] = arena_copy_str(arena, patterns.items[i]);
    return copy;
}

FieldMask mask_copy(const FieldMask *mask, Arena *arena)
{
    FieldMask copy = {0};
    VEC_FOR_EACH(grants, mask) {
        FieldGrants own = {0};
        VEC_FOR_EACH(grant, grants)
            vec_push(arena, &own,
                     (FieldGrant){copy_patterns(grant->grant, arena),
                                  copy_patterns(grant->except, arena)});
        vec_push(arena, &copy, own);
    }
    return copy;
}

static bool covers(StrList patterns, Str path)
{
    for (size_t end = 1; patterns.len && end <= path.len; end++)
        if ((end == path.len || path.ptr[end] == '.') &&
            str_matches_any_glob(str_slice(path, 0, end), patterns))
            return true;
    return false;
}

/* Whether a pattern could match some name that begins with `path` and a dot. */
static bool may_match_below(StrList patterns, Str path)
{
    VEC_FOR_EACH(pattern, &patterns) {
        size_t star = str_find(*pattern, '*');
        if (star <= path.len ? str_starts_with(path, str_slice(*pattern, 0, star))
                             : pattern->len > path.len && pattern->ptr[path.len] == '.' &&
                                   str_starts_with(*pattern, path))
            return true;
    }
    return false;
}

static bool allows(const FieldMask *mask, Str path, Str owner, bool with_all_keys)
{
    VEC_FOR_EACH(grants, mask) {
        bool allowed = false;
        VEC_FOR_EACH(each, grants)
            allowed |= (str_matches_any_glob(path, each->grant) ||
                        str_matches_any_glob(owner, each->grant)) &&
                       !covers(each->except, path) &&
                       !(with_all_keys && may_match_below(each->except, path));
        if (!allowed)
            return false;
    }
    return true;
}

bool mask_allows(const FieldMask *mask, Str path, Str owner)
{
    return allows(mask, path, owner, false);
}

bool mask_allows_all_keys(const FieldMask *mask, Str path)
{
    return allows(mask, path, path, true);
}

const Field *masking_resolve_key(const Masking *masking, Str name, size_t field_len, Arena *arena)
{
    const Field *outer = str_map_get(&masking->by_keys, str_slice(name, 0, field_len));
    const Field *key = outer ? flattened_key_field(outer, name, arena) : NULL;
    return key && mask_allows(&masking->mask, key->source_path, outer->source_path) ? key : NULL;
}
