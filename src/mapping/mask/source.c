/* A source without its hidden fields. An object or an array that loses all it had goes too. */
#include "mapping/definition/tree.h"
#include "mapping/mask/rules.h"

typedef struct Sifting {
    const Mapping *masked;
    const Masking *masking;
    Buf path;
    JsonWriter out;
} Sifting;

/* The mapped field that a place in the source belongs to. */
typedef struct Owner {
    const MappingNode *node; /* NULL outside any. */
    bool shows;              /* Otherwise it is hidden, but for some keys if it is flattened. */
} Owner;

static Owner owner_named(const Sifting *sifting, Str path)
{
    const MappingNode *node = str_map_get(&sifting->masking->whole->nodes, path);
    if (!node || !node->field || node->is_multi_field)
        return (Owner){0};
    return (Owner){node, str_map_get(&sifting->masked->nodes, path) != NULL};
}

/* A key with dots may begin in an object and end inside a field's value. */
static Owner find_owner(const Sifting *sifting, size_t parent_len)
{
    Str path = buf_str(&sifting->path);
    Owner owner = owner_named(sifting, path);
    for (size_t end = parent_len + 1; !owner.node && end < MIN(path.len, FIELD_PATH_MAX + 1U);
         end++)
        if (path.ptr[end] == '.')
            owner = owner_named(sifting, str_slice(path, 0, end));
    return owner;
}

static bool shows_leaf(const Sifting *sifting, Owner owner)
{
    Str path = buf_str(&sifting->path);
    if (owner.node && owner.node->path.len == path.len)
        return owner.shows;
    return mask_allows(&sifting->masking->mask, path, owner.node ? owner.node->path : path);
}

static bool write_value(Sifting *sifting, const Json *value, Owner owner);

static bool write_member(Sifting *sifting, const Json *member, Owner owner)
{
    /* A document's parser drops these dots too. */
    Str name = member->key;
    while (str_ends_with(name, STR(".")))
        name.len--;
    size_t parent_len = sifting->path.len;
    if (parent_len)
        buf_append_char(&sifting->path, '.');
    buf_append_str(&sifting->path, name);
    if (!owner.node)
        owner = find_owner(sifting, parent_len);
    bool shown =
        !owner.node || owner.shows || str_map_get(&sifting->masking->by_keys, owner.node->path);
    if (shown) {
        json_key_str(&sifting->out, member->key);
        shown = write_value(sifting, member, owner);
    }
    sifting->path.len = parent_len;
    return shown;
}

/* Returns false if what it wrote is to be taken back. */
static bool write_value(Sifting *sifting, const Json *value, Owner owner)
{
    JsonWriter *out = &sifting->out;
    bool is_object = value->type == JSON_OBJECT, any = false;
    if (json_is_container(value)) {
        (is_object ? json_begin_object : json_begin_array)(out);
        JSON_FOR_EACH(child, value) {
            JsonMark mark = json_mark(out);
            if ((is_object ? write_member : write_value)(sifting, child, owner))
                any = true;
            else
                json_rewind(out, mark);
        }
        (is_object ? json_end_object : json_end_array)(out);
        /* Nested objects are known by their places. */
        return any || (is_object && mapping_nested(sifting->masked, buf_str(&sifting->path))) ||
               (value->len == 0 && shows_leaf(sifting, owner));
    }
    if (!shows_leaf(sifting, owner))
        return false;
    json_value(out, value);
    return true;
}

bool source_mask(const Mapping *mapping, Arena *arena, Str *source, Error *err)
{
    if (!mapping->masking)
        return true;
    const Json *document = json_parse_padded(arena, *source, err);
    if (!document)
        return false;
    Sifting sifting = {mapping, .masking = mapping->masking};
    write_value(&sifting, document, (Owner){0});
    const Buf *text = &sifting.out.buf;
    *source = (Str){arena_copy(arena, text->data, text->len + JSON_PADDING), text->len};
    buf_free(&sifting.out.buf);
    buf_free(&sifting.path);
    return true;
}
