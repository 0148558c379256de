/* Compiles a java.time pattern to steps. Names are English. */
#include "codec/date/pattern.h"
#include "base/vec.h"
#include <glib.h>

enum { YEAR_DIGITS_MAX = 9, FRACTION_DIGITS = 9, OPTIONAL_DEPTH_MAX = 32 };

static const char *const short_months[] = {"",    "Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                           "Jul", "Aug", "Sep", "Oct", "Nov", "Dec", NULL};
static const char *const full_months[] = {"",        "January",  "February", "March",  "April",
                                          "May",     "June",     "July",     "August", "September",
                                          "October", "November", "December", NULL};
static const char *const short_days[] = {"", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", NULL};
static const char *const full_days[] = {"",       "Monday",   "Tuesday", "Wednesday", "Thursday",
                                        "Friday", "Saturday", "Sunday",  NULL};
static const char *const short_quarters[] = {"", "Q1", "Q2", "Q3", "Q4", NULL};
static const char *const full_quarters[] = {
    "", "1st quarter", "2nd quarter", "3rd quarter", "4th quarter", NULL};
static const char *const short_eras[] = {"BC", "AD", NULL};
static const char *const full_eras[] = {"Before Christ", "Anno Domini", NULL};
static const char *const half_days[] = {"AM", "PM", NULL};

/* Up to `digits` letters stand for a number. Beyond that, four stand for the full name. */
typedef struct Letter {
    const char *letters;
    DatePart part;
    unsigned digits;
    const char *const *short_names, *const *full_names;
} Letter;

static const Letter letters[] = {
    {"G", PART_ERA, 0, short_eras, full_eras},
    {"u", PART_YEAR, YEAR_DIGITS_MAX, NULL, NULL},
    {"y", PART_YEAR_OF_ERA, YEAR_DIGITS_MAX, NULL, NULL},
    {"Y", PART_WEEK_YEAR, YEAR_DIGITS_MAX, NULL, NULL},
    {"Qq", PART_QUARTER, 2, short_quarters, full_quarters},
    {"ML", PART_MONTH, 2, short_months, full_months},
    {"d", PART_DAY, 2, NULL, NULL},
    {"D", PART_DAY_OF_YEAR, 3, NULL, NULL},
    {"w", PART_WEEK, 2, NULL, NULL},
    {"ec", PART_DAY_OF_WEEK, 2, short_days, full_days},
    {"E", PART_WEEKDAY, 0, short_days, full_days},
    {"a", PART_HALF_DAY, 0, half_days, NULL},
    {"H", PART_HOUR, 2, NULL, NULL},
    {"k", PART_HOUR_1_TO_24, 2, NULL, NULL},
    {"K", PART_HOUR_0_TO_11, 2, NULL, NULL},
    {"h", PART_HOUR_1_TO_12, 2, NULL, NULL},
    {"m", PART_MINUTE, 2, NULL, NULL},
    {"s", PART_SECOND, 2, NULL, NULL},
    {"n", PART_NANO, FRACTION_DIGITS, NULL, NULL},
};

typedef VEC(DateStep) Steps;

static bool part_step(const Letter *letter, size_t count, PatternDialect dialect, DateStep *step)
{
    if (count > letter->digits) {
        *step = (DateStep){.kind = STEP_NAME,
                           .part = letter->part == PART_DAY_OF_WEEK ? PART_WEEKDAY : letter->part,
                           .full_names = count == 4,
                           .names = count == 4 ? letter->full_names : letter->short_names};
        return count <= 4 && step->names;
    }
    bool short_year = date_part_is_year(letter->part) && count == 2;
    *step = (DateStep){.kind = short_year ? STEP_SHORT_YEAR : STEP_NUMBER,
                       .part = letter->part,
                       .min_digits = dialect == DIALECT_NAMED_LENIENT ? 1 : (uint8_t)count,
                       .max_digits = short_year ? 2 : (uint8_t)letter->digits,
                       .min_width = (uint8_t)count};
    return true;
}

static DateStep fraction_step(uint8_t count, PatternDialect dialect)
{
    bool named = dialect != DIALECT_JAVA;
    return (DateStep){.kind = STEP_FRACTION,
                      .part = PART_NANO,
                      .min_digits = named ? 1 : count,
                      .max_digits = named ? FRACTION_DIGITS : count,
                      .min_width = named ? 3 : count,
                      .max_width = count};
}

static bool offset_step(char letter, size_t count, PatternDialect dialect, DateStep *step)
{
    if (letter == 'Z' && count == 4)
        return false;
    if (letter == 'Z') {
        letter = count == 5 ? 'X' : 'x';
        count = count < 4 ? 2 : count;
    }
    *step = (DateStep){.kind = dialect == DIALECT_JAVA ? STEP_OFFSET : STEP_ANY_ZONE,
                       .min_width = count == 1 ? 1 : 2,
                       .max_width = count >= 4 ? 3 : 2,
                       .colons = count == 3 || count == 5,
                       .zero_offset = letter == 'X' ? "Z" : NULL};
    return count <= 5;
}

static bool letter_step(char letter, size_t count, PatternDialect dialect, DateStep *step)
{
    for (size_t i = 0; i < COUNT_OF(letters); i++)
        if (strchr(letters[i].letters, letter))
            return part_step(&letters[i], count, dialect, step);
    switch (letter) {
    case 'S':
        *step = fraction_step((uint8_t)count, dialect);
        return count <= FRACTION_DIGITS;
    case 'X':
    case 'x':
    case 'Z':
        return offset_step(letter, count, dialect, step);
    case 'V':
        *step = (DateStep){.kind = STEP_ZONE_ID};
        return count == 2;
    case 'z':
        *step = (DateStep){.kind = STEP_ZONE_ABBREVIATION};
        return count <= 3;
    default:
        return false;
    }
}

/* In `yyyyMMdd`, the year must leave four digits for the steps after it. */
static void reserve_adjacent_digits(Steps *steps)
{
    unsigned reserved = 0;
    for (size_t i = steps->len; i-- > 0;) {
        DateStep *step = &steps->items[i];
        if (step->kind == STEP_NUMBER)
            step->following = (uint16_t)reserved;
        bool fixed = step->max_digits && step->min_digits == step->max_digits;
        reserved = fixed ? reserved + step->max_digits : 0;
    }
}

static void end_section(Steps *steps, size_t section)
{
    steps->items[section].following = (uint16_t)(steps->len - section - 1);
}

bool date_pattern_compile(Arena *arena, Str pattern, PatternDialect dialect, DateSyntax *syntax,
                          Error *err)
{
    Steps steps = {0};
    size_t sections[OPTIONAL_DEPTH_MAX], depth = 0;
    bool quoted = false;
    for (size_t at = 0; at < pattern.len;) {
        size_t start = at;
        char c = pattern.ptr[at++];
        DateStep step = {.kind = STEP_LITERAL, .literal = c};
        if (c == '\'' && at < pattern.len && pattern.ptr[at] == '\'') {
            at++;
        } else if (c == '\'') {
            quoted = !quoted;
            continue;
        } else if (!quoted && g_ascii_isalpha(c)) {
            while (at < pattern.len && pattern.ptr[at] == c)
                at++;
            if (!letter_step(c, at - start, dialect, &step))
                return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown pattern letter: %.*s",
                                 STR_ARG(str_slice(pattern, start, at)));
        } else if (!quoted && c == '[' && depth < OPTIONAL_DEPTH_MAX) {
            sections[depth++] = steps.len;
            step.kind = STEP_OPTIONAL;
        } else if (!quoted && c == ']' && depth > 0) {
            end_section(&steps, sections[--depth]);
            continue;
        } else if (!quoted && c && strchr("[]{}#", c)) {
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Pattern includes reserved character: '%c'",
                             c);
        }
        vec_push(arena, &steps, step);
    }
    if (quoted)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Pattern ends with an incomplete string literal: %.*s", STR_ARG(pattern));
    while (depth > 0)
        end_section(&steps, sections[--depth]);
    reserve_adjacent_digits(&steps);
    *syntax = (DateSyntax){SYNTAX_STEPS, dialect == DIALECT_JAVA ? WEEKS_ENGLISH : WEEKS_ISO,
                           steps.items, steps.len};
    return true;
}
