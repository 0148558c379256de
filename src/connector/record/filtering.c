#include "connector/record/filtering.h"
#include "connector/source.h"
#include "connector/sync/rules.h"
#include <stdlib.h>

#define DEFAULT_RULE                                                                             \
    "{\"id\":\"DEFAULT\",\"order\":0,\"policy\":\"include\",\"field\":\"_\",\"rule\":\"regex\"," \
    "\"value\":\".*\"}"

enum { RULES_MAX = 1000 };

static const Shape snippet_shape[] = {
    {"created_at", .type = SHAPE_DATE, SHAPE_NULLABLE},
    {"updated_at", .type = SHAPE_DATE, SHAPE_NULLABLE},
    {"value", .type = SHAPE_CONTAINER, SHAPE_REQUIRED},
    {0},
};

static const Shape rule_shape[] = {
    {"created_at", .type = SHAPE_DATE, SHAPE_NULLABLE},
    {"updated_at", .type = SHAPE_DATE, SHAPE_NULLABLE},
    {"id", .type = SHAPE_TEXT, SHAPE_REQUIRED},
    {"order", .type = SHAPE_COUNT, SHAPE_REQUIRED},
    {"policy", .type = SHAPE_TEXT, SHAPE_REQUIRED, SHAPE_CHOICES("include", "exclude")},
    {"field", .type = SHAPE_TEXT, SHAPE_REQUIRED},
    {"rule", .type = SHAPE_TEXT, SHAPE_REQUIRED,
     SHAPE_CHOICES("equals", "starts_with", "ends_with", "contains", "regex", ">", "<")},
    {"value", .type = SHAPE_TEXT, SHAPE_REQUIRED},
    {0},
};

const Shape filtering_validation_shape[] = {
    {"state", .type = SHAPE_TEXT, SHAPE_REQUIRED, SHAPE_CHOICES("edited", "valid", "invalid")},
    {"errors", .type = SHAPE_LIST, SHAPE_REQUIRED,
     SHAPES({"ids", .type = SHAPE_TEXTS}, {"messages", .type = SHAPE_TEXTS})},
    {0},
};

static const Shape half_shape[] = {
    {"advanced_snippet", .type = SHAPE_OBJECT, SHAPE_REQUIRED, snippet_shape},
    {"rules", .type = SHAPE_LIST, SHAPE_REQUIRED, rule_shape},
    {"validation", .type = SHAPE_OBJECT, SHAPE_REQUIRED, filtering_validation_shape},
    {0},
};

const Shape filtering_domain_shape[] = {
    {"domain", .type = SHAPE_TEXT},
    {"active", .type = SHAPE_OBJECT, SHAPE_REQUIRED, half_shape},
    {"draft", .type = SHAPE_OBJECT, SHAPE_REQUIRED, half_shape},
    {0},
};

const Shape filtering_update_shape[] = {
    {"filtering", .type = SHAPE_LIST, 0, filtering_domain_shape},
    {"rules", .type = SHAPE_LIST, 0, rule_shape},
    {"advanced_snippet", .type = SHAPE_OBJECT, 0, snippet_shape},
    {0},
};

static Draft dated(Arena *arena, const Json *object)
{
    Draft draft = draft_of(arena, object);
    if (!json_is_present(json_get(object, "created_at")))
        record_stamp(&draft, "created_at");
    if (!json_is_present(json_get(object, "updated_at")))
        record_stamp(&draft, "updated_at");
    return draft;
}

static bool is_default_rule(const Json *rule)
{
    return str_is(json_get_text(rule, "id"), "DEFAULT") &&
           str_is(json_get_text(rule, "field"), "_") &&
           str_is(json_get_text(rule, "policy"), "include");
}

static int compare_rules(const void *a, const void *b)
{
    const Json *first = *(const Json *const *)a, *second = *(const Json *const *)b;
    int order =
        COMPARE(json_int_of(json_get(first, "order")), json_int_of(json_get(second, "order")));
    return order ? order : COMPARE(first, second);
}

/* Sorted, with the default rule last. `given` may be NULL. */
static const Json *ordered_rules(Arena *arena, const Json *given)
{
    VEC(const Json *) rules = {0};
    const Json *last = json_known(arena, DEFAULT_RULE);
    given = given ? given : json_known(arena, "[]");
    JSON_FOR_EACH(rule, given) {
        if (is_default_rule(rule))
            last = rule;
        else
            vec_push(arena, &rules, rule);
    }
    if (rules.len)
        qsort(rules.items, rules.len, sizeof(Json *), compare_rules);
    JsonWriter out = {0};
    int64_t next_order = 0;
    json_begin_array(&out);
    VEC_FOR_EACH(rule, &rules) {
        Draft draft = dated(arena, *rule);
        draft_write(&draft, NULL, &out);
        next_order = MIN(json_int_of(json_get(*rule, "order")), INT64_MAX - 1) + 1;
    }
    Draft draft = dated(arena, last);
    draft_set_int(&draft, "order", next_order);
    draft_write(&draft, NULL, &out);
    json_end_array(&out);
    return json_known_from_writer(arena, &out);
}

