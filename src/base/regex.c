#include "base/regex.h"
#include "base/memory.h"
#include <ctype.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <unicode/utf16.h>

enum {
    PATTERN_MAX_BYTES = 16 << 10,
    BASE_STEPS = 1000000,
    STEPS_PER_BYTE = 200,
    CHECKED_BYTES_PER_STEP = 64,
    BACKTRACK_MAX_KB = 16 << 10,
    /* What replacing may add to a text. */
    GROWTH_MAX_BYTES = 64 << 20,
};

struct Regex {
    pcre2_code *code;
    Str pattern;
    uint32_t group_count;
};

struct RegexMatcher {
    const Regex *regex;
    pcre2_match_data *data;
    pcre2_match_context *context;
    Str text;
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

/* Java spells the POSIX classes as properties, and puts `Is` before Unicode's. */
static void translate_property(Str name, bool negated, bool in_class, Buf *out)
{
    static const char *const posix[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",
                                        "Alnum", "Punct", "Graph", "Print", "Blank",
                                        "Cntrl", "Space", "XDigit"};
    for (size_t i = 0; i < COUNT_OF(posix); i++) {
        if (!str_is(name, posix[i]))
            continue;
        buf_format(out, "%s[:%s", in_class ? "" : "[", negated ? "^" : "");
        for (size_t at = 0; at < name.len; at++)
            buf_append_char(out, (char)tolower((unsigned char)name.ptr[at]));
        buf_format(out, ":]%s", in_class ? "" : "]");
        return;
    }
    if (str_starts_with(name, STR("Is")))
        name = str_skip(name, 2);
    buf_format(out, "\\%c{%.*s}", negated ? 'P' : 'p', STR_ARG(name));
}

enum { UNIT_ESCAPE_LEN = 6 };

/* The UTF-16 unit of a leading `\uXXXX`, or -1. */
static int32_t escaped_unit(Str rest)
{
    if (rest.len < UNIT_ESCAPE_LEN || !str_starts_with(rest, STR("\\u")))
        return -1;
    char digits[UNIT_ESCAPE_LEN - 1] = {0};
    memcpy(digits, rest.ptr + 2, sizeof digits - 1);
    return strspn(digits, "0123456789abcdefABCDEF") == sizeof digits - 1
               ? (int32_t)strtol(digits, NULL, 16)
               : -1;
}

/* `rest` opens with a backslash. Returns the bytes used. */
static size_t translate_escape(Str rest, bool in_class, Buf *out)
{
    size_t len = MIN(rest.len, 2);
    int32_t unit = escaped_unit(rest);
    if (unit >= 0) {
        int32_t next = escaped_unit(str_skip(rest, UNIT_ESCAPE_LEN));
        bool paired = U16_IS_LEAD(unit) && U16_IS_TRAIL(next);
        buf_format(out, "\\x{%x}", (unsigned)(paired ? U16_GET_SUPPLEMENTARY(unit, next) : unit));
        return paired ? 2 * UNIT_ESCAPE_LEN : UNIT_ESCAPE_LEN;
    }
    /* Compiled for text that may be malformed, PCRE2 10.42 matches only ASCII with these bare. */
    if (!in_class && len == 2 && (rest.ptr[1] == 'W' || rest.ptr[1] == 'S' || rest.ptr[1] == 'D')) {
        buf_format(out, "[\\%c]", rest.ptr[1]);
        return len;
    }
    if (str_starts_with(rest, STR("\\p{")) || str_starts_with(rest, STR("\\P{"))) {
        size_t end = str_find(rest, '}');
        if (end != STR_NOT_FOUND) {
            translate_property(str_slice(rest, 3, end), rest.ptr[1] == 'P', in_class, out);
            return end + 1;
        }
    } else if (str_starts_with(rest, STR("\\Q"))) {
        const char *end = memmem(rest.ptr, rest.len, "\\E", 2);
        len = end ? (size_t)(end - rest.ptr) + 2 : rest.len;
    }
    buf_append(out, rest.ptr, len);
    return len;
}

/* `[a&&[^b]]` becomes `(?:(?=[a])[^b])`, and `[a[b]]` becomes `(?:[a]|[b])`. `rest` opens with the
 * bracket. Returns the bytes used, or 0 if the class does not end. */
static size_t translate_class(Str rest, unsigned depth, Buf *out)
{
    enum { CLASS_MAX_DEPTH = 16 };
    bool negated = str_starts_with(rest, STR("[^")), compound = false, closed = false;
    size_t start = negated ? 2 : 1, at = start;
    Buf plain = {0}, choices = {0}, conditions = {0};
    while (at < rest.len && !closed && depth < CLASS_MAX_DEPTH) {
        Str here = str_skip(rest, at);
        bool intersects = str_starts_with(here, STR("&&"));
        closed = here.ptr[0] == ']' && at > start;
        if (closed || intersects) {
            compound |= intersects;
            if (compound && plain.len) {
                buf_format(&choices, "|[%.*s]", STR_ARG(buf_str(&plain)));
                plain.len = 0;
            }
            if (choices.len)
                buf_format(&conditions, "(?=%.*s)", STR_ARG(str_skip(buf_str(&choices), 1)));
            choices.len = 0;
            at += intersects ? 2 : 1;
        } else if (here.ptr[0] == '[') {
            compound = true;
            buf_append_char(&choices, '|');
            size_t used = translate_class(here, depth + 1, &choices);
            at = used ? at + used : rest.len;
        } else if (here.ptr[0] == '\\') {
            at += translate_escape(here, true, &plain);
            /* Java takes the hyphen of `[\w-.]` literally. */
            if (at < rest.len && rest.ptr[at] == '-' && here.ptr[1] &&
                strchr("dDsSwWhHvVpP", here.ptr[1])) {
                buf_append_str(&plain, STR("\\-"));
                at++;
            }
        } else {
            /* Java has no POSIX brackets, so these are never special at the start. */
            if (plain.len == 0 && strchr("^:.=", here.ptr[0]))
                buf_append_char(&plain, '\\');
            buf_append_char(&plain, rest.ptr[at++]);
        }
    }
    if (compound)
        buf_format(out, "(?:(?%c%.*s)(?s:.))", negated ? '!' : '=', STR_ARG(buf_str(&conditions)));
    else
        buf_format(out, "[%s%.*s]", negated ? "^" : "", STR_ARG(buf_str(&plain)));
    buf_free(&plain);
    buf_free(&choices);
    buf_free(&conditions);
    return closed ? at : 0;
}

static void translate(Str pattern, Buf *out)
{
    while (pattern.len) {
        size_t used = 1, before = out->len;
        if (pattern.ptr[0] == '\\')
            used = translate_escape(pattern, false, out);
        else if (pattern.ptr[0] == '[')
            used = translate_class(pattern, 0, out);
        else if (str_starts_with(pattern, STR("(*")))
            /* Not Java, and PCRE2's verbs could switch off what keeps matching linear. This
             * spelling is refused as the dangling `*` that it is. */
            buf_append_str(out, STR("(?:"));
        else
            buf_append_char(out, pattern.ptr[0]);
        if (used == 0) { /* PCRE2 describes the fault. */
            out->len = before;
            buf_append_char(out, '[');
            return;
        }
        pattern = str_skip(pattern, used);
    }
}

static void free_code(void *code)
{
    pcre2_code_free(code);
}

const Regex *regex_compile(Arena *arena, Str pattern, unsigned flags, Error *err)
{
    if (pattern.len > PATTERN_MAX_BYTES) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "a regular expression may have at most [%d] bytes",
                  PATTERN_MAX_BYTES);
        return NULL;
    }
    /* PCRE2's own match limit starts afresh at each position, so callouts count the steps. */
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_AUTO_CALLOUT |
                       (flags & REGEX_CASE_INSENSITIVE ? PCRE2_CASELESS : 0);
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
        translate(pattern, &text);
    }
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    pcre2_set_newline(context, flags & REGEX_UNIX_LINES ? PCRE2_NEWLINE_LF : PCRE2_NEWLINE_ANYCRLF);
    int fault;
    PCRE2_SIZE fault_at;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)text.data, text.len, options, &fault, &fault_at, context);
    pcre2_compile_context_free(context);
    buf_free(&text);
    if (!code) {
        PCRE2_UCHAR message[128];
        pcre2_get_error_message(fault, message, sizeof message);
        error_set(err, ERR_ILLEGAL_ARGUMENT, "invalid regular expression [%.*s]: %s",
                  STR_ARG(pattern), (const char *)message);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* Without it, the interpreter runs. */
    arena_defer(arena, free_code, code);
    Regex *regex = arena_new(arena, Regex);
    *regex = (Regex){.code = code, .pattern = arena_copy_str(arena, pattern)};
    pcre2_pattern_info(code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    return regex;
}

Str regex_pattern(const Regex *regex)
{
    return regex->pattern;
}

size_t regex_size(const Regex *regex)
{
    size_t compiled = 0, native = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_SIZE, &compiled);
    pcre2_pattern_info(regex->code, PCRE2_INFO_JITSIZE, &native);
    return compiled + native;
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
}

