#include "base/regex.h"
#include "base/memory.h"
#include "base/regex_notation.h"
#include <ctype.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum {
    PATTERN_MAX_BYTES = 16 << 10,
    QUOTED_MAX_BYTES = 200,
    BASE_STEPS = 1000000,
    STEPS_PER_BYTE = 200,
    QUICK_PATTERN_MAX_BYTES = 128 << 10,
    QUICK_BASE_STEPS_MAX = 20000000,
    QUICK_STEPS_PER_BYTE = 32,
    QUICK_WORK = 1 << 24, /* The bytes that may be scanned without counting. */
    QUICK_LIMIT_MIN = 16,
    QUICK_LIMIT_PER_BYTE = 16,
    CHECKED_BYTES_PER_STEP = 64,
    BACKTRACK_MAX_KB = 16 << 10,
    /* What replacing may add to a text. */
    GROWTH_MAX_BYTES = 64 << 20,
};

struct Regex {
    pcre2_code *code;
    pcre2_code *quick; /* Without callouts, for well-formed text. May be NULL. */
    Str pattern, literal;
    unsigned flags;
    uint32_t group_count;
};

struct RegexMatcher {
    const Regex *regex;
    pcre2_match_data *data;
    PCRE2_SIZE *bounds; /* Of the groups, in `data`. */
    pcre2_match_context *context;
    Str text;
    bool may_be_quick;
    size_t next;     /* Where the next search starts. */
    size_t position; /* Of the last step. */
    uint64_t steps, step_limit;
};

bool regex_parse_flags(Str names, unsigned *flags, Error *err)
{
    static const char *const known[] = {
        "CASE_INSENSITIVE",  "MULTILINE",  "DOTALL",       "COMMENTS",
        "LITERAL",           "UNIX_LINES", "UNICODE_CASE", "UNICODE_CHARACTER_CLASS",
        "UNICODE_CHAR_CLASS"};
    *flags = 0;
    for (Str name; str_split_next(&names, '|', &name);) {
        name = str_trim(name);
        size_t i = 0;
        while (i < COUNT_OF(known) && !str_equals_ignoring_case(name, str_from(known[i])))
            i++;
        if (i < COUNT_OF(known))
            *flags |= MIN(1U << i, (unsigned)REGEX_UNICODE_CLASSES);
        else if (name.len)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown or unsupported regex flag [%.*s]",
                             STR_ARG(name));
    }
    return true;
}

static void free_code(void *code)
{
    pcre2_code_free(code);
}

/* NULL on failure. */
static pcre2_code *compile_code(Arena *arena, Str text, uint32_t options, unsigned flags,
                                int *fault)
{
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    pcre2_set_newline(context, flags & REGEX_UNIX_LINES ? PCRE2_NEWLINE_LF : PCRE2_NEWLINE_ANYCRLF);
    PCRE2_SIZE fault_at;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text.ptr, text.len, options, fault, &fault_at, context);
    pcre2_compile_context_free(context);
    if (code) {
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* Without it, the interpreter runs. */
        arena_defer(arena, free_code, code);
    }
    return code;
}

static size_t native_size(const pcre2_code *code)
{
    size_t size = 0;
    pcre2_pattern_info(code, PCRE2_INFO_JITSIZE, &size);
    return size;
}

/* The only text that the pattern matches, if that is plain to see. */
static Str literal_of(Str pattern)
{
    if (pattern.len == 2 && pattern.ptr[0] == '\\' && ispunct((unsigned char)pattern.ptr[1]))
        return str_skip(pattern, 1);
    return strcspn(pattern.ptr, "\\^$.|?*+()[]{}") == pattern.len ? pattern : STR_NONE;
}

