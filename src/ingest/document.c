#include "ingest/document.h"
#include "codec/date/format.h"

static const Str address_keys[] = {STR_INIT("_index"), STR_INIT("_id"), STR_INIT("_routing")};

static void free_text(void *text)
{
    buf_free(text);
}

IngestDoc *ingest_doc_create(Task *task, Arena *arena)
{
    IngestDoc *doc = arena_new(arena, IngestDoc);
    doc->values = script_host_create(SCRIPT_FOR_INGEST, task, arena);
    doc->task = task;
    doc->scratch = arena_create_child(arena);
    doc->text.buf.budget = arena_budget(arena);
    arena_defer(arena, free_text, &doc->text.buf);
    return doc;
}

bool ingest_doc_load(IngestDoc *doc, const IngestAddress *address, Str source, Error *err)
{
    script_reset(doc->values);
    arena_reset(doc->scratch);
    doc->dropped = false;
    const Json *json = json_parse_padded(doc->scratch, source, err);
    if (!json)
        return error_wrap(err, ERR_DOCUMENT_PARSING, "%s", err->reason);
    if (json->type != JSON_OBJECT)
        return error_set(err, ERR_DOCUMENT_PARSING, "a document must be an object");
    doc->ctx = script_from_json(doc->values, json);
    const Str parts[] = {address->index, address->id, address->routing};
    for (size_t i = 0; i < COUNT_OF(address_keys); i++) {
        if (script_map_find(doc->values, doc->ctx, address_keys[i]))
            return error_set(err, ERR_DOCUMENT_PARSING,
                             "Field [%.*s] is a metadata field and cannot be added inside a "
                             "document",
                             STR_ARG(address_keys[i]));
        if (parts[i].len)
            script_map_put(doc->values, doc->ctx, address_keys[i], script_string(parts[i]));
    }
    doc->text.buf.len = 0;
    date_print(&date_format_default, NULL, (Instant){.millis = clock_epoch_millis()},
               &doc->text.buf);
    doc->ingest = script_new_map(doc->values);
    script_map_put(doc->values, doc->ingest, STR("timestamp"),
                   script_copy_string(doc->values, buf_str(&doc->text.buf)));
    return true;
}

bool ingest_doc_address(IngestDoc *doc, IngestAddress *address, Error *err)
{
    Str *parts[] = {&address->index, &address->id, &address->routing};
    for (size_t i = 0; i < COUNT_OF(address_keys); i++) {
        ScriptValue value = script_map_get(doc->values, doc->ctx, address_keys[i]);
        *parts[i] = STR_NONE;
        if (value.type > SCRIPT_STRING)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] must be a string",
                             STR_ARG(address_keys[i]));
        if (value.type != SCRIPT_NULL && !script_text(doc->values, value, parts[i], err))
            return false;
    }
    return true;
}

static bool write_text(IngestDoc *doc, ScriptValue value, Error *err)
{
    json_rewind(&doc->text, (JsonMark){0});
    return script_write_json(doc->values, value, &doc->text, err);
}

