/* A compiled date format, as its parser and its printer share it. */
#pragma once
#include "codec/date/calendar.h"
#include "codec/date/format.h"

typedef enum DatePart {
    PART_ERA,
    PART_YEAR,
    PART_YEAR_OF_ERA,
    PART_QUARTER,
    PART_MONTH,
    PART_DAY,
    PART_DAY_OF_YEAR,
    PART_WEEK_YEAR,
    PART_WEEK,
    PART_DAY_OF_WEEK, /* Counted from the first day of the week. */
    PART_WEEKDAY,     /* Counted from Monday. */
    PART_HALF_DAY,
    PART_HOUR,
    PART_HOUR_1_TO_24,
    PART_HOUR_0_TO_11,
    PART_HOUR_1_TO_12,
    PART_MINUTE,
    PART_SECOND,
    PART_NANO,
    PART_OFFSET, /* In milliseconds. */
    PART_COUNT,
} DatePart;

typedef enum StepKind {
    STEP_LITERAL,
    STEP_NUMBER,
    STEP_SHORT_YEAR, /* Two digits, from 2000. */
    STEP_FRACTION,
    STEP_NAME,
    STEP_OFFSET,
    STEP_ANY_ZONE, /* Reads an offset or a zone's name, and prints an offset. */
    STEP_ZONE_ID,
    STEP_ZONE_ABBREVIATION,
    STEP_OPTIONAL,
} StepKind;

typedef struct DateStep {
    StepKind kind;
    DatePart part;
    char literal;
    uint8_t min_digits, max_digits; /* Read. */
    uint8_t min_width, max_width;   /* Printed. Of an offset: in pairs of digits. */
    bool colons, full_names;
    /* Of a number: the digits that belong to the steps right after it.
     * Of an optional section: how many of the following steps are in it. */
    uint16_t following;
    const char *zero_offset;  /* The text for UTC, or NULL for digits. */
    const char *const *names; /* Indexed by value, up to a NULL. An empty one is no value. */
} DateStep;

typedef enum SyntaxKind {
    SYNTAX_STEPS,
    SYNTAX_ISO, /* These two print by their steps, but have a parser of their own. */
    SYNTAX_ISO_LENIENT,
    SYNTAX_EPOCH_MILLIS,
    SYNTAX_EPOCH_SECOND,
} SyntaxKind;

/* One alternative of a format. */
typedef struct DateSyntax {
    SyntaxKind kind;
    WeekRule weeks;
    const DateStep *steps;
    size_t step_count;
} DateSyntax;

struct DateFormat {
    Str pattern;
    const DateSyntax *items;
    size_t len;
};

typedef enum PatternDialect {
    DIALECT_JAVA,
    /* For named formats: `S` reads one to nine digits, nine of them print as few as three, `X`
     * reads any zone, and weeks are ISO weeks. */
    DIALECT_NAMED,
    DIALECT_NAMED_LENIENT, /* Numbers may also lack their leading zeros. */
} PatternDialect;

bool date_pattern_compile(Arena *arena, Str pattern, PatternDialect dialect, DateSyntax *syntax,
                          Error *err);

static inline bool date_part_is_year(DatePart part)
{
    return part == PART_YEAR || part == PART_YEAR_OF_ERA || part == PART_WEEK_YEAR;
}
