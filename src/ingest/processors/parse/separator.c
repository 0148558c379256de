#include "ingest/processors/parse/separator.h"

enum { PIECES_PER_CHECK = 1024 };

bool ingest_option_regex(const Json *options, const char *name, const Regex **regex, Arena *arena,
                         Error *err)
{
    Str pattern;
    return ingest_option_text(options, name, &pattern, err) &&
           ((*regex = pattern_compile(arena, pattern, 0, err)) ||
            error_wrap(err, ERR_PARSE, "[%s] Invalid regex pattern. %s", name, err->reason));
}

bool split_text(IngestRun *run, const Regex *separator, Str text, SplitMode mode,
                ScriptValue *pieces, Error *err)
{
    ScriptRun *values = run->doc->values;
    RegexMatcher *matcher = pattern_matcher(run->arena, separator);
    ScriptList *list = (*pieces = script_new_list(values, NULL, 0)).list;
    RegexOutcome outcome = REGEX_NO_MATCH;
    size_t from = 0;
    regex_begin(matcher, text);
    while (!(mode == SPLIT_ONCE && list->len) &&
           (outcome = regex_find(matcher, err)) == REGEX_MATCH) {
        Str match = regex_group(matcher, 0);
        size_t start = MAX((size_t)(match.ptr - text.ptr), from);
        if (start + match.len == 0)
            continue;
        script_list_add(values, *pieces, script_string(str_slice(text, from, start)));
        from = start + match.len;
        if (list->len % PIECES_PER_CHECK == 0 &&
            !(task_check(run->doc->task, err) && script_host_spend(values, 0, err)))
            return false;
    }
    script_list_add(values, *pieces, script_string(str_skip(text, from)));
    while (mode == SPLIT_TRIMMED && from > 0 && list->len && list->items[list->len - 1].len == 0)
        list->len--;
    return script_host_spend(values, regex_steps(matcher), err) && outcome != REGEX_FAILED;
}
