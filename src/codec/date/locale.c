/* A format's names and weeks in another language, from ICU's copy of the CLDR. */
#include "codec/date/pattern.h"
#include <pthread.h>
#include <unicode/ucal.h>
#include <unicode/udat.h>
#include <unicode/ustring.h>

enum { NAME_UNITS_MAX = 64, LOCALE_MAX = 64 };

static UDateFormatSymbolType symbols_of(const DateStep *step)
{
    switch (step->part) {
    case PART_ERA:
        return step->full_names ? UDAT_ERA_NAMES : UDAT_ERAS;
    case PART_QUARTER:
        return step->full_names ? UDAT_QUARTERS : UDAT_SHORT_QUARTERS;
    case PART_MONTH:
        return step->full_names ? UDAT_MONTHS : UDAT_SHORT_MONTHS;
    case PART_HALF_DAY:
        return UDAT_AM_PMS;
    default:
        return step->full_names ? UDAT_WEEKDAYS : UDAT_SHORT_WEEKDAYS;
    }
}

static void translate_names(Arena *arena, const UDateFormat *source, DateStep *step,
                            UErrorCode *status)
{
    int32_t count = 0, first = step->names[0][0] == '\0';
    while (step->names[count])
        count++;
    UDateFormatSymbolType symbols = symbols_of(step);
    bool weekdays = symbols == UDAT_WEEKDAYS || symbols == UDAT_SHORT_WEEKDAYS;
    const char **names = arena_array(arena, const char *, count + 1);
    names[0] = "";
    for (int32_t value = first; value < count; value++) {
        UChar units[NAME_UNITS_MAX];
        char text[3 * NAME_UNITS_MAX + 1] = "";
        int32_t index = weekdays ? value % 7 + UCAL_SUNDAY : value - first;
        int32_t len = udat_getSymbols(source, symbols, index, units, NAME_UNITS_MAX, status);
        u_strToUTF8(text, sizeof text, NULL, units, len, status);
        names[value] = arena_copy_str(arena, str_from(text)).ptr;
    }
    step->names = names;
}

static bool counts_weeks(const DateStep *step)
{
    return step->kind != STEP_NAME && step->part >= PART_WEEK_YEAR &&
           step->part <= PART_DAY_OF_WEEK;
}

static bool translate(Arena *arena, const UDateFormat *source, DateSyntax *syntax, Error *err)
{
    if (syntax->kind != SYNTAX_STEPS || syntax->weeks == WEEKS_ISO || syntax->step_count == 0)
        return true;
    const UCalendar *calendar = udat_getCalendar(source);
    int32_t first_day = ucal_getAttribute(calendar, UCAL_FIRST_DAY_OF_WEEK);
    int32_t least_days = ucal_getAttribute(calendar, UCAL_MINIMAL_DAYS_IN_FIRST_WEEK);
    bool iso = first_day == UCAL_MONDAY && least_days == 4;
    bool known_weeks = iso || (first_day == UCAL_SUNDAY && least_days == 1);
    DateStep *steps = arena_copy(arena, syntax->steps, syntax->step_count * sizeof *steps);
    UErrorCode status = U_ZERO_ERROR;
    for (size_t i = 0; i < syntax->step_count; i++) {
        if (steps[i].kind == STEP_NAME)
            translate_names(arena, source, &steps[i], &status);
        if (counts_weeks(&steps[i]) && !known_weeks)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the weeks of this [locale] are not supported");
    }
    syntax->steps = steps;
    syntax->weeks = iso ? WEEKS_ISO : WEEKS_ENGLISH;
    return U_SUCCESS(status) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "the names of this [locale] are not supported");
}

/* A new format asks for ICU's default zone, whichever it is given. Finding the host's would read
 * the C library's zone variables without their lock. */
static void set_default_zone(void)
{
    ucal_setDefaultTimeZone(u"UTC", &(UErrorCode){U_ZERO_ERROR});
}

const DateFormat *date_format_localize(Arena *arena, const DateFormat *format, Str locale,
                                       Error *err)
{
    if (locale.len == 0 || str_is(locale, "en") || str_equals_ignoring_case(locale, STR("ROOT")))
        return format;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_default_zone);
    UErrorCode status = locale.len > LOCALE_MAX ? U_ILLEGAL_ARGUMENT_ERROR : U_ZERO_ERROR;
    const char *name = arena_format(arena, "%.*s@calendar=gregorian", STR_ARG(locale)).ptr;
    UDateFormat *source = udat_open(UDAT_NONE, UDAT_SHORT, name, u"UTC", -1, NULL, 0, &status);
    bool ok = (U_SUCCESS(status) && status != U_USING_DEFAULT_WARNING) ||
              error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown locale [%.*s]", STR_ARG(locale));
    DateSyntax *items = arena_copy(arena, format->items, format->len * sizeof *items);
    for (size_t i = 0; ok && i < format->len; i++)
        ok = translate(arena, source, &items[i], err);
    udat_close(source);
    DateFormat localized = *format;
    localized.items = items;
    return ok ? arena_copy(arena, &localized, sizeof localized) : NULL;
}
