/* Adds a definition to the tree. What is already there is updated, as far as that is allowed. */
#include "analysis/unicode.h"
#include "mapping/definition/leaf.h"
#include "mapping/definition/tree.h"

const char *const dynamic_names[] = {"", "true", "false", "strict", NULL};

/* Stored mappings are JSON, two levels for each of these, so even they have a ceiling. */
enum { DEPTH_MAX = 90, META_DEPTH_MAX = 2 * DEPTH_MAX, DYNAMIC_FORMATS_MAX = 100 };

const Setting setting_total_fields_limit = {.name = "index.mapping.total_fields.limit",
                                            .type = SETTING_INT,
                                            .fallback = "1000",
                                            .flags = SETTING_DYNAMIC};
const Setting setting_ignore_excess_fields = {
    .name = "index.mapping.total_fields.ignore_dynamic_beyond_limit",
    .type = SETTING_BOOL,
    .fallback = "false",
    .flags = SETTING_DYNAMIC};
const Setting setting_mapping_depth_limit = {.name = "index.mapping.depth.limit",
                                             .type = SETTING_INT,
                                             .fallback = "20",
                                             .flags = SETTING_DYNAMIC,
                                             .min = 1,
                                             .max = DEPTH_MAX};

const Setting setting_field_name_limit = {.name = "index.mapping.field_name_length.limit",
                                          .type = SETTING_INT,
                                          .fallback = "9223372036854775807",
                                          .flags = SETTING_DYNAMIC,
                                          .min = 1};

typedef struct Merge {
    Mapping *mapping;
    const Mapping *base;
    Arena *arena;
    int64_t field_limit, depth_limit;
    bool conflict; /* The failure is not one of the definition by itself. */
    Error *err;
    int64_t name_limit; /* 0 where limits are not checked. */
    bool drops_excess;
    bool dropped; /* The present field was, which is no failure. */
} Merge;

static bool conflict(Merge *merge)
{
    merge->conflict = true;
    return false;
}

bool tree_refuse_field_count(const Mapping *mapping, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Limit of total fields [%lld] has been exceeded",
                     (long long)setting_int(&setting_total_fields_limit, &mapping->settings));
}

static const MappingNode *base_node(const Merge *merge, Str path)
{
    return merge->base ? str_map_get(&merge->base->nodes, path) : NULL;
}

static bool check_new_node(Merge *merge, const MappingNode *parent, Str path, bool is_object)
{
    Str name = str_skip(path, parent->depth ? parent->path.len + 1 : 0);
    if (parent->depth == 0 && field_name_is_reserved(path))
        return error_set(merge->err, ERR_MAPPER_PARSING, "Field [%.*s] is defined more than once",
                         STR_ARG(path));
    bool is_excess = (int64_t)merge->mapping->nodes.len >= merge->field_limit;
    merge->dropped = is_excess && merge->drops_excess;
    if (merge->dropped)
        return false;
    if (path.len > FIELD_PATH_MAX)
        field_name_refuse_length(path, merge->err);
    else if (merge->name_limit && unicode_prefix_len(name, (size_t)merge->name_limit) < name.len)
        error_set(merge->err, ERR_ILLEGAL_ARGUMENT,
                  "Field name [%.*s] is longer than the limit of [%lld] characters", STR_ARG(name),
                  (long long)merge->name_limit);
    else if (is_excess)
        tree_refuse_field_count(merge->mapping, merge->err);
    else if (is_object && parent->depth + 2 > merge->depth_limit)
        error_set(merge->err, ERR_ILLEGAL_ARGUMENT,
                  "Limit of mapping depth [%lld] has been exceeded due to object field [%.*s]",
                  (long long)merge->depth_limit, STR_ARG(path));
    else
        return true;
    return conflict(merge);
}

static Str child_path(Arena *arena, const MappingNode *parent, Str name)
{
    size_t start = parent->depth ? parent->path.len + 1 : 0;
    char *path = arena_alloc(arena, start + name.len + 1);
    if (start) {
        memcpy(path, parent->path.ptr, start - 1);
        path[start - 1] = '.';
    }
    memcpy(path + start, name.ptr, name.len);
    return (Str){path, start + name.len};
}