static RegexOutcome search(RegexMatcher *matcher, size_t from, uint32_t options, Error *err)
{
    Str text = matcher->text;
    int result = pcre2_match(matcher->regex->code, (PCRE2_SPTR)text.ptr, text.len, from, options,
                             matcher->data, matcher->context);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT) {
        /* The interpreter first checks the encoding of all the remaining text. */
        matcher->steps += (text.len - from) / CHECKED_BYTES_PER_STEP;
        result = pcre2_match(matcher->regex->code, (PCRE2_SPTR)text.ptr, text.len, from,
                             options | PCRE2_NO_JIT, matcher->data, matcher->context);
    }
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
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(matcher->data);
    matcher->next = bounds[1];
    if (bounds[0] == bounds[1])
        matcher->next += MAX(str_utf8_char_len(str_skip(text, bounds[1])), 1);
    return REGEX_MATCH;
}

RegexOutcome regex_find(RegexMatcher *matcher, Error *err)
{
    return matcher->next > matcher->text.len ? REGEX_NO_MATCH
                                             : search(matcher, matcher->next, 0, err);
}

RegexOutcome regex_match_whole(RegexMatcher *matcher, Error *err)
{
    return search(matcher, 0, PCRE2_ANCHORED | PCRE2_ENDANCHORED, err);
}

Str regex_group(const RegexMatcher *matcher, uint32_t group)
{
    const PCRE2_SIZE *bounds = pcre2_get_ovector_pointer(matcher->data);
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
