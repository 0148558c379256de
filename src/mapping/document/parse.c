/* Walks a document's tokens and the mapping's tree side by side. */
#include "analysis/unicode.h"
#include "mapping/document.h"
#include "mapping/document/dynamic.h"
#include "mapping/document/forecast.h"
#include "mapping/document/nesting.h"
#include "mapping/source.h"

/* Each round of new fields goes one level deeper, or follows a `copy_to`. */
enum { PREVIEW_MAX_BYTES = 256, DISCOVERY_ROUNDS_MAX = 100 };

const Setting setting_array_objects_limit = {.name = "index.mapping.array_objects.limit",
                                             .type = SETTING_INT,
                                             .fallback = "50000",
                                             .flags = SETTING_DYNAMIC,
                                             .min = 1};

typedef struct Walk {
    const Mapping *mapping;
    const Document *document;
    ValueSink sink;
    NewFields new_fields;
    Nesting nesting;
    bool accepted; /* The document was, earlier. */
    bool has_doc_count;
    bool copying; /* A copy is not copied again. */
    Error *err;
} Walk;

static JsonPlace place_of(const Walk *walk, const Json *value)
{
    return json_place(walk->document->source, value->offset);
}

/* These wrap the present error. */
static bool fail_document(const Walk *walk, const Json *value)
{
    JsonPlace place = place_of(walk, value);
    return error_wrap(walk->err, ERR_DOCUMENT_PARSING, "[%u:%u] failed to parse: %s", place.line,
                      place.column, walk->err->reason);
}

/* As Java prints maps and lists, which is how Elasticsearch shows a value. */
static void append_preview(const Json *value, Buf *out)
{
    if (!json_is_container(value)) {
        buf_append(out, value->text.ptr, unicode_prefix_len(value->text, PREVIEW_MAX_BYTES));
        return;
    }
    bool is_object = value->type == JSON_OBJECT;
    buf_append_char(out, is_object ? '{' : '[');
    JSON_FOR_EACH(child, value) {
        if (out->len > PREVIEW_MAX_BYTES)
            break;
        buf_format(out, "%s%.*s%s", child == value + 1 ? "" : ", ", STR_ARG(child->key),
                   is_object ? "=" : "");
        append_preview(child, out);
    }
    buf_append_char(out, is_object ? '}' : ']');
}

static bool fail_field(const Walk *walk, Str name, Str type, const Json *value)
{
    JsonPlace place = place_of(walk, value);
    Buf text = {0};
    append_preview(value, &text);
    Str preview = buf_move_to_arena(&text, walk->sink.arena);
    if (preview.len > PREVIEW_MAX_BYTES)
        preview.len = unicode_prefix_len(preview, PREVIEW_MAX_BYTES);
    return error_wrap(walk->err, ERR_DOCUMENT_PARSING,
                      "[%u:%u] failed to parse field [%.*s] of type [%.*s] in document with id "
                      "'%.*s'. Preview of field's value: '%.*s'",
                      place.line, place.column, STR_ARG(name), STR_ARG(type),
                      STR_ARG(walk->document->id), STR_ARG(preview));
}

static bool fail_value(const Walk *walk, const Field *field, const Json *value)
{
    return fail_field(walk, field->schema.name, str_from(field->type->name), value);
}

static bool refuse_object(const Walk *walk, const Field *field, const Json *value)
{
    error_set(walk->err, ERR_ILLEGAL_ARGUMENT, "Expected a value but found START_OBJECT");
    return fail_value(walk, field, value);
}

static bool reject_value(Walk *walk, const Field *field, const Json *value)
{
    if (field->is_constant && !field->constant.ptr) {
        new_fields_learn(&walk->new_fields, walk->sink.arena, field, value->text);
        return true;
    }
    if (field->ignore_malformed && error_kind_status(walk->err->kind) == 400)
        return value_sink_ignore(&walk->sink, field, walk->err);
    return fail_value(walk, field, value);
}

static inline bool index_value(Walk *walk, const Field *field, const Json *value)
{
    const Json *given = value->type == JSON_NULL ? field->null_value : value;
    return !given || LIKELY(field->type->index(field, given, &walk->sink, walk->err)) ||
           reject_value(walk, field, value);
}

