#include "shard/reparse.h"
#include "base/vec.h"

typedef struct Salvage {
    const Mapping *mapping;
    Arena *arena;
    const Document *document;
    JsonWriter path; /* The open objects that lead to the value at hand. */
    JsonWriter kept; /* The document without the values that fail. */
    VEC(FieldValues) fields;
} Salvage;

static bool parse_whole(const Mapping *mapping, Arena *arena, Document *document)
{
    Str update;
    Error err;
    return document_parse_accepted(mapping, arena, document, &update, &err) == PARSE_DONE;
}

/* Parses a document that has nothing but `value`, in its place. */
static bool keep_value(Salvage *salvage, const Json *value, size_t depth)
{
    Buf *text = &salvage->path.buf;
    size_t path_len = text->len;
    json_value(&salvage->path, value);
    for (size_t i = 0; i < depth; i++)
        json_end_object(&salvage->path);
    Document piece = {.id = salvage->document->id, .routing = salvage->document->routing};
    piece.source =
        (Str){arena_copy(salvage->arena, text->data, text->len + JSON_PADDING), text->len};
    text->len = path_len;
    salvage->path.needs_comma = false;
    if (!parse_whole(salvage->mapping, salvage->arena, &piece))
        return false;
    for (size_t i = 0; i < piece.field_count; i++)
        vec_push(salvage->arena, &salvage->fields, piece.fields[i]);
    return true;
}

/* Whether the value is a container that would parse in its place if it were empty. */
static bool may_hold_values(Salvage *salvage, const Json *value, size_t depth)
{
    Json empty = {
        .type = value->type, .span = 1, .text = value->type == JSON_ARRAY ? STR("[]") : STR("{}")};
    return json_is_container(value) && keep_value(salvage, &empty, depth);
}

static void keep_children(Salvage *salvage, const Json *parent, size_t depth)
{
    size_t path_len = salvage->path.buf.len;
    bool is_object = parent->type == JSON_OBJECT;
    (is_object ? json_begin_object : json_begin_array)(&salvage->kept);
    JSON_FOR_EACH(child, parent) {
        JsonMark mark = json_mark(&salvage->kept);
        if (is_object) {
            json_key_str(&salvage->kept, child->key);
            json_begin_object(&salvage->path);
            json_key_str(&salvage->path, child->key);
        }
        if (keep_value(salvage, child, depth + is_object))
            json_value(&salvage->kept, child);
        else if (may_hold_values(salvage, child, depth + is_object))
            keep_children(salvage, child, depth + is_object);
        else
            json_rewind(&salvage->kept, mark);
        salvage->path.buf.len = path_len;
    }
    (is_object ? json_end_object : json_end_array)(&salvage->kept);
}

void document_reparse(const Mapping *mapping, Arena *arena, Document *document)
{
    if (parse_whole(mapping, arena, document))
        return;
    Salvage salvage = {.mapping = mapping, .arena = arena, .document = document};
    Error err;
    const Json *root = json_parse_padded(arena, document->source, &err);
    if (root && root->type == JSON_OBJECT)
        keep_children(&salvage, root, 0);
    buf_free(&salvage.path.buf);

    /* Nested objects stay whole only if what is kept is parsed as one document. */
    Document kept = {.id = document->id, .routing = document->routing};
    buf_reserve(&salvage.kept.buf, JSON_PADDING);
    kept.source =
        (Str){arena_copy(arena, salvage.kept.buf.data, salvage.kept.buf.len + JSON_PADDING),
              salvage.kept.buf.len};
    buf_free(&salvage.kept.buf);
    if (!parse_whole(mapping, arena, &kept)) {
        kept.fields = salvage.fields.items;
        kept.field_count = salvage.fields.len;
    }
    kept.source = document->source;
    kept.mark = document->mark;
    kept.residue = kept.tsid.len ? document->source : STR_NONE;
    *document = kept;
}
