#include "ingest/metadata.h"
#include "json/compose.h"

enum { INDEX, ID, ROUTING, VERSION, VERSION_TYPE, SEQ_NO, PRIMARY_TERM, TEMPLATES, KEY_COUNT };
enum { FIRST_CONDITION = VERSION, ANY_VERSION = -3 };

static const Str keys[KEY_COUNT] = {STR_INIT("_index"),           STR_INIT("_id"),
                                    STR_INIT("_routing"),         STR_INIT("_version"),
                                    STR_INIT("_version_type"),    STR_INIT("_if_seq_no"),
                                    STR_INIT("_if_primary_term"), STR_INIT("_dynamic_templates")};

/* KEY_COUNT for a field of the source. */
static int place_of(Str key)
{
    if (key.len == 0 || key.ptr[0] != '_')
        return KEY_COUNT;
    int place = 0;
    while (place < KEY_COUNT && !str_equals(key, keys[place]))
        place++;
    return place;
}

static int place_of_value(ScriptValue key)
{
    return key.type == SCRIPT_STRING ? place_of(script_str(key)) : KEY_COUNT;
}

bool ingest_is_metadata(Str key)
{
    return place_of(key) < KEY_COUNT;
}

/* One pass over the keys costs less than a look-up for each condition. */
static int find_condition(const IngestDoc *doc)
{
    ScriptValue key, value;
    for (uint32_t cursor = 0; script_map_next(doc->ctx, &cursor, &key, &value);) {
        int place = place_of_value(key);
        if (place >= FIRST_CONDITION && place < KEY_COUNT)
            return place;
    }
    return KEY_COUNT;
}

bool ingest_refuse_conditions(IngestDoc *doc, Error *err)
{
    int place = find_condition(doc);
    return place == KEY_COUNT ||
           error_set(err, ERR_DOCUMENT_PARSING,
                     "Field [%.*s] is a metadata field and cannot be added inside a document",
                     STR_ARG(keys[place]));
}

static void put(IngestDoc *doc, int place, ScriptValue value)
{
    script_map_put(doc->values, doc->ctx, keys[place], value);
}

void ingest_put_conditions(IngestDoc *doc, Condition condition, const Json *templates)
{
    if (condition.kind == CONDITION_SEQ_NO) {
        put(doc, SEQ_NO, script_long(condition.stamp.seq_no));
        put(doc, PRIMARY_TERM, script_long(condition.stamp.primary_term));
    } else if (condition.kind >= CONDITION_EXTERNAL) {
        put(doc, VERSION, script_long(condition.stamp.version));
        put(doc, VERSION_TYPE,
            script_string(condition.kind == CONDITION_EXTERNAL ? STR("external")
                                                               : STR("external_gte")));
    }
    if (templates)
        put(doc, TEMPLATES, script_from_json(doc->values, templates));
}

/* A template gives a number as text. Leaves `number` as it is for null. */
static bool read_number(const ScriptValue *given, int place, int64_t *number, Error *err)
{
    ScriptValue value = given[place];
    if (script_is_integer(value))
        *number = value.integer;
    return value.type == SCRIPT_NULL || script_is_integer(value) ||
           (value.type == SCRIPT_STRING && str_to_int64(script_str(value), number)) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] must be a whole number",
                     STR_ARG(keys[place]));
}

static const char *find_problem(Condition wanted, bool creates)
{
    bool external = wanted.kind != CONDITION_NONE, compares = wanted.stamp.seq_no >= 0;
    if (external ? wanted.stamp.version < 0 : wanted.stamp.version != ANY_VERSION)
        return "a [_version] of 0 or more and an external [_version_type] need each other";
    if (compares ? wanted.stamp.primary_term <= 0 : wanted.stamp.primary_term != 0)
        return "[_if_seq_no] and [_if_primary_term] need each other";
    if (external && compares)
        return "compare and write operations can not use versioning";
    if (creates && (external || compares))
        return "create operations take no [_version] or [_if_seq_no]. use index instead";
    return NULL;
}