/* Finds or adds a child. A new leaf has no field yet. */
static MappingNode *child_node(Merge *merge, MappingNode *parent, Str name, bool is_object)
{
    Str path = child_path(merge->arena, parent, name);
    MappingNode *node = str_map_get(&merge->mapping->nodes, path);
    if (node && is_object == (node->field != NULL)) {
        error_set(merge->err, ERR_ILLEGAL_ARGUMENT,
                  "can't merge a non object mapping [%.*s] with an object mapping", STR_ARG(path));
        conflict(merge);
        return NULL;
    }
    if (node && node->depth != parent->depth + 1) {
        error_set(merge->err, ERR_MAPPER_PARSING, "Field [%.*s] is defined more than once",
                  STR_ARG(path));
        return NULL;
    }
    if (node || !check_new_node(merge, parent, path, is_object))
        return node;
    node = arena_new(merge->arena, MappingNode);
    *node = (MappingNode){.name = str_skip(path, path.len - name.len),
                          .path = path,
                          .depth = parent->depth + 1,
                          .is_multi_field = parent->field != NULL};
    vec_push(merge->arena, &parent->children, node);
    str_map_put(merge->arena, &merge->mapping->nodes, path, node);
    return node;
}

static bool merge_children(Merge *merge, MappingNode *parent, const Json *children);

/* Its hidden parts take the ids that follow its own. */
static void number_field(Mapping *mapping, Field *field, const Field *earlier)
{
    uint32_t part_count = (uint32_t)leaf_part_count(field->type);
    field->schema.id = earlier ? earlier->schema.id : mapping->next_field_id;
    mapping->next_field_id += earlier ? 0 : 1 + part_count;
    for (uint32_t i = 0; i < part_count; i++)
        field->parts[i].schema.id = field->schema.id + 1 + i;
}

static bool merge_leaf(Merge *merge, const MappingNode *parent, MappingNode *node,
                       const FieldType *type, const Json *definition)
{
    Field *field = leaf_parse(merge->arena, &merge->mapping->settings, merge->mapping->catalog,
                              type, node->path, definition, merge->err);
    if (!field)
        return false;
    passthrough_adopt(parent, field);
    if (node->field && !leaf_check_update(node->field, field, merge->err))
        return conflict(merge);
    const MappingNode *earlier = node->field ? node : base_node(merge, node->path);
    number_field(merge->mapping, field, earlier ? earlier->field : NULL);
    if (node->is_multi_field)
        field->source_path = str_slice(node->path, 0, node->path.len - node->name.len - 1);
    node->field = field;
    const Json *multi_fields = json_get(definition, "fields");
    if (node->is_multi_field && (type == &alias_field_type || field->is_constant))
        return error_set(merge->err, ERR_MAPPER_PARSING, "Type [%s] cannot be used in multi field",
                         type->name);
    if (((type->takes_whole && !type->plain_values) || type == &alias_field_type) && multi_fields)
        return error_set(merge->err, ERR_MAPPER_PARSING,
                         "%s field [%.*s] does not support [fields]", type->name,
                         STR_ARG(node->path));
    if (node->is_multi_field && multi_fields)
        return error_set(merge->err, ERR_ILLEGAL_ARGUMENT,
                         "Encountered a multi-field [%.*s] which itself contains a multi-field. "
                         "Defining chained multi-fields is not supported.",
                         STR_ARG(node->name));
    if (node->is_multi_field && field->copy_to.len)
        return error_set(merge->err, ERR_MAPPER_PARSING,
                         "[copy_to] may not be used to copy from a multi-field: [%.*s]",
                         STR_ARG(node->path));
    return !multi_fields || merge_children(merge, node, multi_fields);
}

static bool merge_dynamic(Merge *merge, MappingNode *object, const Json *value)
{
    for (Dynamic dynamic = DYNAMIC_TRUE; dynamic_names[dynamic]; dynamic++) {
        if (str_equals_ignoring_case(value->text, str_from(dynamic_names[dynamic]))) {
            object->dynamic = dynamic;
            return true;
        }
    }
    return error_set(merge->err, ERR_MAPPER_PARSING,
                     "[dynamic] of [%.*s] is not supported: use [true], [false] or [strict]",
                     STR_ARG(value->text));
}

static bool merge_enabled(Merge *merge, MappingNode *object, bool existed, const Json *value)
{
    bool enabled;
    if (!json_read_bool(value, &enabled, merge->err))
        return false;
    if (existed && enabled == object->disabled) {
        error_set(merge->err, ERR_ILLEGAL_ARGUMENT,
                  "the [enabled] parameter can't be updated for the object mapping [%.*s]",
                  STR_ARG(object->path));
        return conflict(merge);
    }
    object->disabled = !enabled;
    return true;
}