const Regex *regex_compile(Arena *arena, Str pattern, unsigned flags, Error *err)
{
    int max_bytes = flags & REGEX_QUICK ? QUICK_PATTERN_MAX_BYTES : PATTERN_MAX_BYTES;
    if (pattern.len > (size_t)max_bytes) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "a regular expression may have at most [%d] bytes",
                  max_bytes);
        return NULL;
    }
    uint32_t options = PCRE2_UTF | (flags & REGEX_CASE_INSENSITIVE ? PCRE2_CASELESS : 0) |
                       (flags & REGEX_QUICK ? PCRE2_USE_OFFSET_LIMIT : 0);
    Buf text = {0};
    buf_reserve(&text, pattern.len);
    if (flags & REGEX_LITERAL) {
        options |= PCRE2_LITERAL;
        buf_append_str(&text, pattern);
    } else {
        options |= PCRE2_NEVER_BACKSLASH_C | (flags & REGEX_MULTILINE ? PCRE2_MULTILINE : 0) |
                   (flags & REGEX_DOTALL ? PCRE2_DOTALL : 0) |
                   (flags & REGEX_COMMENTS ? PCRE2_EXTENDED : 0) |
                   (flags & REGEX_UNICODE_CLASSES ? PCRE2_UCP : 0);
        regex_translate(pattern, &text);
    }
    /* PCRE2's own match limit starts afresh at each position, so callouts count the steps. */
    int fault;
    Regex regex = {.code = compile_code(arena, buf_str(&text),
                                        options | PCRE2_MATCH_INVALID_UTF | PCRE2_AUTO_CALLOUT,
                                        flags, &fault),
                   .flags = flags};
    if (regex.code && flags & REGEX_QUICK)
        regex.quick = compile_code(arena, buf_str(&text), options, flags, &fault);
    buf_free(&text);
    if (!regex.code) {
        PCRE2_UCHAR message[128];
        pcre2_get_error_message(fault, message, sizeof message);
        error_set(err, ERR_ILLEGAL_ARGUMENT, "invalid regular expression [%.*s%s]: %s",
                  (int)MIN(pattern.len, QUOTED_MAX_BYTES), pattern.ptr,
                  pattern.len > QUOTED_MAX_BYTES ? "..." : "", (const char *)message);
        return NULL;
    }
    if (regex.quick && native_size(regex.quick) == 0)
        regex.quick = NULL;
    regex.pattern = arena_copy_str(arena, pattern);
    if (flags == REGEX_QUICK)
        regex.literal = literal_of(regex.pattern);
    pcre2_pattern_info(regex.code, PCRE2_INFO_CAPTURECOUNT, &regex.group_count);
    return arena_copy(arena, &regex, sizeof regex);
}

Str regex_pattern(const Regex *regex)
{
    return regex->pattern;
}

static size_t code_size(const pcre2_code *code)
{
    size_t size = 0;
    pcre2_pattern_info(code, PCRE2_INFO_SIZE, &size);
    return size + native_size(code);
}

size_t regex_size(const Regex *regex)
{
    return code_size(regex->code) + (regex->quick ? code_size(regex->quick) : 0);
}

uint32_t regex_group_count(const Regex *regex)
{
    return regex->group_count;
}

int regex_group_number(const Regex *regex, Str name)
{
    char *terminated = memory_copy_str(name);
    int number = pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)terminated);
    free(terminated);
    return MAX(number, -1);
}