static bool walk_unusual_member(Walk *walk, const MappingNode *object, Str name, const Json *value);
static bool walk_value(Walk *walk, const MappingNode *node, const Json *value);

static bool copy_value(Walk *walk, const Field *field, const Json *value)
{
    walk->copying = true;
    VEC_FOR_EACH(target, &field->copy_to) {
        const NestedObject *holder = mapping_nested_above(walk->mapping, *target);
        nesting_swap(&walk->nesting, holder, &walk->sink);
        if (!walk_unusual_member(walk, &walk->mapping->root, *target, value))
            return false;
        nesting_swap(&walk->nesting, holder, &walk->sink);
    }
    walk->copying = false;
    return true;
}

static inline bool index_in_multi_field(Walk *walk, const Field *parent, const Field *field,
                                        const Json *value)
{
    if (LIKELY(!parent->type->plain_values) || field->type == parent->type)
        return index_value(walk, field, value);
    const Json *plain = parent->type->plain_values(value, walk->sink.arena);
    if (!plain || plain->type != JSON_ARRAY)
        return !plain || index_value(walk, field, plain);
    JSON_FOR_EACH(element, plain)
        if (!index_value(walk, field, element))
            return false;
    return true;
}

static inline bool walk_scalar(Walk *walk, const MappingNode *leaf, const Json *value)
{
    if (!index_value(walk, leaf->field, value))
        return false;
    for (size_t i = 0; i < leaf->children.len; i++)
        if (!index_in_multi_field(walk, leaf->field, leaf->children.items[i]->field, value))
            return false;
    return LIKELY(leaf->field->copy_to.len == 0) || walk->copying ||
           copy_value(walk, leaf->field, value);
}

static bool walk_members(Walk *walk, const MappingNode *object, const Json *value)
{
    JSON_FOR_EACH(member, value) {
        const MappingNode *node = object_slot(object, member->key)->node;
        bool ok;
        if (LIKELY(node && node->field && !json_is_container(member)))
            ok = walk_scalar(walk, node, member);
        else
            ok = node && !object->flat ? walk_value(walk, node, member)
                                       : walk_unusual_member(walk, object, member->key, member);
        if (!ok)
            return false;
    }
    return true;
}

/* One nested document: an object, or with `name` the one member that a dotted key gives it. */
static bool walk_nested(Walk *walk, const MappingNode *object, Str name, const Json *value)
{
    NestedScope scope;
    if (!nesting_enter(&walk->nesting, &scope, walk->mapping, object->nested, value, &walk->sink,
                       walk->err))
        return false;
    bool ok = (name.len ? walk_unusual_member(walk, object, name, value)
                        : walk_members(walk, object, value)) &&
              nesting_leave(&walk->nesting, &walk->sink, walk->err);
    walk->nesting.scope = scope.outer;
    return ok;
}

static bool walk_value(Walk *walk, const MappingNode *node, const Json *value)
{
    if (node->disabled)
        return true;
    if (node->field && json_is_container(value) && field_takes_whole(node->field, value))
        return walk_scalar(walk, node, value);
    if (value->type == JSON_ARRAY) {
        JSON_FOR_EACH(element, value) {
            if (!walk_value(walk, node, element))
                return false;
        }
        return true;
    }
    if (node->field)
        return value->type == JSON_OBJECT ? refuse_object(walk, node->field, value)
                                          : walk_scalar(walk, node, value);
    if (node->nested && value->type == JSON_OBJECT)
        return walk_nested(walk, node, STR_NONE, value);
    if (value->type == JSON_OBJECT || value->type == JSON_NULL)
        return walk_members(walk, node, value);
    JsonPlace place = place_of(walk, value);
    return error_set(walk->err, ERR_DOCUMENT_PARSING,
                     "[%u:%u] object mapping for [%.*s] tried to parse field [%.*s] as object, but "
                     "found a concrete value",
                     place.line, place.column, STR_ARG(node->path), STR_ARG(node->name));
}

