#include "mapping/definition/templates.h"
#include "base/vec.h"
#include "mapping/mapping.h"

enum { TEMPLATES_MAX = 1000, ALL_KINDS = (1 << DETECTED_KINDS) - 1 };

static const char *const kind_names[] = {"object",  "string", "long",   "double",
                                         "boolean", "date",   "binary", NULL};

typedef enum Test { MATCH, UNMATCH, PATH_MATCH, PATH_UNMATCH, TEST_COUNT } Test;

static const char *const test_names[] = {"match", "unmatch", "path_match", "path_unmatch"};

typedef struct Patterns {
    StrList texts;
    const Regex **regexes; /* NULL for globs. */
} Patterns;

struct DynamicTemplate {
    Str name;
    unsigned kinds; /* A bit for each DetectedKind. */
    Patterns tests[TEST_COUNT];
    const Json *definition;
};

const char *detected_type_name(DetectedKind kind)
{
    return kind == DETECTED_STRING ? "text" : kind == DETECTED_DOUBLE ? "float" : kind_names[kind];
}

static bool read_kinds(const Json *value, Arena *arena, unsigned *kinds, Error *err)
{
    StrList names = {0};
    if (value && !json_read_strings(value, arena, &names, err))
        return false;
    *kinds = 0;
    VEC_FOR_EACH(name, &names) {
        Json text = json_of_string(value->key, *name);
        int kind = 0;
        if (!str_is(*name, "*") && !json_read_choice(&text, kind_names, &kind, err))
            return false;
        *kinds |= str_is(*name, "*") ? ALL_KINDS : 1U << kind;
    }
    return true;
}

static bool read_patterns(const Json *value, bool regular, Arena *arena, Patterns *patterns,
                          Error *err)
{
    if (value && !json_read_strings(value, arena, &patterns->texts, err))
        return false;
    if (regular)
        patterns->regexes = arena_array(arena, const Regex *, patterns->texts.len + 1);
    for (size_t i = 0; regular && i < patterns->texts.len; i++)
        if (!(patterns->regexes[i] = regex_compile(arena, patterns->texts.items[i], 0, err)))
            return false;
    return true;
}

static bool check_members(const Json *body, Error *err)
{
    static const char *const others[] = {"mapping", "match_pattern", "match_mapping_type",
                                         "unmatch_mapping_type"};
    JSON_FOR_EACH(member, body) {
        bool known = false;
        for (size_t i = 0; i < TEST_COUNT; i++)
            known |= json_key_is(member, test_names[i]) || json_key_is(member, others[i]);
        if (!known)
            return error_set(err, ERR_MAPPER_PARSING,
                             "Illegal or unsupported dynamic template parameter: [%.*s]",
                             STR_ARG(member->key));
    }
    const Json *definition = json_get(body, "mapping");
    return (definition && definition->type == JSON_OBJECT) ||
           error_set(err, ERR_MAPPER_PARSING, "template [%.*s] must have [mapping] set",
                     STR_ARG(body->key));
}

static bool parse_template(DynamicTemplate *template, const Json *entry, Arena *arena, Error *err)
{
    if (entry->type != JSON_OBJECT || entry->len != 1 || entry[1].type != JSON_OBJECT)
        return error_set(err, ERR_MAPPER_PARSING, "A dynamic template must be defined with a name");
    const Json *body = entry + 1, *syntax = json_get(body, "match_pattern");
    const Json *kinds = json_get(body, "match_mapping_type");
    int regular = 0;
    unsigned refused;
    if (!check_members(body, err) ||
        (syntax && !json_read_choice(syntax, (const char *const[]){"simple", "regex", NULL},
                                     &regular, err)) ||
        !read_kinds(kinds, arena, &template->kinds, err) ||
        !read_kinds(json_get(body, "unmatch_mapping_type"), arena, &refused, err))
        return false;
    for (size_t i = 0; i < TEST_COUNT; i++)
        if (!read_patterns(json_get(body, test_names[i]), regular, arena, &template->tests[i], err))
            return false;
    /* One that asks for nothing is used only by name. */
    if (!kinds &&
        (refused || template->tests[MATCH].texts.len || template->tests[PATH_MATCH].texts.len))
        template->kinds = ALL_KINDS;
    template->kinds &= ~refused;
    template->name = body->key;
    template->definition = json_get(body, "mapping");
    return true;
}

bool templates_parse(DynamicTemplates *templates, const Json *array, Arena *arena, Error *err)
{
    if (array->type != JSON_ARRAY)
        return error_set(err, ERR_MAPPER_PARSING,
                         "Dynamic template syntax error. An array of named objects is expected.");
    if (array->len > TEMPLATES_MAX)
        return error_set(err, ERR_MAPPER_PARSING,
                         "[dynamic_templates] may have at most [%d] entries", TEMPLATES_MAX);
    JsonWriter text = {0};
    json_value(&text, array);
    *templates = (DynamicTemplates){arena_array(arena, DynamicTemplate, array->len + 1), 0,
                                    buf_move_to_arena(&text.buf, arena)};
    if (!(array = json_parse(arena, templates->json, err)))
        return false;
    JSON_FOR_EACH(entry, array)
        if (!parse_template(&templates->items[templates->len++], entry, arena, err))
            return false;
    return true;
}

