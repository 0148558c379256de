#include "fetch/nested_source.h"
#include "base/map.h"
#include "base/vec.h"

struct NestedSources {
    SourceLoader *reader;
    Arena *arena;
    const Segment *segment;
    uint32_t doc;
    const Json *root;
    StrMap families; /* Of ObjectList, by Family, within `root`. */
};

/* A nested object in a source: `value` itself, or one whose only member is `value` under `key`, as
 * a dotted name gives. */
typedef struct SourceObject {
    const Json *value;
    Str key;
} SourceObject;

static uint32_t offset_in_parent(const Segment *level, uint32_t doc, uint32_t *parent)
{
    const Segment *above = segment_parent(level);
    *parent = level_ancestor(above, level, doc);
    return doc - level_descendants(above, level, (DocRange){*parent, *parent + 1}).first;
}

static Str path_in_parent(const Segment *level)
{
    size_t above = segment_path(segment_parent(level)).len;
    Str path = segment_path(level);
    return str_skip(path, MIN(above ? above + 1 : 0, path.len));
}

/* Returns the number of objects that it leaves open. */
static unsigned open_identity(const Segment *level, uint32_t doc, JsonWriter *out)
{
    if (!segment_parent(level))
        return 0;
    uint32_t parent, offset = offset_in_parent(level, doc, &parent);
    unsigned depth = open_identity(segment_parent(level), parent, out);
    json_put_object(out, "_nested");
    json_put_string(out, "field", path_in_parent(level));
    json_put_int(out, "offset", offset);
    return depth + 1;
}

void nested_put_identity(const Segment *level, uint32_t doc, JsonWriter *out)
{
    for (unsigned depth = open_identity(level, doc, out); depth > 0; depth--)
        json_end_object(out);
}

NestedSources *nested_sources_create(SourceLoader *reader, Arena *arena)
{
    NestedSources *sources = arena_new(arena, NestedSources);
    sources->reader = reader;
    sources->arena = arena_create_child(arena);
    return sources;
}

/* The objects of one level under one parent. */
typedef struct Family {
    const Segment *level;
    uint64_t parent;
} Family;

/* In the order in which the document's walk met them. */
typedef VEC(SourceObject) ObjectList;

static void list_value(Arena *arena, ObjectList *objects, const Json *value, Str path);

static void list_member(Arena *arena, ObjectList *objects, Str key, const Json *value, Str path)
{
    while (str_ends_with(key, STR(".")))
        key.len--;
    if (key.len > path.len && key.ptr[path.len] == '.' && str_starts_with(key, path))
        vec_push(arena, objects, (SourceObject){value, str_skip(key, path.len + 1)});
    else if (str_starts_with(path, key) && (key.len == path.len || path.ptr[key.len] == '.'))
        list_value(arena, objects, value, str_skip(path, MIN(key.len + 1, path.len)));
}

static void list_value(Arena *arena, ObjectList *objects, const Json *value, Str path)
{
    if (value->type == JSON_OBJECT && path.len == 0) {
        vec_push(arena, objects, (SourceObject){value, STR_NONE});
        return;
    }
    JSON_FOR_EACH(child, value) {
        if (value->type == JSON_ARRAY)
            list_value(arena, objects, child, path);
        else
            list_member(arena, objects, child->key, child, path);
    }
}

static const ObjectList *list_family(NestedSources *sources, Family family, SourceObject parent)
{
    Str key = {(const char *)&family, sizeof family}, path = path_in_parent(family.level);
    ObjectList *objects = str_map_get(&sources->families, key);
    if (objects)
        return objects;
    objects = arena_new(sources->arena, ObjectList);
    str_map_put(sources->arena, &sources->families, arena_copy_str(sources->arena, key), objects);
    if (parent.key.len)
        list_member(sources->arena, objects, parent.key, parent.value, path);
    else if (parent.value)
        list_value(sources->arena, objects, parent.value, path);
    return objects;
}

static bool load_root(NestedSources *sources, const Segment *root, uint32_t doc, Error *err)
{
    if (sources->root && sources->segment == root && sources->doc == doc)
        return true;
    arena_reset(sources->arena);
    sources->families = (StrMap){0};
    sources->segment = root;
    sources->doc = doc;
    Str source;
    sources->root = source_load(sources->reader, NULL, root, doc, &source, err)
                        ? json_parse_padded(sources->arena, source, err)
                        : NULL;
    return sources->root != NULL;
}

/* Its value is NULL if the source lacks it. */
static bool find_object(NestedSources *sources, const Segment *level, uint32_t doc,
                        SourceObject *object, Error *err)
{
    if (!segment_parent(level)) {
        bool ok = load_root(sources, level, doc, err);
        *object = (SourceObject){sources->root, STR_NONE};
        return ok;
    }
    uint32_t parent, offset = offset_in_parent(level, doc, &parent);
    if (!find_object(sources, segment_parent(level), parent, object, err))
        return false;
    const ObjectList *siblings = list_family(sources, (Family){level, parent}, *object);
    *object = offset < siblings->len ? siblings->items[offset] : (SourceObject){0};
    return true;
}

/* Moves what was written into the arena. */
static Str take_padded(JsonWriter *text, Arena *arena)
{
    Str copy = {arena_copy(arena, text->buf.data, text->buf.len + JSON_PADDING), text->buf.len};
    buf_free(&text->buf);
    return copy;
}

bool nested_source_read(NestedSources *sources, const Segment *level, uint32_t doc, Arena *arena,
                        Str *source, Error *err)
{
    SourceObject object;
    if (!find_object(sources, level, doc, &object, err))
        return false;
    JsonWriter text = {0};
    size_t depth = 0;
    for (Str rest = segment_path(level); rest.len; depth++) {
        size_t len = MIN(str_find(rest, '.'), rest.len);
        json_begin_object(&text);
        json_key_str(&text, str_slice(rest, 0, len));
        rest = str_skip(rest, MIN(len + 1, rest.len));
    }
    if (object.key.len) {
        json_begin_object(&text);
        json_key_str(&text, object.key);
        depth++;
    }
    if (object.value)
        json_value(&text, object.value);
    else
        json_raw(&text, STR("{}"));
    for (; depth > 0; depth--)
        json_end_object(&text);
    *source = take_padded(&text, arena);
    return true;
}

bool nested_source_write(const SourceFilter *filter, Str path, Str source, Arena *scratch,
                         JsonWriter *out, Error *err)
{
    JsonWriter text = {0};
    if (!source_filter_write(filter, source, scratch, &text, err)) {
        buf_free(&text.buf);
        return false;
    }
    const Json *object = json_parse_padded(scratch, take_padded(&text, scratch), err);
    if (!object)
        return false;
    for (size_t at = 0; at <= path.len && object->len > 0; at++)
        object += at == path.len || path.ptr[at] == '.';
    json_value(out, object);
    return true;
}