static bool read_condition(IngestDoc *doc, const ScriptValue *given, Condition *condition,
                           Error *err)
{
    Condition wanted = {.stamp = {.seq_no = -1, .version = ANY_VERSION}};
    Str type;
    if (!read_number(given, VERSION, &wanted.stamp.version, err) ||
        !read_number(given, SEQ_NO, &wanted.stamp.seq_no, err) ||
        !read_number(given, PRIMARY_TERM, &wanted.stamp.primary_term, err) ||
        (given[VERSION_TYPE].type != SCRIPT_NULL &&
         !(script_text(doc->values, given[VERSION_TYPE], &type, err) &&
           version_type_parse(type, &wanted.kind, err))))
        return false;
    const char *problem = find_problem(wanted, condition->kind == CONDITION_ABSENT);
    if (problem)
        return error_invalid_request(err, "%s", problem);
    if (wanted.stamp.seq_no >= 0)
        wanted.kind = CONDITION_SEQ_NO;
    if (wanted.kind != CONDITION_NONE)
        *condition = wanted;
    return true;
}

static bool read_templates(IngestDoc *doc, ScriptValue given, const Json **templates, Arena *arena,
                           Error *err)
{
    const Json *json = ingest_doc_json(doc, given, err);
    if (!json)
        return false;
    bool ok = json->type == JSON_OBJECT;
    JSON_FOR_EACH(name, json)
        ok &= name->type == JSON_STRING;
    if (ok)
        *templates = json_copy(arena, json);
    return ok || error_set(err, ERR_ILLEGAL_ARGUMENT,
                           "[_dynamic_templates] must be an object that holds strings");
}

bool ingest_take_conditions(IngestDoc *doc, Condition *condition, const Json **templates,
                            Arena *arena, Error *err)
{
    *templates = NULL;
    if (condition->kind != CONDITION_ABSENT)
        *condition = (Condition){0};
    if (find_condition(doc) == KEY_COUNT)
        return true;
    ScriptValue given[KEY_COUNT] = {0};
    for (int place = FIRST_CONDITION; place < KEY_COUNT; place++) {
        given[place] = script_map_get(doc->values, doc->ctx, keys[place]);
        script_map_remove(doc->values, doc->ctx, keys[place]);
    }
    return read_condition(doc, given, condition, err) &&
           (given[TEMPLATES].type == SCRIPT_NULL ||
            read_templates(doc, given[TEMPLATES], templates, arena, err));
}

static bool put_member(IngestDoc *doc, Str key, ScriptValue value, JsonWriter *out, Error *err)
{
    json_key_str(out, key);
    return script_write_json(doc->values, value, out, err);
}

bool ingest_put_outcome(IngestDoc *doc, JsonWriter *out, Error *err)
{
    Str text;
    for (int place = 0; place < KEY_COUNT; place++) {
        ScriptValue value = script_map_get(doc->values, doc->ctx, keys[place]);
        if (place == VERSION && value.type == SCRIPT_NULL)
            value = script_int(ANY_VERSION);
        if (value.type == SCRIPT_NULL)
            continue;
        if ((place != TEMPLATES && !script_text(doc->values, value, &text, err)) ||
            !put_member(doc, keys[place], place == TEMPLATES ? value : script_string(text), out,
                        err))
            return false;
    }
    json_put_object(out, "_source");
    ScriptValue key, value;
    for (uint32_t cursor = 0; script_map_next(doc->ctx, &cursor, &key, &value);)
        if (place_of_value(key) == KEY_COUNT &&
            !(script_text(doc->values, key, &text, err) && put_member(doc, text, value, out, err)))
            return false;
    json_end_object(out);
    return put_member(doc, STR("_ingest"), doc->ingest, out, err);
}

ScriptValue ingest_swap_fact(IngestDoc *doc, Str key, ScriptValue value)
{
    ScriptValue before = script_map_get(doc->values, doc->ingest, key);
    script_map_put(doc->values, doc->ingest, key, value);
    return before;
}

void ingest_restore_fact(IngestDoc *doc, Str key, ScriptValue before)
{
    if (before.type == SCRIPT_NULL)
        script_map_remove(doc->values, doc->ingest, key);
    else
        script_map_put(doc->values, doc->ingest, key, before);
}