static bool can_define(const DynamicTemplate *template, DetectedKind kind, const Settings *settings,
                       Error *err)
{
    JsonWriter text = {0};
    json_begin_object(&text);
    json_put_object(&text, "properties");
    json_key(&text, "__dynamic__");
    template_write_definition(template, &(NewField){.kind = kind}, &text);
    json_end_object(&text);
    json_end_object(&text);
    Arena *scratch = arena_create(NULL);
    const Json *definition = json_parse_padded(scratch, buf_str(&text.buf), err);
    Mapping *trial = definition ? mapping_restore(NULL, definition, settings, err) : NULL;
    bool ok = trial;
    mapping_release(trial);
    arena_free(scratch);
    buf_free(&text.buf);
    return ok;
}

bool templates_check(const DynamicTemplates *templates, const Settings *settings, Error *err)
{
    VEC_FOR_EACH(template, templates) {
        Str text = template->definition->text;
        bool ok = memmem(text.ptr, text.len, "{name}", strlen("{name}"));
        unsigned kinds = template->kinds ? template->kinds : ALL_KINDS;
        for (DetectedKind kind = 0; !ok && kind < DETECTED_KINDS; kind++)
            ok = kinds >> kind & 1 && can_define(template, kind, settings, err);
        if (!ok)
            return error_wrap(err, ERR_MAPPER_PARSING,
                              "dynamic template [%.*s] has invalid content: %s",
                              STR_ARG(template->name), err->reason);
    }
    return true;
}

static RegexOutcome match_any(const Patterns *patterns, Str text, Arena *scratch, Error *err)
{
    RegexOutcome outcome = REGEX_NO_MATCH;
    for (size_t i = 0; outcome == REGEX_NO_MATCH && i < patterns->texts.len; i++) {
        if (patterns->regexes) {
            Arena *arena = arena_create_child(scratch);
            RegexMatcher *matcher = regex_matcher_create(arena, patterns->regexes[i]);
            regex_begin(matcher, text);
            outcome = regex_match_whole(matcher, err);
            arena_free(arena);
        } else if (str_matches_glob(text, patterns->texts.items[i])) {
            outcome = REGEX_MATCH;
        }
    }
    return outcome;
}

static RegexOutcome match_template(const DynamicTemplate *template, const NewField *field,
                                   Arena *scratch, Error *err)
{
    if (!(template->kinds >> field->kind & 1))
        return REGEX_NO_MATCH;
    for (Test test = 0; test < TEST_COUNT; test++) {
        if (template->tests[test].texts.len == 0)
            continue;
        RegexOutcome outcome = match_any(
            &template->tests[test], test < PATH_MATCH ? field->name : field->path, scratch, err);
        if (outcome == REGEX_FAILED)
            return outcome;
        if ((outcome == REGEX_MATCH) != (test == MATCH || test == PATH_MATCH))
            return REGEX_NO_MATCH;
    }
    return REGEX_MATCH;
}

bool templates_find(const DynamicTemplates *templates, const NewField *field, Str wanted,
                    Arena *scratch, const DynamicTemplate **found, Error *err)
{
    *found = NULL;
    VEC_FOR_EACH(template, templates) {
        RegexOutcome outcome = !wanted.len ? match_template(template, field, scratch, err)
                               : str_equals(wanted, template->name) ? REGEX_MATCH
                                                                    : REGEX_NO_MATCH;
        if (outcome != REGEX_NO_MATCH) {
            *found = template;
            return outcome == REGEX_MATCH;
        }
    }
    return !wanted.len ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Can't find dynamic template for dynamic template name [%.*s] of field [%.*s]",
                     STR_ARG(wanted), STR_ARG(field->path));
}

static void write_filled(Str text, const NewField *field, void (*write)(JsonWriter *, Str),
                         JsonWriter *out)
{
    static const Str marks[] = {STR_INIT("{name}"), STR_INIT("{dynamic_type}"),
                                STR_INIT("{dynamicType}")};
    Buf filled = {0};
    while (text.len) {
        size_t mark = 0;
        while (mark < COUNT_OF(marks) && !str_starts_with(text, marks[mark]))
            mark++;
        bool plain = mark == COUNT_OF(marks);
        buf_append_str(&filled, plain       ? str_slice(text, 0, 1)
                                : mark == 0 ? field->name
                                            : str_from(detected_type_name(field->kind)));
        text = str_skip(text, plain ? 1 : marks[mark].len);
    }
    write(out, buf_str(&filled));
    buf_free(&filled);
}

static void write_value(const Json *value, const NewField *field, JsonWriter *out);

static void write_children(const Json *container, const NewField *field, JsonWriter *out)
{
    JSON_FOR_EACH(child, container) {
        if (container->type == JSON_OBJECT)
            write_filled(child->key, field, json_key_str, out);
        write_value(child, field, out);
    }
}

static void write_value(const Json *value, const NewField *field, JsonWriter *out)
{
    if (json_is_container(value)) {
        (value->type == JSON_OBJECT ? json_begin_object : json_begin_array)(out);
        write_children(value, field, out);
        (value->type == JSON_OBJECT ? json_end_object : json_end_array)(out);
    } else if (value->type == JSON_STRING) {
        write_filled(value->text, field, json_string, out);
    } else {
        json_value(out, value);
    }
}

void template_write_definition(const DynamicTemplate *template, const NewField *field,
                               JsonWriter *out)
{
    const Json *type = json_get(template->definition, "type");
    json_begin_object(out);
    if (!type)
        json_put_text(out, "type", detected_type_name(field->kind));
    bool is_date = !type || str_is(type->text, "date") || str_is(type->text, "{dynamic_type}");
    if (field->format && is_date && !json_get(template->definition, "format"))
        json_put_string(out, "format", date_format_pattern(field->format));
    write_children(template->definition, field, out);
    json_end_object(out);
}