static void set_state(Draft *half, const char *state)
{
    Draft validation = draft_of(half->arena, json_known(half->arena, "{\"errors\":[]}"));
    draft_set_text(&validation, "state", state);
    draft_nest(half, "validation", &validation);
}

/* `others` is NULL, or an array whose first domain gives way. */
static const Json *with_first_domain(const Draft *first, const Json *others)
{
    JsonWriter out = {0};
    json_begin_array(&out);
    draft_write(first, NULL, &out);
    if (others)
        JSON_FOR_EACH(domain, others)
            if (domain != others + 1)
                json_value(&out, domain);
    json_end_array(&out);
    return json_known_from_writer(first->arena, &out);
}

const Json *filtering_default(Arena *arena)
{
    Draft half = draft_of(arena, NULL), domain = draft_of(arena, NULL);
    Draft snippet = dated(arena, json_known(arena, "{\"value\":{}}"));
    draft_nest(&half, "advanced_snippet", &snippet);
    draft_set(&half, "rules", ordered_rules(arena, NULL));
    set_state(&half, "valid");
    draft_set_text(&domain, "domain", "DEFAULT");
    draft_nest(&domain, "active", &half);
    draft_nest(&domain, "draft", &half);
    return with_first_domain(&domain, NULL);
}

const Json *filtering_active(const Json *filtering)
{
    return json_get(filtering + 1, "active");
}

static Draft draft_half(const Draft *connector)
{
    return draft_of(connector->arena, json_get(draft_get(connector, "filtering") + 1, "draft"));
}

static void put_half(Draft *connector, const char *key, const Draft *half)
{
    const Json *filtering = draft_get(connector, "filtering");
    Draft domain = draft_of(connector->arena, filtering + 1);
    if (!draft_get(&domain, "domain"))
        draft_set_text(&domain, "domain", "DEFAULT");
    draft_nest(&domain, key, half);
    draft_set(connector, "filtering", with_first_domain(&domain, filtering));
}

static bool take_whole(Draft *connector, const Json *whole, bool is_local, Error *err)
{
    if (whole->len == 0)
        return error_invalid_request(err, "[filtering] cannot be empty");
    if (is_local && whole->len > 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "more than one domain in [filtering] is not supported");
    /* Whichever half was edited is the one that is meant. */
    const Json *old_draft = json_get(draft_get(connector, "filtering") + 1, "draft");
    draft_set(connector, "filtering", json_copy(connector->arena, whole));
    Draft given = draft_half(connector), active = draft_of(given.arena, filtering_active(whole));
    if (is_local && json_is_same(draft_finish(&given), old_draft))
        put_half(connector, "draft", &active);
    return true;
}

bool filtering_update(Records *records, Draft *connector, const Json *body, Error *err)
{
    const Json *whole = json_get(body, "filtering"), *rules = json_get(body, "rules");
    const Json *snippet = json_get(body, "advanced_snippet");
    if (!whole == !(rules || snippet))
        return error_invalid_request(err,
                                     "give either [filtering], or [rules] or [advanced_snippet]");
    bool is_local = source_type_find(json_text_of(draft_get(connector, "service_type"))) != NULL;
    if (whole && !take_whole(connector, whole, is_local, err))
        return false;
    Draft half = draft_half(connector);
    if (rules && rules->len > RULES_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "more than %d [rules]", RULES_MAX);
    if (rules)
        draft_set(&half, "rules", ordered_rules(records->arena, rules));
    if (snippet) {
        Draft stamped = dated(records->arena, snippet);
        draft_nest(&half, "advanced_snippet", &stamped);
    }
    if (is_local && !sync_rules_compile(draft_get(&half, "rules"), records->arena, err))
        return false;
    if (is_local || !whole)
        set_state(&half, is_local ? "valid" : "edited");
    put_half(connector, "draft", &half);
    if (is_local)
        put_half(connector, "active", &half);
    return true;
}

bool filtering_set_validation(Records *records UNUSED, Draft *connector, const Json *body,
                              Error *err UNUSED)
{
    Draft half = draft_half(connector);
    draft_merge(&half, body);
    put_half(connector, "draft", &half);
    return true;
}

bool filtering_activate(Records *records UNUSED, Draft *connector, const Json *body UNUSED,
                        Error *err)
{
    Draft half = draft_half(connector);
    Str state = json_get_text(draft_get(&half, "validation"), "state");
    if (!str_is(state, "valid"))
        return error_set(err, ERR_STATUS,
                         "Filtering draft needs to pass validation in order to be activated. "
                         "Current validation state is [%.*s].",
                         STR_ARG(state));
    put_half(connector, "active", &half);
    return true;
}