static int count_step(pcre2_callout_block *step, void *context)
{
    RegexMatcher *matcher = context;
    size_t at = step->current_position;
    matcher->steps += 1 + (at > matcher->position ? at - matcher->position : 0);
    matcher->position = at;
    return matcher->steps > matcher->step_limit ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static void free_matcher(void *subject)
{
    RegexMatcher *matcher = subject;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
}

RegexMatcher *regex_matcher_create(Arena *arena, const Regex *regex)
{
    RegexMatcher *matcher = arena_new(arena, RegexMatcher);
    matcher->regex = regex;
    matcher->data = pcre2_match_data_create_from_pattern(regex->code, NULL);
    matcher->context = pcre2_match_context_create(NULL);
    if (!matcher->data || !matcher->context)
        memory_exhausted(sizeof *matcher);
    matcher->bounds = pcre2_get_ovector_pointer(matcher->data);
    pcre2_set_callout(matcher->context, count_step, matcher);
    pcre2_set_heap_limit(matcher->context, BACKTRACK_MAX_KB);
    arena_defer(arena, free_matcher, matcher);
    return matcher;
}

void regex_begin(RegexMatcher *matcher, Str text)
{
    matcher->text = text.ptr ? text : STR("");
    matcher->next = matcher->position = matcher->steps = 0;
    matcher->step_limit = BASE_STEPS + (uint64_t)STEPS_PER_BYTE * text.len;
    const Regex *regex = matcher->regex;
    if (regex->flags & REGEX_QUICK)
        matcher->step_limit = MIN(matcher->step_limit, QUICK_BASE_STEPS_MAX) +
                              (uint64_t)QUICK_STEPS_PER_BYTE * text.len;
    matcher->may_be_quick = regex->quick && !regex->literal.len &&
                            text.len < QUICK_WORK / QUICK_LIMIT_MIN && str_is_utf8(text);
}

static int match_literal(RegexMatcher *matcher, size_t from, size_t last_start)
{
    Str text = matcher->text, literal = matcher->regex->literal;
    const char *found = memmem(text.ptr + from, text.len - from, literal.ptr, literal.len);
    if (!found || (size_t)(found - text.ptr) > last_start)
        return PCRE2_ERROR_NOMATCH;
    matcher->bounds[0] = (size_t)(found - text.ptr);
    matcher->bounds[1] = matcher->bounds[0] + literal.len;
    return 1;
}

/* Between two ticks of PCRE2's own limit, a match scans the text at most once. So that limit,
 * shared out among the places where a match may start, bounds the work. Passing it decides nothing.
 */
static int match_quickly(RegexMatcher *matcher, size_t from, size_t last_start)
{
    Str text = matcher->text;
    size_t limit = QUICK_WORK / ((text.len + 1) * (MIN(last_start, text.len) + 1));
    if (limit < QUICK_LIMIT_MIN)
        return PCRE2_ERROR_MATCHLIMIT;
    limit = MIN(limit, QUICK_LIMIT_PER_BYTE * (text.len + QUICK_LIMIT_MIN));
    pcre2_set_match_limit(matcher->context, (uint32_t)limit);
    int result = pcre2_jit_match(matcher->regex->quick, (PCRE2_SPTR)text.ptr, text.len, from, 0,
                                 matcher->data, matcher->context);
    /* What was spent on giving up is not spent again on this text. */
    matcher->may_be_quick = result >= PCRE2_ERROR_NOMATCH;
    return result;
}

static int run_code(RegexMatcher *matcher, size_t from, size_t last_start, uint32_t options)
{
    Str text = matcher->text;
    if (matcher->regex->literal.len && !options)
        return match_literal(matcher, from, last_start);
    pcre2_set_offset_limit(matcher->context, last_start);
    int result;
    if (matcher->may_be_quick && !options &&
        (result = match_quickly(matcher, from, last_start)) >= PCRE2_ERROR_NOMATCH)
        return result;
    pcre2_set_match_limit(matcher->context, UINT32_MAX);
    result = pcre2_match(matcher->regex->code, (PCRE2_SPTR)text.ptr, text.len, from, options,
                         matcher->data, matcher->context);
    if (result != PCRE2_ERROR_JIT_STACKLIMIT)
        return result;
    /* The interpreter first checks the encoding of all the remaining text. */
    matcher->steps += (text.len - from) / CHECKED_BYTES_PER_STEP;
    return pcre2_match(matcher->regex->code, (PCRE2_SPTR)text.ptr, text.len, from,
                       options | PCRE2_NO_JIT, matcher->data, matcher->context);
}

static RegexOutcome search(RegexMatcher *matcher, size_t from, size_t last_start, uint32_t options,
                           Error *err)
{
    Str text = matcher->text;
    int result = run_code(matcher, from, last_start, options);
    if (result == PCRE2_ERROR_NOMATCH) {
        matcher->next = text.len + 1;
        return REGEX_NO_MATCH;
    }
    if (result < 0) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "a regular expression passed its limit of [%llu] steps or [%d] KB on a text of "
                  "[%zu] bytes: [%.*s]",
                  (unsigned long long)matcher->step_limit, BACKTRACK_MAX_KB, text.len,
                  STR_ARG(matcher->regex->pattern));
        return REGEX_FAILED;
    }
    const PCRE2_SIZE *bounds = matcher->bounds;
    matcher->next = bounds[1];
    if (bounds[0] == bounds[1])
        matcher->next += MAX(str_utf8_char_len(str_skip(text, bounds[1])), 1);
    return REGEX_MATCH;
}

