#include "search/collapse.h"
#include "query/types/type.h"
#include "query/weight/compound.h"
#include "query/weight/filters.h"

static bool add_inner_hits(Arena *arena, const Json *json, Collapse *collapse, Error *err)
{
    InnerHits inner;
    if (!inner_hits_parse(arena, json, &inner, err))
        return false;
    if (inner.name.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[inner_hits] of [collapse] must have a [name]");
    GroupSearch search = {inner, NULL};
    if (inner.collapse && !(search.collapse = collapse_parse(arena, inner.collapse, true, err)))
        return false;
    VEC_FOR_EACH(other, &collapse->inner_hits) {
        if (str_equals(other->hits.name, inner.name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[inner_hits] already contains an entry for key [%.*s]",
                             STR_ARG(inner.name));
    }
    vec_push(arena, &collapse->inner_hits, search);
    return true;
}

static bool read_member(Arena *arena, const Json *member, bool is_inner, Collapse *collapse,
                        Error *err)
{
    int hint;
    if (json_key_is(member, "field"))
        return json_read_string(member, &collapse->key.field, err);
    if (!is_inner && json_key_is(member, "max_concurrent_group_searches"))
        return json_read_int(member, 1, INT32_MAX, &hint, err);
    if (is_inner || !json_key_is(member, "inner_hits"))
        return error_set(err, ERR_PARSING, "Invalid token in the %scollapse: [%.*s]",
                         is_inner ? "inner " : "", STR_ARG(member->key));
    if (member->type != JSON_ARRAY)
        return add_inner_hits(arena, member, collapse, err);
    JSON_FOR_EACH(element, member) {
        if (!add_inner_hits(arena, element, collapse, err))
            return false;
    }
    return true;
}

const Collapse *collapse_parse(Arena *arena, const Json *json, bool is_inner, Error *err)
{
    Collapse *collapse = arena_new(arena, Collapse);
    if (!json_expect(json, JSON_OBJECT, err))
        return NULL;
    JSON_FOR_EACH(member, json) {
        if (!read_member(arena, member, is_inner, collapse, err))
            return NULL;
    }
    if (collapse->key.field.len)
        return collapse;
    error_set(err, ERR_ILLEGAL_ARGUMENT, "[collapse] requires a [field]");
    return NULL;
}

/* The group of the documents without a number. */
#define NO_NUMBER INT64_MAX

const BoundKey *collapse_bind(const Collapse *collapse, const ShardContext *shard, Error *err)
{
    const Field *field = mapping_resolve(shard->mapping, collapse->key.field, shard->arena);
    if (!field || !field->doc_values) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  field ? "cannot collapse on field `%.*s` without `doc_values`"
                        : "no mapping found for `%.*s` in order to collapse on",
                  STR_ARG(collapse->key.field));
        return NULL;
    }
    VEC_FOR_EACH(search, &collapse->inner_hits) {
        if (!inner_hits_check_window(&search->hits, shard->settings, err))
            return NULL;
    }
    const SortPlan *plan = sort_bind((Sort){&collapse->key, 1}, shard, err);
    BoundKey *key = plan ? arena_copy(shard->arena, &plan->keys[0], sizeof *key) : NULL;
    if (key)
        key->missing.key = NO_NUMBER;
    return key;
}

typedef struct GroupQuery {
    Query base;
    Str field;
    SortValue group;
} GroupQuery;

static Weight *bind_group(const Query *query, Binding binding, Error *err UNUSED)
{
    const GroupQuery *own = (const GroupQuery *)query;
    Arena *arena = binding.shard->arena;
    const Field *field = mapping_resolve(binding.shard->mapping, own->field, arena);
    SortValue group = own->group;
    if (!field)
        return weight_none(binding);
    if (group.type == SORT_NO_TERM || (group.type != SORT_TERM && group.key == NO_NUMBER)) {
        ClauseList clauses = {0};
        vec_push(arena, &clauses, (Clause){weight_of_presence(binding, field), OCCUR_MUST_NOT});
        return weight_of_clauses(binding, &clauses, 0);
    }
    if (value_kind_has_terms(field->format.kind) != (group.type == SORT_TERM))
        return weight_none(binding);
    if (group.type == SORT_TERM) {
        TermRangeList terms = {0};
        vec_push(arena, &terms, term_range_of(group.term));
        return weight_of_term_ranges(binding, field, terms);
    }
    KeyRangeList keys = {0};
    vec_push(arena, &keys, (KeyRange){group.key, group.key});
    return weight_of_keys(binding, field, keys);
}

const Query *collapse_group_query(const Collapse *collapse, SortValue group, Arena *arena)
{
    static const QueryType type = {.name = "term", .size = sizeof(GroupQuery), .bind = bind_group};
    GroupQuery query = {{.type = &type, .boost = 1}, collapse->key.field, group};
    return arena_copy(arena, &query, sizeof query);
}
