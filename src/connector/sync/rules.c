#include "connector/sync/rules.h"
#include "base/hash.h"
#include "base/regex.h"
#include "base/vec.h"
#include "codec/date/format.h"
#include <stdlib.h>

typedef enum Test {
    TEST_EQUALS,
    TEST_STARTS_WITH,
    TEST_ENDS_WITH,
    TEST_CONTAINS,
    TEST_REGEX,
    TEST_GREATER,
    TEST_LESS,
    TEST_ANYTHING,
} Test;

static const char *const test_names[] = {"equals", "starts_with", "ends_with", "contains",
                                         "regex",  ">",           "<",         NULL};
static const char *const policy_names[] = {"include", "exclude", NULL};

typedef struct Rule {
    int64_t order;
    size_t position;
    bool excludes;
    Test test;
    Str field, text;
    /* What else the text can be read as. */
    const Regex *regex;
    const Json *number;
    bool is_date;
    Instant date;
} Rule;

struct SyncRules {
    Rule *items; /* In the order in which they are tried. */
    size_t len, capacity;
};

static bool read_date(Str text, Instant *date)
{
    /* A bare number would pass for a year, or for milliseconds. */
    enum { YEAR_DIGITS = 4 };
    return text.len > YEAR_DIGITS && text.ptr[YEAR_DIGITS] == '-' &&
           date_try_parse(&(DateReading){.format = &date_format_default}, text, date);
}

static bool is_number(const Json *value)
{
    return value && (value->type == JSON_INT || value->type == JSON_REAL);
}

static const Json *required(const Json *rule, const char *key, Error *err)
{
    const Json *member = json_get(rule, key);
    if (!member)
        error_set(err, ERR_ILLEGAL_ARGUMENT, "a sync rule needs a [%s]", key);
    return member;
}

static bool read_condition(const Json *json, Rule *rule, Arena *arena, Error *err)
{
    const Json *member;
    int test;
    if (!(member = required(json, "rule", err)) ||
        !json_read_choice(member, test_names, &test, err) ||
        !(member = required(json, "field", err)) || !json_read_string(member, &rule->field, err) ||
        !(member = required(json, "value", err)) || !json_read_string(member, &rule->text, err))
        return false;
    rule->test = (Test)test;
    if (rule->field.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "the [field] of a sync rule is empty");
    if (rule->test == TEST_REGEX)
        return (rule->regex = regex_compile(arena, rule->text, 0, err)) != NULL;
    Error no_number;
    const Json *parsed = json_parse(arena, rule->text, &no_number);
    rule->number = is_number(parsed) ? parsed : NULL;
    rule->is_date = read_date(rule->text, &rule->date);
    return true;
}

static bool read_rule(const Json *json, Rule *rule, Arena *arena, Error *err)
{
    const Json *order = json_get(json, "order"), *policy;
    int choice;
    if (!json_expect(json, JSON_OBJECT, err) || !(policy = required(json, "policy", err)) ||
        !json_read_choice(policy, policy_names, &choice, err) ||
        (order && !json_read_int64(order, &rule->order, err)) ||
        !read_condition(json, rule, arena, err))
        return false;
    rule->excludes = choice == 1;
    /* The rule that every connector starts with takes what the others leave. */
    if (str_is(rule->field, "_") && rule->test == TEST_REGEX && str_is(rule->text, ".*")) {
        rule->test = TEST_ANYTHING;
        rule->order = INT64_MAX;
    }
    return true;
}

static int compare_rules(const void *left, const void *right)
{
    const Rule *a = left, *b = right;
    return a->order != b->order ? COMPARE(a->order, b->order) : COMPARE(a->position, b->position);
}

const SyncRules *sync_rules_compile(const Json *json, Arena *arena, Error *err)
{
    SyncRules *rules = arena_new(arena, SyncRules);
    if (!json)
        return rules;
    if (!json_expect(json, JSON_ARRAY, err))
        return NULL;
    JSON_FOR_EACH(element, json) {
        Rule rule = {.position = rules->len};
        if (!read_rule(element, &rule, arena, err))
            return NULL;
        vec_push(arena, rules, rule);
    }
    if (rules->len > 1)
        qsort(rules->items, rules->len, sizeof(Rule), compare_rules);
    /* An inclusion matters only before an exclusion. */
    while (rules->len > 0 && !rules->items[rules->len - 1].excludes)
        rules->len--;
    return rules;
}