RegexOutcome regex_find_until(RegexMatcher *matcher, size_t last_start, Error *err)
{
    return matcher->next > MIN(last_start, matcher->text.len)
               ? REGEX_NO_MATCH
               : search(matcher, matcher->next, last_start, 0, err);
}

RegexOutcome regex_find(RegexMatcher *matcher, Error *err)
{
    return regex_find_until(matcher, PCRE2_UNSET, err);
}

RegexOutcome regex_match_whole(RegexMatcher *matcher, Error *err)
{
    return search(matcher, 0, PCRE2_UNSET, PCRE2_ANCHORED | PCRE2_ENDANCHORED, err);
}

Str regex_group(const RegexMatcher *matcher, uint32_t group)
{
    const PCRE2_SIZE *bounds = matcher->bounds;
    size_t at = 2 * (size_t)group;
    if (group > matcher->regex->group_count || bounds[at] == PCRE2_UNSET)
        return STR_NONE;
    return str_slice(matcher->text, bounds[at], bounds[at + 1]);
}

uint64_t regex_steps(const RegexMatcher *matcher)
{
    return matcher->steps;
}

/* Reads what follows a `$`: a name in braces, or the longest number that is a group. */
static int take_group(const Regex *regex, Str *rest)
{
    size_t end = str_starts_with(*rest, STR("{")) ? str_find(*rest, '}') : STR_NOT_FOUND;
    int group = -1;
    if (end != STR_NOT_FOUND) {
        group = regex_group_number(regex, str_slice(*rest, 1, end));
        *rest = str_skip(*rest, end + 1);
        return group;
    }
    for (; rest->len && isdigit((unsigned char)rest->ptr[0]); *rest = str_skip(*rest, 1)) {
        int longer = MAX(group, 0) * 10 + rest->ptr[0] - '0';
        if (longer > (int)regex->group_count)
            break;
        group = longer;
    }
    return group;
}

bool regex_expand(const RegexMatcher *matcher, Str replacement, Buf *out, Error *err)
{
    for (Str rest = replacement; rest.len;) {
        char c = rest.ptr[0];
        rest = str_skip(rest, 1);
        if (c == '$') {
            int group = take_group(matcher->regex, &rest);
            if (group < 0)
                return error_set(err, ERR_ILLEGAL_ARGUMENT, "Illegal group reference in [%.*s]",
                                 STR_ARG(replacement));
            buf_append_str(out, regex_group(matcher, (uint32_t)group));
        } else if (c != '\\') {
            buf_append_char(out, c);
        } else if (rest.len) {
            buf_append_char(out, rest.ptr[0]);
            rest = str_skip(rest, 1);
        } else {
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "character to be escaped is missing");
        }
        if (out->len > matcher->text.len + GROWTH_MAX_BYTES)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "replacing may add at most [%d] bytes to a text", GROWTH_MAX_BYTES);
    }
    return true;
}

bool regex_replace(RegexMatcher *matcher, Str text, Str replacement, bool all, Buf *out, Error *err)
{
    regex_begin(matcher, text);
    const char *copied = matcher->text.ptr, *end = copied + text.len;
    RegexOutcome outcome;
    while ((outcome = regex_find(matcher, err)) == REGEX_MATCH) {
        Str match = regex_group(matcher, 0);
        buf_append(out, copied, (size_t)(match.ptr - copied));
        copied = match.ptr + match.len;
        matcher->steps += replacement.len / 8;
        if (!regex_expand(matcher, replacement, out, err))
            return false;
        if (!all)
            break;
    }
    buf_append(out, copied, (size_t)(end - copied));
    return outcome != REGEX_FAILED;
}