/* Before the object's properties, whose names it bears on. */
static bool merge_subobjects(Merge *merge, MappingNode *object, bool existed, const Json *value)
{
    bool allowed;
    if (!json_read_bool(value, &allowed, merge->err))
        return false;
    if (object->nested)
        return error_set(merge->err, ERR_MAPPER_PARSING,
                         "Nested type [%.*s] does not support [subobjects] parameter",
                         STR_ARG(object->path));
    if ((existed || object->children.len) && allowed == object->flat) {
        error_set(merge->err, ERR_ILLEGAL_ARGUMENT,
                  "the [subobjects] parameter can't be updated for the object mapping [%.*s]",
                  STR_ARG(object->path));
        return conflict(merge);
    }
    object->flat = !allowed;
    return true;
}

static bool merge_templates(Merge *merge, const Json *value)
{
    Mapping *mapping = merge->mapping;
    Str earlier = mapping->templates.json;
    return templates_parse(&mapping->templates, value, merge->arena, merge->err) &&
           (!merge->name_limit || str_equals(earlier, mapping->templates.json) ||
            templates_check(&mapping->templates, &mapping->settings, merge->err));
}

static bool merge_switch(Merge *merge, Switch *option, const Json *value)
{
    option->given = true;
    return json_read_bool(value, &option->on, merge->err);
}

static bool merge_date_formats(Merge *merge, const Json *value)
{
    StrList patterns;
    if (!json_read_strings(value, merge->arena, &patterns, merge->err))
        return false;
    if (patterns.len > DYNAMIC_FORMATS_MAX)
        return error_set(merge->err, ERR_MAPPER_PARSING,
                         "[dynamic_date_formats] may have at most [%d] formats",
                         DYNAMIC_FORMATS_MAX);
    DateFormatList *formats = &merge->mapping->date_formats;
    *formats = (DateFormatList){arena_array(merge->arena, const DateFormat *, patterns.len + 1), 0};
    VEC_FOR_EACH(pattern, &patterns) {
        if (str_starts_with(*pattern, STR("epoch_")))
            return error_set(merge->err, ERR_MAPPER_PARSING,
                             "Epoch [%.*s] is not supported as dynamic date format",
                             STR_ARG(*pattern));
        if (!(formats->items[formats->len++] =
                  date_format_compile(merge->arena, *pattern, merge->err)))
            return false;
    }
    return true;
}

static bool is_deeper_than(const Json *value, unsigned depth)
{
    JSON_FOR_EACH(child, value) {
        if (depth == 0 || is_deeper_than(child, depth - 1))
            return true;
    }
    return false;
}

static bool merge_meta(Merge *merge, const Json *value)
{
    if (value->type != JSON_OBJECT)
        return error_set(merge->err, ERR_MAPPER_PARSING, "[_meta] config must be an object");
    if (is_deeper_than(value, META_DEPTH_MAX))
        return error_set(merge->err, ERR_MAPPER_PARSING, "[_meta] may nest at most [%d] levels",
                         META_DEPTH_MAX);
    JsonWriter text = {0};
    json_value(&text, value);
    merge->mapping->meta_json = arena_copy_str(merge->arena, buf_str(&text.buf));
    buf_free(&text.buf);
    return true;
}

static bool merge_routing(Merge *merge, bool existed, const Json *value)
{
    if (value->type != JSON_OBJECT)
        return error_set(merge->err, ERR_MAPPER_PARSING, "[_routing] config must be an object");
    bool required = false;
    JSON_FOR_EACH(member, value) {
        if (!json_key_is(member, "required"))
            return error_set(merge->err, ERR_MAPPER_PARSING,
                             "unknown parameter [%.*s] on metadata field [_routing]",
                             STR_ARG(member->key));
        if (!json_read_bool(member, &required, merge->err))
            return false;
    }
    if (existed && required != merge->mapping->routing_required) {
        error_set(merge->err, ERR_ILLEGAL_ARGUMENT,
                  "Mapper for [_routing] conflicts with existing mapper:\n\tCannot update "
                  "parameter [required] from [%s] to [%s]",
                  required ? "false" : "true", required ? "true" : "false");
        return conflict(merge);
    }
    merge->mapping->routing_required = required;
    return true;
}

