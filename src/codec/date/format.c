/* The named date formats, and formats as lists of alternatives. */
#include "base/vec.h"
#include "codec/date/pattern.h"

enum { PATTERN_MAX = 1024 };

#define LITERAL(c)                           \
    {                                        \
        .kind = STEP_LITERAL, .literal = (c) \
    }
#define NUMBER(of, width)                                       \
    {                                                           \
        .kind = STEP_NUMBER, .part = (of), .min_width = (width) \
    }
/* What uuuu-MM-dd'T'HH:mm:ss.SSSXXX compiles to, for printing: the defaults need no arena. */
#define ISO_STEPS(fraction_width)                                                       \
    {                                                                                   \
        NUMBER(PART_YEAR, 4), LITERAL('-'), NUMBER(PART_MONTH, 2), LITERAL('-'),        \
            NUMBER(PART_DAY, 2), LITERAL('T'), NUMBER(PART_HOUR, 2), LITERAL(':'),      \
            NUMBER(PART_MINUTE, 2), LITERAL(':'), NUMBER(PART_SECOND, 2), LITERAL('.'), \
            {.kind = STEP_FRACTION,                                                     \
             .part = PART_NANO,                                                         \
             .min_width = 3,                                                            \
             .max_width = (fraction_width)},                                            \
        {                                                                               \
            .kind = STEP_OFFSET, .min_width = 2, .max_width = 2, .colons = true,        \
            .zero_offset = "Z"                                                          \
        }                                                                               \
    }
#define ISO_SYNTAX(kind, steps)                 \
    {                                           \
        kind, WEEKS_ISO, steps, COUNT_OF(steps) \
    }

static const DateStep iso_millis[] = ISO_STEPS(3);
static const DateStep iso_nanos[] = ISO_STEPS(9);
static const DateSyntax default_millis[] = {ISO_SYNTAX(SYNTAX_ISO, iso_millis),
                                            {.kind = SYNTAX_EPOCH_MILLIS}};
static const DateSyntax default_nanos[] = {ISO_SYNTAX(SYNTAX_ISO, iso_nanos),
                                           {.kind = SYNTAX_EPOCH_MILLIS}};

const DateFormat date_format_default = {STR_INIT("strict_date_optional_time||epoch_millis"),
                                        default_millis, 2};
const DateFormat date_format_default_nanos = {
    STR_INIT("strict_date_optional_time_nanos||epoch_millis"), default_nanos, 2};
const DateFormat date_format_epoch_millis = {STR_INIT("epoch_millis"), &default_millis[1], 1};

static const struct {
    const char *name;
    DateSyntax syntax;
} special_formats[] = {
    {"strict_date_optional_time", ISO_SYNTAX(SYNTAX_ISO, iso_millis)},
    {"strict_date_optional_time_nanos", ISO_SYNTAX(SYNTAX_ISO, iso_nanos)},
    {"iso8601", ISO_SYNTAX(SYNTAX_ISO, iso_millis)},
    {"date_optional_time", ISO_SYNTAX(SYNTAX_ISO_LENIENT, iso_millis)},
    {"epoch_millis", {.kind = SYNTAX_EPOCH_MILLIS}},
    {"epoch_second", {.kind = SYNTAX_EPOCH_SECOND}},
};

/* Each also goes by `strict_` and its name. Without that, and unless it is one of the `basic_`
 * formats, which have no separators, a format takes numbers without leading zeros. */