static bool walk_doc_count(Walk *walk, const Json *value)
{
    const Field *field = &walk->mapping->doc_count;
    if (value->type != JSON_INT || value->integer < 1 || value->integer > INT32_MAX ||
        walk->has_doc_count) {
        error_set(walk->err, ERR_ILLEGAL_ARGUMENT,
                  "Field [_doc_count] must be a single positive integer.");
        return fail_field(walk, field->path, field->path, value);
    }
    walk->has_doc_count = true;
    return value_sink_put(&walk->sink, field, STR_NONE, value->integer, walk->err);
}

static bool ignore_member(Walk *walk, const MappingNode *object, Str name, const Json *value)
{
    if (value->type == JSON_NULL || (value->type == JSON_ARRAY && value->len == 0))
        return true;
    name.len = unicode_prefix_len(name, FIELD_PATH_MAX);
    Arena *arena = walk->sink.arena;
    Str path = object->depth
                   ? arena_format(arena, "%.*s.%.*s", STR_ARG(object->path), STR_ARG(name))
                   : arena_copy_str(arena, name);
    return value_sink_ignore(&walk->sink, &(Field){.path = path}, walk->err) ||
           fail_document(walk, value);
}

/* `first` is the part of `name` before any dot. */
static bool walk_unmapped(Walk *walk, const MappingNode *object, Str first, Str name,
                          const Json *value)
{
    if (object->depth == 0 && str_equals(name, DOC_COUNT_FIELD))
        return walk_doc_count(walk, value);
    if (object->depth == 0 && field_name_is_reserved(first)) {
        error_set(walk->err, ERR_DOCUMENT_PARSING,
                  "Field [%.*s] is a metadata field and cannot be added inside a document. Use the "
                  "index API request parameters.",
                  STR_ARG(first));
        return fail_field(walk, first, first, value);
    }
    if (object->effective_dynamic == DYNAMIC_STRICT) {
        JsonPlace place = place_of(walk, value);
        return error_set(walk->err, ERR_STRICT_MAPPING,
                         "[%u:%u] mapping set to strict, dynamic introduction of [%.*s] within "
                         "[%.*s] is not allowed",
                         place.line, place.column, STR_ARG(first), STR_ARG(object->path));
    }
    if (object->effective_dynamic == DYNAMIC_FALSE)
        return !walk->mapping->series.enabled || walk->accepted ||
               series_check_unmapped(walk->mapping, object->depth ? object->path : STR_NONE, first,
                                     walk->err) ||
               fail_document(walk, value);
    if (walk->mapping->is_full)
        return ignore_member(walk, object, first, value);
    return new_fields_add(&walk->new_fields, walk->mapping, walk->sink.arena, object, name, value,
                          walk->err) ||
           fail_document(walk, value);
}

/* A member of an object without subobjects: one that is an object stands for dotted names. */
static bool walk_flat_member(Walk *walk, const MappingNode *object, Str name, const Json *value)
{
    if (name.len > FIELD_PATH_MAX ? !field_name_refuse_length(name, walk->err)
                                  : !field_name_check(&name, walk->err))
        return fail_document(walk, value);
    const MappingNode *node = object_slot(object, name)->node;
    if (!json_is_container(value) || (node && field_takes_whole(node->field, value)))
        return node ? walk_value(walk, node, value)
                    : walk_unmapped(walk, object, name, name, value);
    Buf dotted = {0};
    bool ok = true;
    JSON_FOR_EACH(child, value) {
        dotted.len = 0;
        buf_append_str(&dotted, name);
        if (value->type == JSON_OBJECT) {
            buf_append_char(&dotted, '.');
            buf_append_str(&dotted, child->key);
        }
        ok = ok && walk_flat_member(walk, object, buf_str(&dotted), child);
    }
    buf_free(&dotted);
    return ok;
}

/* A dotted name that goes on past a field gives it an object with the rest as its one key. */
static bool walk_inside_field(Walk *walk, const MappingNode *leaf, Str key, const Json *value)
{
    Json *object = arena_try_alloc_raw(walk->sink.arena, (value->span + 1) * sizeof *object,
                                       "dotted field", walk->err);
    if (!object)
        return false;
    *object = (Json){JSON_OBJECT, 1, value->span + 1, value->offset, .text = value->text};
    memcpy(object + 1, value, value->span * sizeof *object);
    object[1].key = key;
    return walk_value(walk, leaf, object);
}