static bool merge_root_member(Merge *merge, bool existed, const Json *member)
{
    if (json_key_is(member, "date_detection"))
        return merge_switch(merge, &merge->mapping->date_detection, member);
    if (json_key_is(member, "numeric_detection"))
        return merge_switch(merge, &merge->mapping->numeric_detection, member);
    if (json_key_is(member, "dynamic_date_formats"))
        return merge_date_formats(merge, member);
    if (json_key_is(member, "dynamic_templates"))
        return merge_templates(merge, member);
    if (json_key_is(member, "_source"))
        return tree_merge_source_options(merge->mapping, existed, member, merge->err) ||
               (merge->err->kind == ERR_ILLEGAL_ARGUMENT && conflict(merge));
    if (json_key_is(member, "_data_stream_timestamp"))
        return tree_merge_timestamp_switch(merge->mapping, member, merge->err);
    if (json_key_is(member, "_meta"))
        return merge_meta(merge, member);
    if (json_key_is(member, "_routing"))
        return merge_routing(merge, existed, member);
    if (json_key_is(member, "_doc")) {
        error_set(merge->err, ERR_ILLEGAL_ARGUMENT,
                  "Types cannot be provided in put mapping requests: the mapping definition cannot "
                  "be nested under a type [_doc]");
        return conflict(merge);
    }
    return error_set(merge->err, ERR_MAPPER_PARSING,
                     "Root mapping definition has unsupported parameters:  [%.*s : %.*s]",
                     STR_ARG(member->key), STR_ARG(member->text));
}

static bool merge_object(Merge *merge, MappingNode *object, bool existed, const Json *definition)
{
    if (object->depth &&
        (!tree_merge_nesting(merge->mapping, object, existed, definition, merge->err) ||
         !tree_merge_passthrough(merge->mapping, object, existed, definition, merge->err)))
        return conflict(merge);
    const Json *subobjects = object->passthrough ? NULL : json_get(definition, "subobjects");
    if (subobjects && !merge_subobjects(merge, object, existed, subobjects))
        return false;
    JSON_FOR_EACH(member, definition) {
        bool ok;
        if (member == subobjects ||
            (object->passthrough &&
             (json_key_is(member, "priority") || json_key_is(member, param_dimension.name))))
            continue;
        if (json_key_is(member, "properties"))
            ok = merge_children(merge, object, member);
        else if (json_key_is(member, "dynamic"))
            ok = merge_dynamic(merge, object, member);
        else if (json_key_is(member, "enabled"))
            ok = merge_enabled(merge, object, existed, member);
        else if (object->nested && (json_key_is(member, "include_in_parent") ||
                                    json_key_is(member, "include_in_root")))
            ok = tree_merge_inclusion(object, existed, member, merge->err) || conflict(merge);
        else if (object->depth == 0)
            ok = merge_root_member(merge, existed, member);
        else
            ok = json_key_is(member, "type") ||
                 error_set(
                     merge->err, ERR_MAPPER_PARSING,
                     "Mapping definition for [%.*s] has unsupported parameters:  [%.*s : %.*s]",
                     STR_ARG(object->name), STR_ARG(member->key), STR_ARG(member->text));
        if (!ok)
            return false;
    }
    return true;
}

/* `*type` is NULL for an object. */
static bool read_type(const Json *definition, bool is_multi_field, const FieldType **type,
                      Error *err)
{
    Str field = definition->key;
    if (definition->type != JSON_OBJECT)
        return error_set(err, ERR_MAPPER_PARSING,
                         "Expected map for property [fields] on field [%.*s] but got [%s]",
                         STR_ARG(field), json_token_name(definition));
    const Json *name = json_get(definition, "type");
    *type = name ? field_type_find(name->text) : NULL;
    if (*type)
        return true;
    if (!name && (is_multi_field || !(json_get(definition, "properties") ||
                                      json_get(definition, "enabled") || definition->len == 0)))
        return error_set(err, ERR_MAPPER_PARSING, "No type specified for field [%.*s]",
                         STR_ARG(field));
    if (name && !str_is(name->text, "object") && !str_is(name->text, "nested") &&
        !str_is(name->text, "passthrough"))
        return error_set(
            err, ERR_MAPPER_PARSING,
            "The mapper type [%.*s] declared on field [%.*s] does not exist or is not supported.",
            STR_ARG(name->text), STR_ARG(field));
    return !is_multi_field ||
           error_set(err, ERR_MAPPER_PARSING, "Type [%.*s] cannot be used in multi field",
                     STR_ARG(name->text));
}

