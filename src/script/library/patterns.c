/* Pattern and Matcher. */
#include "base/regex.h"
#include "script/library/library.h"
#include "script/run/containers.h"
#include "script/run/evaluate.h"
#include "script/run/text.h"

typedef struct TextMatcher {
    const Regex *regex;
    RegexMatcher *inner;
    ScriptValue text;
    bool matched;
} TextMatcher;

static TextMatcher *matcher_open(ScriptRun *run, ScriptValue pattern, ScriptValue text)
{
    enum { ENGINE_BYTES = 1024 };
    TextMatcher *matcher = run_alloc(run, sizeof *matcher);
    *matcher = (TextMatcher){pattern.constant, regex_matcher_create(run->values, pattern.constant),
                             text, false};
    run->bytes += ENGINE_BYTES + 16 * regex_group_count(pattern.constant);
    regex_begin(matcher->inner, script_str(text));
    return matcher;
}

static ScriptValue advance(ScriptRun *run, TextMatcher *matcher, bool whole)
{
    enum { CALL_STEPS = 20 };
    Error err;
    uint64_t before = regex_steps(matcher->inner);
    RegexOutcome outcome =
        whole ? regex_match_whole(matcher->inner, &err) : regex_find(matcher->inner, &err);
    matcher->matched = outcome == REGEX_MATCH;
    if (outcome == REGEX_FAILED)
        return run_halt(run, "%s", err.reason);
    size_t skipped = matcher->matched ? 0 : matcher->text.len / BYTES_PER_STEP;
    TRY(run_spend(run, CALL_STEPS + skipped + regex_steps(matcher->inner) - before));
    return script_boolean(matcher->matched);
}

ScriptValue pattern_test(ScriptRun *run, ScriptValue pattern, ScriptValue text, bool whole)
{
    return advance(run, matcher_open(run, pattern, text), whole);
}

static ScriptValue new_matcher(const Call *call)
{
    return object_value(SCRIPT_MATCHER, matcher_open(call->run, call->self, call->args[0]));
}

static ScriptValue source(const Call *call)
{
    return script_string(regex_pattern(call->self.constant));
}

static ScriptValue find(const Call *call)
{
    return advance(call->run, call->self.object, call->variant);
}

static ScriptValue group_count(const Call *call)
{
    return script_int((int32_t)regex_group_count(((const TextMatcher *)call->self.object)->regex));
}

static size_t offset_in(const TextMatcher *matcher, Str part)
{
    return (size_t)(part.ptr - matcher->text.text);
}

enum { GROUP_TEXT, GROUP_START, GROUP_END };

static ScriptValue group(const Call *call)
{
    const TextMatcher *matcher = call->self.object;
    ScriptValue which = call->count ? call->args[0] : script_int(0);
    int64_t number = which.type == SCRIPT_STRING
                         ? regex_group_number(matcher->regex, script_str(which))
                         : which.integer;
    if (!matcher->matched)
        return run_throw(call->run, "IllegalState", "No match found");
    if (number < 0 || number > regex_group_count(matcher->regex))
        return run_throw(call->run, "IndexOutOfBounds", "No such group");
    Str part = regex_group(matcher->inner, (uint32_t)number);
    if (!part.ptr)
        return call->variant == GROUP_TEXT ? script_null() : script_int(-1);
    size_t start = offset_in(matcher, part);
    if (call->variant == GROUP_TEXT)
        return string_slice(matcher->text, start, start + part.len);
    size_t end = start + (call->variant == GROUP_END ? part.len : 0);
    return script_int((int32_t)string_length(call->run, string_slice(matcher->text, 0, end)));
}

static ScriptValue expand(ScriptRun *run, const TextMatcher *matcher, ScriptValue replacement)
{
    if (replacement.type == SCRIPT_FUNCTION)
        return call_with(run, replacement, object_value(SCRIPT_MATCHER, matcher));
    Error err;
    size_t start = run->text.len;
    bool ok = regex_expand(matcher->inner, script_str(replacement), &run->text, &err);
    run->steps += replacement.len;
    return text_take(run, start,
                     ok ? script_null() : run_throw_error(run, "IllegalArgument", &err));
}

static ScriptValue replace(ScriptRun *run, TextMatcher *matcher, ScriptValue replacement,
                           bool first_only)
{
    Builder result = {.text = script_string(STR(""))};
    size_t copied = 0;
    regex_begin(matcher->inner, script_str(matcher->text));
    while (TRY(advance(run, matcher, false)).integer) {
        Str match = regex_group(matcher->inner, 0);
        size_t start = MAX(offset_in(matcher, match), copied);
        TRY(builder_append(run, &result, string_slice(matcher->text, copied, start)));
        TRY(builder_append(run, &result, TRY(expand(run, matcher, replacement))));
        copied = offset_in(matcher, match) + match.len;
        if (first_only)
            break;
    }
    TRY(builder_append(run, &result, string_slice(matcher->text, copied, matcher->text.len)));
    return result.text;
}

static ScriptValue replace_matches(const Call *call)
{
    return replace(call->run, call->self.object, call->args[0], call->variant);
}

static ScriptValue replace_in_string(const Call *call)
{
    return replace(call->run, matcher_open(call->run, call->args[0], call->self), call->args[1],
                   call->variant);
}

static ScriptValue split(const Call *call)
{
    ScriptRun *run = call->run;
    ScriptValue text = call->args[0];
    ScriptList *parts = list_new(run, 4).list;
    TextMatcher *matcher = matcher_open(run, call->self, text);
    int64_t limit = call->count > 1 ? call->args[1].integer : 0;
    size_t from = 0;
    while (parts->len + 1 != limit && TRY(advance(run, matcher, false)).integer) {
        Str match = regex_group(matcher->inner, 0);
        size_t start = offset_in(matcher, match);
        if (start + match.len > 0)
            list_add(run, parts, string_slice(text, from, MAX(start, from)));
        from = start + match.len;
    }
    list_add(run, parts, string_slice(text, from, text.len));
    while (limit == 0 && from > 0 && parts->len && parts->items[parts->len - 1].len == 0)
        parts->len--;
    return object_value(SCRIPT_ARRAY, parts);
}

const Method pattern_methods[] = {
    METHOD("matcher", ON(PATTERN), "s", new_matcher),
    METHOD("pattern", ON(PATTERN), "", source),
    METHOD("split", ON(PATTERN), "s", split),
    METHOD("split", ON(PATTERN), "si", split),
    METHOD("find, matches", ON(MATCHER), "", find),
    METHOD("groupCount", ON(MATCHER), "", group_count),
    METHOD("group, start, end", ON(MATCHER), "", group),
    METHOD("group, start, end", ON(MATCHER), "i", group),
    METHOD("namedGroup", ON(MATCHER), "s", group),
    METHOD("replaceAll, replaceFirst", ON(MATCHER), "s", replace_matches),
    METHOD("replaceAll, replaceFirst", ON(STRING), "pf", replace_in_string),
    {0},
};