/* A member whose name has dots, or is not in the mapping. */
static bool walk_unusual_member(Walk *walk, const MappingNode *object, Str name, const Json *value)
{
    /* A name that leads to a node part by part is a valid one, so most need no check. */
    for (Str rest = name; !object->disabled;) {
        if (object->flat)
            return walk_flat_member(walk, object, rest, value);
        Str first = str_slice(rest, 0, MIN(str_find(rest, '.'), rest.len));
        const MappingNode *node = object_slot(object, first)->node;
        if (node && first.len == rest.len)
            return walk_value(walk, node, value);
        if (!node || node->field || first.len + 1 == rest.len) {
            size_t untrimmed = name.len;
            if (!field_name_check(&name, walk->err))
                return fail_document(walk, value);
            rest.len -= MIN(untrimmed - name.len, rest.len);
            if (rest.len == 0) /* Only dots followed the object's name. */
                return walk_value(walk, object, value);
            if (!node)
                return walk_unmapped(walk, object, first, rest, value);
            return first.len == rest.len
                       ? walk_value(walk, node, value)
                       : walk_inside_field(walk, node, str_skip(rest, first.len + 1), value);
        }
        object = node;
        rest = str_skip(rest, first.len + 1);
        if (object->nested && !object->disabled && !walk->copying)
            return walk_nested(walk, object, rest, value);
    }
    return true;
}

static bool walk_document(Walk *walk, const Mapping *mapping, Arena *arena, const Json *root)
{
    walk->mapping = mapping;
    value_sink_begin(&walk->sink, arena, root->span, mapping->position_slots);
    walk->sink.ignored = &mapping->ignored;
    walk->sink.source = root;
    bool ok = walk_value(walk, &mapping->root, root);
    VEC_FOR_EACH(field, &mapping->constants)
        ok = ok && value_sink_put(&walk->sink, *field, (*field)->constant, 0, walk->err);
    new_fields_free(&walk->new_fields);
    return ok;
}

/* Takes over the fields of a walk that found no new ones. */
static bool finish_document(const Walk *walk, const Json *root, Document *document)
{
    const Mapping *mapping = walk->mapping;
    document->fields = walk->sink.fields.items;
    document->field_count = walk->sink.fields.len;
    document->nested = walk->nesting.documents.items;
    document->nested_count = walk->nesting.documents.len;
    if (mapping->series.timestamp && !walk->accepted &&
        !series_check_document(mapping, document, walk->err))
        return fail_document(walk, root);
    if (UNLIKELY(mapping_trims_source(mapping)) && !mapping->stores_whole) {
        document->residue = document->source;
        return source_trim(mapping, walk->sink.arena, &document->residue, walk->err);
    }
    return !mapping->series.enabled ||
           series_identify(mapping, root, walk->accepted, walk->sink.arena, document, walk->err);
}

/* A document that is refused must not change the mapping, so it is tried against the new one. If
 * that finds more new fields, or has no room for some, the update becomes the whole mapping. */
static bool try_update(const Walk *first, const Json *root, Str *update)
{
    Arena *arena = first->sink.arena, *scratch = arena_create_child(arena);
    Mapping *trial = mapping_retain(first->mapping);
    Str step = *update;
    bool ok = true;
    for (int round = 0; ok && step.len; round++) {
        const Json *definition = json_parse_padded(scratch, step, first->err);
        Mapping *next = definition ? mapping_merge_discovered(trial, definition, first->err) : NULL;
        mapping_release(trial);
        trial = next;
        arena_reset(scratch);
        Walk walk = {.document = first->document,
                     .new_fields.wanted = first->new_fields.wanted,
                     .accepted = first->accepted,
                     .err = first->err};
        ok = trial ? walk_document(&walk, trial, scratch, root) : fail_document(first, root);
        step = ok && walk.new_fields.by_path.len ? new_fields_update(&walk.new_fields, scratch)
                                                 : STR_NONE;
        if (step.len && round == DISCOVERY_ROUNDS_MAX)
            ok = error_set(first->err, ERR_DOCUMENT_PARSING,
                           "dynamic templates still add fields after [%d] rounds", round);
        Document tried = *first->document;
        ok = ok && (step.len || finish_document(&walk, root, &tried));
        if (ok && step.len == 0 && (round > 0 || trial->is_full))
            *update = (Str){memcpy(arena_alloc(arena, trial->json.len + JSON_PADDING),
                                   trial->json.ptr, trial->json.len),
                            trial->json.len};
    }
    mapping_release(trial);
    arena_free(scratch);
    return ok;
}