static bool merge_child(Merge *merge, MappingNode *parent, Str name, const Json *definition);

/* An object where none may be gives its fields dotted names. */
static bool merge_flattened(Merge *merge, MappingNode *parent, Str name, const Json *definition)
{
    JSON_FOR_EACH(member, definition) {
        if (json_key_is(member, "type") && str_is(member->text, "object"))
            continue;
        if (!json_key_is(member, "properties") || member->type != JSON_OBJECT)
            return error_set(merge->err, ERR_MAPPER_PARSING,
                             "Object mapper [%.*s] was found in a context where subobjects is set "
                             "to false. Auto-flattening failed because of its [%.*s]",
                             STR_ARG(name), STR_ARG(member->key));
        if (name.len > FIELD_PATH_MAX)
            return field_name_refuse_length(name, merge->err);
        JSON_FOR_EACH(child, member) {
            Str dotted =
                arena_format(merge->arena, "%.*s.%.*s", STR_ARG(name), STR_ARG(child->key));
            if (!merge_child(merge, parent, dotted, child))
                return false;
        }
    }
    return true;
}

static bool merge_child(Merge *merge, MappingNode *parent, Str name, const Json *definition)
{
    const FieldType *type = NULL;
    if (!field_name_check(&name, merge->err) ||
        !read_type(definition, parent->field, &type, merge->err))
        return false;
    for (size_t dot; !parent->flat && (dot = str_find(name, '.')) != STR_NOT_FOUND;
         name = str_skip(name, dot + 1)) {
        if (parent->field)
            return error_set(
                merge->err, ERR_MAPPER_PARSING,
                "Field name [%.*s] which is a multi field of [%.*s] cannot contain '.'",
                STR_ARG(name), STR_ARG(parent->name));
        if (!(parent = child_node(merge, parent, str_slice(name, 0, dot), true)))
            return false;
    }
    if (parent->flat && !type)
        return merge_flattened(merge, parent, name, definition);
    size_t node_count = merge->mapping->nodes.len;
    MappingNode *node = child_node(merge, parent, name, !type);
    if (!node)
        return false;
    bool existed = merge->mapping->nodes.len == node_count && base_node(merge, node->path);
    return type ? merge_leaf(merge, parent, node, type, definition)
                : merge_object(merge, node, existed, definition);
}

static bool merge_children(Merge *merge, MappingNode *parent, const Json *children)
{
    /* Some clients write an empty map as an empty array. */
    if (children->type != JSON_OBJECT && !(children->type == JSON_ARRAY && children->len == 0))
        return error_set(merge->err, ERR_MAPPER_PARSING, "[%.*s] must be a map type",
                         STR_ARG(children->key));
    JSON_FOR_EACH(child, children) {
        if (!merge_child(merge, parent, child->key, child) && !merge->dropped)
            return false;
        merge->dropped = false;
    }
    return true;
}

bool tree_merge(Mapping *mapping, const Mapping *base, const Json *definition, Limits limits,
                Error *err)
{
    Merge merge = {mapping,
                   base,
                   mapping->arena,
                   INT64_MAX,
                   DEPTH_MAX,
                   .err = err,
                   .drops_excess = limits == LIMITS_DROP_EXCESS};
    bool check_limits = limits != LIMITS_UNCHECKED;
    if (check_limits) {
        merge.name_limit = setting_int(&setting_field_name_limit, &mapping->settings);
        merge.field_limit = setting_int(&setting_total_fields_limit, &mapping->settings);
        merge.depth_limit = setting_int(&setting_mapping_depth_limit, &mapping->settings);
    }
    /* An index that has no mapping yet may still be given any. */
    bool existed = check_limits && base && !str_is(base->json, "{}");
    if (definition->type != JSON_OBJECT)
        error_set(err, ERR_MAPPER_PARSING, "a mapping must be an object, but got [%s]",
                  json_token_name(definition));
    else if (merge_object(&merge, &mapping->root, existed, definition))
        return !check_limits || tree_check_nested_count(mapping, err);
    return !merge.conflict &&
           error_wrap(err, ERR_MAPPER_PARSING, "Failed to parse mapping: %s", err->reason);
}
