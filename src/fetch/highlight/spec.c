#include "fetch/highlight/spec.h"

static Str plain_pre[] = {STR_INIT("<em>")}, plain_post[] = {STR_INIT("</em>")};
#define STYLED(n) STR_INIT("<em class=\"hlt" #n "\">")
static Str styled_pre[] = {STYLED(1), STYLED(2), STYLED(3), STYLED(4), STYLED(5),
                           STYLED(6), STYLED(7), STYLED(8), STYLED(9), STYLED(10)};

static const struct {
    const char *name;
    size_t member;
    int min;
} counts[] = {
    {"fragment_size", offsetof(HighlightOptions, fragment_size), -1},
    {"number_of_fragments", offsetof(HighlightOptions, fragment_count), 0},
    {"fragment_offset", offsetof(HighlightOptions, fragment_offset), -1},
    {"no_match_size", offsetof(HighlightOptions, no_match_size), -1},
    {"phrase_limit", offsetof(HighlightOptions, phrase_limit), 0},
    {"boundary_max_scan", offsetof(HighlightOptions, boundary_max_scan), 0},
};

/* Reads which of two names is given; `second` says whether it is the latter. */
static bool read_either(const Json *member, const char *one, const char *other, bool *second,
                        Error *err)
{
    int choice;
    if (!json_read_choice(member, (const char *const[]){one, other, NULL}, &choice, err))
        return false;
    *second = choice;
    return true;
}

static bool read_tags(Arena *arena, const Json *member, StrList *tags, Error *err)
{
    return json_read_strings(member, arena, tags, err) &&
           (tags->len || error_set(err, ERR_PARSING, "pre_tags or post_tags must not be empty"));
}

static bool read_schema(const Json *member, HighlightOptions *options, Error *err)
{
    bool styled;
    if (!read_either(member, "default", "styled", &styled, err))
        return false;
    options->pre_tags =
        styled ? (StrList){styled_pre, COUNT_OF(styled_pre)} : (StrList){plain_pre, 1};
    options->post_tags = (StrList){plain_post, 1};
    return true;
}

static bool read_max_offset(const Json *member, int *offset, Error *err)
{
    if (!json_read_int(member, INT32_MIN, INT32_MAX, offset, err))
        return false;
    if (*offset > 0 || *offset == ANALYZE_TO_INDEX_LIMIT)
        return true;
    error_set(err, ERR_ILLEGAL_ARGUMENT, "[max_analyzed_offset] must be a positive integer, or -1");
    return error_wrap(err, ERR_CONTENT_PARSE,
                      "[highlight] failed to parse field [max_analyzed_offset]");
}

static bool read_choices(const Json *member, HighlightOptions *options, bool *known, Error *err)
{
    static const char *const kinds[] = {"unified", "plain", "fvh", NULL};
    static const char *const boundaries[] = {"chars", "word", "sentence", NULL};
    int choice = 0;
    bool ok = true;
    *known = true;
    if (json_key_is(member, "type")) {
        ok = json_read_choice(member, kinds, &choice, err);
        options->kind = (HighlighterKind)choice;
    } else if (json_key_is(member, "boundary_scanner")) {
        ok = json_read_choice(member, boundaries, &choice, err);
        options->boundary = (BoundaryKind)choice;
    } else if (json_key_is(member, "encoder")) {
        ok = read_either(member, "default", "html", &options->html, err);
    } else if (json_key_is(member, "fragmenter")) {
        ok = read_either(member, "span", "simple", &options->simple_fragmenter, err);
    } else if (json_key_is(member, "order")) {
        ok = read_either(member, "none", "score", &options->by_score, err);
    } else if (json_key_is(member, "tags_schema")) {
        ok = read_schema(member, options, err);
    } else {
        *known = false;
    }
    return ok;
}

/* Thai is the one language for which Java's rules for words and sentences differ. */
static bool check_locale(const Json *member, Error *err)
{
    Str tag;
    if (!json_read_string(member, &tag, err))
        return false;
    return !(str_is(tag, "th") || str_starts_with(tag, STR("th-"))) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "[boundary_scanner_locale] [%.*s] is not supported",
                     STR_ARG(tag));
}

static bool read_option(Arena *arena, const Json *member, HighlightOptions *options, Error *err)
{
    bool known, ok = read_choices(member, options, &known, err), without_effect;
    if (known)
        return ok;
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (json_key_is(member, counts[i].name))
            return json_read_int(member, counts[i].min, INT32_MAX,
                                 (int *)((char *)options + counts[i].member), err);
    if (json_key_is(member, "pre_tags"))
        return read_tags(arena, member, &options->pre_tags, err);
    if (json_key_is(member, "post_tags"))
        return read_tags(arena, member, &options->post_tags, err);
    if (json_key_is(member, "require_field_match"))
        return json_read_bool(member, &options->require_field_match, err);
    if (json_key_is(member, "max_analyzed_offset"))
        return read_max_offset(member, &options->max_analyzed_offset, err);
    if (json_key_is(member, "boundary_chars"))
        return json_read_string(member, &options->boundary_chars, err);
    if (json_key_is(member, "boundary_scanner_locale"))
        return check_locale(member, err);
    if (json_key_is(member, "matched_fields") && options->field.ptr)
        return json_read_strings(member, arena, &options->matched_fields, err);
    if (json_key_is(member, "highlight_query"))
        return (options->query = query_parse(arena, member, err));
    /* Elasticsearch also takes these and does nothing with them. */
    if (json_key_is(member, "force_source") || json_key_is(member, "highlight_filter"))
        return json_read_bool(member, &without_effect, err);
    return error_set(err, ERR_CONTENT_PARSE, "[%s] unknown field [%.*s]",
                     options->field.ptr ? "highlight_field" : "highlight", STR_ARG(member->key));
}

static bool read_options(Arena *arena, const Json *object, HighlightOptions *options, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object)
        if ((options->field.ptr || !json_key_is(member, "fields")) &&
            !read_option(arena, member, options, err))
            return false;
    return !json_get(object, "pre_tags") || json_get(object, "post_tags") ||
           error_set(err, ERR_PARSING, "pre_tags are set but post_tags are not set");
}

static bool read_fields(Arena *arena, const Json *object, const HighlightOptions *general,
                        HighlightSpec *spec, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(field, object) {
        HighlightOptions options = *general;
        options.field = field->key;
        if (!read_options(arena, field, &options, err))
            return false;
        vec_push(arena, spec, options);
    }
    return true;
}

bool highlight_spec_read(Arena *arena, const Json *json, HighlightSpec *spec, Error *err)
{
    HighlightOptions general = {.pre_tags = {plain_pre, 1},
                                .post_tags = {plain_post, 1},
                                .require_field_match = true,
                                .fragment_size = 100,
                                .fragment_count = 5,
                                .fragment_offset = -1,
                                .phrase_limit = 256,
                                .boundary = BOUNDARY_DEFAULT,
                                .boundary_chars = STR(".,!? \t\n"),
                                .boundary_max_scan = 20};
    if (!read_options(arena, json, &general, err))
        return false;
    const Json *fields = json_get(json, "fields");
    if (!fields || fields->type != JSON_ARRAY)
        return !fields || read_fields(arena, fields, &general, spec, err);
    JSON_FOR_EACH(item, fields)
        if (!read_fields(arena, item, &general, spec, err))
            return false;
    return true;
}