static const struct {
    const char *name, *pattern;
} named_formats[] = {
    {"basic_date", "uuuuMMdd"},
    {"basic_date_time", "uuuuMMdd'T'HHmmss.SSSXXX"},
    {"basic_date_time_no_millis", "uuuuMMdd'T'HHmmssXXX"},
    {"basic_ordinal_date", "uuuuDDD"},
    {"basic_ordinal_date_time", "uuuuDDD'T'HHmmss.SSSXXX"},
    {"basic_ordinal_date_time_no_millis", "uuuuDDD'T'HHmmssXXX"},
    {"basic_time", "HHmmss.SSSXXX"},
    {"basic_time_no_millis", "HHmmssXXX"},
    {"basic_t_time", "'T'HHmmss.SSSXXX"},
    {"basic_t_time_no_millis", "'T'HHmmssXXX"},
    {"basic_week_date", "YYYY'W'wwe"},
    {"basic_week_date_time", "YYYY'W'wwe'T'HHmmss.SSSX"},
    {"basic_week_date_time_no_millis", "YYYY'W'wwe'T'HHmmssX"},
    {"date", "uuuu-MM-dd"},
    {"date_hour", "uuuu-MM-dd'T'HH"},
    {"date_hour_minute", "uuuu-MM-dd'T'HH:mm"},
    {"date_hour_minute_second", "uuuu-MM-dd'T'HH:mm:ss"},
    {"date_hour_minute_second_fraction", "uuuu-MM-dd'T'HH:mm:ss.SSSSSSSSS"},
    {"date_hour_minute_second_millis", "uuuu-MM-dd'T'HH:mm:ss.SSS"},
    {"date_time", "uuuu-MM-dd'T'HH:mm:ss[.SSSSSSSSS]XXX"},
    {"date_time_no_millis", "uuuu-MM-dd'T'HH:mm:ssXXX"},
    {"hour", "HH"},
    {"hour_minute", "HH:mm"},
    {"hour_minute_second", "HH:mm:ss"},
    {"hour_minute_second_fraction", "HH:mm:ss.SSS"},
    {"hour_minute_second_millis", "HH:mm:ss.SSS"},
    {"ordinal_date", "uuuu-DDD"},
    {"ordinal_date_time", "uuuu-DDD'T'HH:mm:ss[.SSSSSSSSS]XXX"},
    {"ordinal_date_time_no_millis", "uuuu-DDD'T'HH:mm:ssXXX"},
    {"time", "HH:mm:ss.SSSXXX"},
    {"time_no_millis", "HH:mm:ssXXX"},
    {"t_time", "'T'HH:mm:ss.SSSXXX"},
    {"t_time_no_millis", "'T'HH:mm:ssXXX"},
    {"week_date", "YYYY-'W'ww-e"},
    {"week_date_time", "YYYY-'W'ww-e'T'HH:mm:ss.SSSXXX"},
    {"week_date_time_no_millis", "YYYY-'W'ww-e'T'HH:mm:ssXXX"},
    {"weekyear", "YYYY"},
    {"weekyear_week", "YYYY-'W'ww"},
    {"weekyear_week_day", "YYYY-'W'ww-e"},
    {"year", "uuuu"},
    {"year_month", "uuuu-MM"},
    {"year_month_day", "uuuu[-MM[-dd]]"},
};

static bool compile_syntax(Arena *arena, Str text, DateSyntax *syntax, Error *err)
{
    if (text.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "No date pattern provided");
    for (size_t i = 0; i < COUNT_OF(special_formats); i++) {
        if (str_is(text, special_formats[i].name)) {
            *syntax = special_formats[i].syntax;
            return true;
        }
    }
    bool strict = str_starts_with(text, STR("strict_"));
    Str name = strict ? str_skip(text, STR("strict_").len) : text;
    bool padded = strict || str_starts_with(name, STR("basic_"));
    for (size_t i = 0; i < COUNT_OF(named_formats); i++)
        if (str_is(name, named_formats[i].name))
            return date_pattern_compile(arena, str_from(named_formats[i].pattern),
                                        padded ? DIALECT_NAMED : DIALECT_NAMED_LENIENT, syntax,
                                        err);
    return date_pattern_compile(arena, text, DIALECT_JAVA, syntax, err);
}

const DateFormat *date_format_compile(Arena *arena, Str pattern, Error *err)
{
    if (pattern.len > PATTERN_MAX) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "a date format may have at most [%d] bytes",
                  PATTERN_MAX);
        return NULL;
    }
    pattern = arena_copy_str(arena, pattern);
    VEC(DateSyntax) syntaxes = {0};
    /* A leading 8 once marked a pattern as java.time's, and Elasticsearch still skips it. */
    Str rest = str_skip(pattern, str_starts_with(pattern, STR("8")));
    for (;;) {
        const char *bars = memmem(rest.ptr, rest.len, "||", 2);
        size_t len = bars ? (size_t)(bars - rest.ptr) : rest.len;
        DateSyntax syntax;
        if (!compile_syntax(arena, str_slice(rest, 0, len), &syntax, err)) {
            error_wrap(err, ERR_ILLEGAL_ARGUMENT, "Invalid format: [%.*s]: %s", STR_ARG(pattern),
                       err->reason);
            return NULL;
        }
        vec_push(arena, &syntaxes, syntax);
        if (!bars)
            break;
        rest = str_skip(rest, len + 2);
    }
    DateFormat format = {pattern, syntaxes.items, syntaxes.len};
    return arena_copy(arena, &format, sizeof format);
}

Str date_format_pattern(const DateFormat *format)
{
    return format->pattern;
}

bool date_format_reads_as_millis(const DateFormat *format, int64_t number)
{
    bool could_be_year = number > -10000 && number < 10000;
    size_t first = format->len > 1 && format->items[0].kind == SYNTAX_ISO && !could_be_year;
    return format->items[first].kind == SYNTAX_EPOCH_MILLIS;
}