/* The JSON parser's reason opens with the place. */
static bool fail_syntax(Error *err)
{
    const char *end = err->reason[0] == '[' ? strstr(err->reason, "] ") : NULL;
    int place_len = end ? (int)(end - err->reason) + 2 : 0;
    return error_wrap(err, ERR_DOCUMENT_PARSING, "%.*sfailed to parse: %s", place_len, err->reason,
                      err->reason + place_len);
}

static bool check_array_objects(const Walk *walk, const Json *root, int64_t limit)
{
    int64_t count = 0;
    for (const Json *value = root + 1; root->span > limit && value < root + root->span; value++) {
        if (value->type == JSON_OBJECT && !value->key.ptr && ++count > limit) {
            error_set(walk->err, ERR_ILLEGAL_ARGUMENT,
                      "The total number of objects across all arrays in the document has exceeded "
                      "the allowed limit of [%lld]. This limit can be set by changing the [%s] "
                      "index level setting.",
                      (long long)limit, setting_array_objects_limit.name);
            return fail_document(walk, value);
        }
    }
    return true;
}

static ParseOutcome parse(const Mapping *mapping, const Json *templates, Arena *arena,
                          Document *document, bool accepted, Str *update, Error *err)
{
    const Json *root = json_parse_padded(arena, document->source, err);
    if (!root) {
        fail_syntax(err);
        return PARSE_FAILED;
    }
    Walk walk = {.document = document,
                 .new_fields.wanted = templates,
                 .nesting.unlimited = accepted,
                 .accepted = accepted,
                 .err = err};
    if (root->type != JSON_OBJECT) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "Malformed content, must start with an object");
        fail_document(&walk, root);
        return PARSE_FAILED;
    }
    if ((!accepted && !check_array_objects(&walk, root, mapping->array_objects_limit)) ||
        !walk_document(&walk, mapping, arena, root))
        return PARSE_FAILED;
    if (UNLIKELY(walk.new_fields.by_path.len)) {
        *update = new_fields_update(&walk.new_fields, arena);
        return try_update(&walk, root, update) ? PARSE_NEEDS_MAPPING : PARSE_FAILED;
    }
    return finish_document(&walk, root, document) ? PARSE_DONE : PARSE_FAILED;
}

bool document_guess_new_fields(const Mapping *mapping, const Json *templates, Arena *arena,
                               const Document *document, Str *update)
{
    Error ignored;
    const Json *root = json_parse_padded(arena, document->source, &ignored);
    Walk walk = {.document = document, .new_fields.wanted = templates, .err = &ignored};
    if (!root || root->type != JSON_OBJECT ||
        !check_array_objects(&walk, root, mapping->array_objects_limit) ||
        !walk_document(&walk, mapping, arena, root))
        return false;
    *update = new_fields_update(&walk.new_fields, arena);
    return true;
}

ParseOutcome document_parse(const Mapping *mapping, Arena *arena, Document *document, Str *update,
                            Error *err)
{
    return parse(mapping, NULL, arena, document, false, update, err);
}

ParseOutcome document_parse_with_templates(const Mapping *mapping, const Json *templates,
                                           Arena *arena, Document *document, Str *update,
                                           Error *err)
{
    return parse(mapping, templates, arena, document, false, update, err);
}

ParseOutcome document_parse_accepted(const Mapping *mapping, Arena *arena, Document *document,
                                     Str *update, Error *err)
{
    return parse(mapping, NULL, arena, document, true, update, err);
}