bool sync_rules_exclude_any(const SyncRules *rules)
{
    return rules->len > 0;
}

uint64_t sync_rules_digest(const SyncRules *rules)
{
    uint64_t digest = 0;
    VEC_FOR_EACH(rule, rules) {
        digest = hash_mix(digest + 1 + (uint64_t)rule->test * 2 + rule->excludes);
        digest = hash_bytes(rule->field.ptr, rule->field.len, digest);
        digest = hash_bytes(rule->text.ptr, rule->text.len, digest);
    }
    return digest;
}

static double real_of(const Json *number)
{
    return number->type == JSON_INT ? (double)number->integer : number->real;
}

/* How the value stands to the rule's, read as the value's type. False if it cannot be. */
static bool compare_to_rule(const Json *value, const Rule *rule, int *order)
{
    Instant date;
    if (value->type == JSON_STRING && rule->is_date && read_date(value->text, &date))
        *order = COMPARE(instant_nanos(date), instant_nanos(rule->date));
    else if (value->type == JSON_STRING)
        *order = str_compare(value->text, rule->text);
    else if (value->type == JSON_BOOL)
        *order = value->boolean - str_equals_ignoring_case(rule->text, STR("true"));
    else if (!rule->number)
        return false;
    else if (value->type == JSON_INT && rule->number->type == JSON_INT)
        *order = COMPARE(value->integer, rule->number->integer);
    else
        *order = COMPARE(real_of(value), real_of(rule->number));
    return value->type != JSON_BOOL || str_equals_ignoring_case(rule->text, STR("true")) ||
           str_equals_ignoring_case(rule->text, STR("false"));
}

static RegexOutcome match_start(const Regex *regex, Str text, Arena *scratch, Error *err)
{
    RegexMatcher *matcher = regex_matcher_create(scratch, regex);
    regex_begin(matcher, text);
    RegexOutcome outcome = regex_find(matcher, err);
    return outcome == REGEX_MATCH && regex_group(matcher, 0).ptr != text.ptr ? REGEX_NO_MATCH
                                                                             : outcome;
}

static bool passes(const Rule *rule, const Json *value)
{
    Str text = value->text;
    int order;
    switch (rule->test) {
    case TEST_STARTS_WITH:
        return str_starts_with(text, rule->text);
    case TEST_ENDS_WITH:
        return str_ends_with(text, rule->text);
    case TEST_CONTAINS:
        return memmem(text.ptr, text.len, rule->text.ptr, rule->text.len) != NULL;
    default:
        return compare_to_rule(value, rule, &order) && (rule->test == TEST_EQUALS    ? order == 0
                                                        : rule->test == TEST_GREATER ? order > 0
                                                                                     : order < 0);
    }
}

/* An array or an object matches if any value within it does. */
static RegexOutcome match(const Rule *rule, const Json *document, Arena *scratch, Error *err)
{
    if (rule->test == TEST_ANYTHING)
        return REGEX_MATCH;
    const Json *member = json_get_str(document, rule->field);
    for (const Json *value = member; member && value < member + member->span; value++) {
        if (value->type == JSON_NULL || json_is_container(value))
            continue;
        RegexOutcome outcome = rule->regex ? match_start(rule->regex, value->text, scratch, err)
                               : passes(rule, value) ? REGEX_MATCH
                                                     : REGEX_NO_MATCH;
        if (outcome != REGEX_NO_MATCH)
            return outcome;
    }
    return REGEX_NO_MATCH;
}

bool sync_rules_judge(const SyncRules *rules, const Json *document, Arena *scratch, bool *included,
                      Error *err)
{
    *included = true;
    VEC_FOR_EACH(rule, rules) {
        RegexOutcome outcome = match(rule, document, scratch, err);
        if (outcome == REGEX_NO_MATCH)
            continue;
        *included = !rule->excludes;
        return outcome == REGEX_MATCH;
    }
    return true;
}