bool ingest_doc_finish(IngestDoc *doc, IngestAddress *address, Str *source, Error *err)
{
    if (!ingest_doc_address(doc, address, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(address_keys); i++)
        script_map_remove(doc->values, doc->ctx, address_keys[i]);
    bool ok = write_text(doc, doc->ctx, err);
    *source = buf_str(&doc->text.buf);
    return ok;
}

const Json *ingest_doc_json(IngestDoc *doc, ScriptValue value, Error *err)
{
    return write_text(doc, value, err) ? json_parse(doc->scratch, buf_str(&doc->text.buf), err)
                                       : NULL;
}

static ScriptValue root_of(const IngestDoc *doc, Str *path)
{
    bool ingest = str_starts_with(*path, STR("_ingest."));
    if (ingest || str_starts_with(*path, STR("_source.")))
        *path = str_skip(*path, str_find(*path, '.') + 1);
    return ingest ? doc->ingest : doc->ctx;
}

static ScriptValue *child_of(IngestDoc *doc, ScriptValue parent, Str name)
{
    int64_t place;
    if (parent.type == SCRIPT_MAP)
        return script_map_find(doc->values, parent, name);
    if (parent.type != SCRIPT_LIST || !str_to_int64(name, &place) || place < 0 ||
        place >= parent.list->len)
        return NULL;
    return &parent.list->items[place];
}

/* Goes down by the shortest key that is present, as far as there is one. */
static ScriptValue flexible_parent_of(IngestDoc *doc, ScriptValue parent, Str *path)
{
    for (size_t len = 0, names = 0; len < path->len && names < JSON_MAX_DEPTH;) {
        if (path->ptr[len++] != '.')
            continue;
        names++;
        const ScriptValue *child = child_of(doc, parent, str_slice(*path, 0, len - 1));
        if (child) {
            parent = *child;
            *path = str_skip(*path, len);
            len = 0;
        }
    }
    return parent;
}

/* What holds the last name of `path`, which becomes that name. Null when there is nothing. */
static ScriptValue parent_of(IngestDoc *doc, Str *path, bool create)
{
    ScriptValue parent = root_of(doc, path);
    if (doc->flexible)
        return flexible_parent_of(doc, parent, path);
    for (size_t dot; (dot = str_find(*path, '.')) != STR_NOT_FOUND;) {
        Str name = str_slice(*path, 0, dot);
        const ScriptValue *child = child_of(doc, parent, name);
        if (!child && !(create && parent.type == SCRIPT_MAP))
            return script_null();
        ScriptValue next = child ? *child : script_new_map(doc->values);
        if (!child)
            script_map_put(doc->values, parent, name, next);
        parent = next;
        *path = str_skip(*path, dot + 1);
    }
    return parent;
}

ScriptValue *ingest_find(IngestDoc *doc, Str path)
{
    ScriptValue parent = parent_of(doc, &path, false);
    return child_of(doc, parent, path);
}

/* The first name of an absent path that leads nowhere. */
static Str missing_name(IngestDoc *doc, Str path)
{
    ScriptValue root = root_of(doc, &path);
    Str name = path;
    for (const ScriptValue *at = &root; at && str_split_next(&path, '.', &name);)
        at = child_of(doc, *at, name);
    return name;
}

ScriptValue *ingest_require(IngestDoc *doc, Str path, Error *err)
{
    ScriptValue *value = ingest_find(doc, path);
    if (!value)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "field [%.*s] not present as part of path [%.*s]",
                  STR_ARG(missing_name(doc, path)), STR_ARG(path));
    return value;
}

bool ingest_set(IngestDoc *doc, Str path, ScriptValue value, Error *err)
{
    size_t depth = 0;
    for (size_t i = 0; i < path.len; i++)
        depth += path.ptr[i] == '.';
    if (path.len == 0 || path.ptr[path.len - 1] == '.' || depth >= JSON_MAX_DEPTH)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "path [%.*s] is not valid", STR_ARG(path));
    Str name = path;
    ScriptValue parent = parent_of(doc, &name, true), *slot = child_of(doc, parent, name);
    if (slot)
        *slot = value;
    else if (parent.type == SCRIPT_MAP)
        script_map_put(doc->values, parent, name, value);
    else
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "cannot set [%.*s] as part of path [%.*s]: its parent is no object, and "
                         "no list with such a place",
                         STR_ARG(name), STR_ARG(path));
    return true;
}

void ingest_remove(IngestDoc *doc, Str path)
{
    ScriptValue parent = parent_of(doc, &path, false);
    const ScriptValue *slot = child_of(doc, parent, path);
    if (slot && parent.type == SCRIPT_MAP)
        script_map_remove(doc->values, parent, path);
    else if (slot)
        script_list_remove(doc->values, parent, (uint32_t)(slot - parent.list->items));
}

ScriptValue ingest_parent(IngestDoc *doc, Str path)
{
    return parent_of(doc, &path, false);
}
