#include "mapping/format_wire.h"
#include "mapping/values/decimal.h"

static void transfer_date_format(Transfer *t, ValueFormat *format)
{
    const DateFormat *usual = value_format_of(format->kind).date;
    Str pattern = STR_NONE, zone = STR_NONE;
    if (format->date && format->date != usual)
        pattern = date_format_pattern(format->date);
    if (format->zone)
        zone = str_from(time_zone_name(format->zone));
    transfer_str(t, &pattern);
    transfer_str(t, &zone);
    transfer_str(t, &format->locale);
    if (!transfer_reads(t) || !transfer_ok(t))
        return;
    format->date = usual;
    transfer_check(t, value_format_customize(format, t->arena, pattern, zone, t->err));
}

void transfer_value_format(Transfer *t, ValueFormat *format)
{
    transfer_up_to(t, &format->kind, VALUE_TSID);
    if (value_kind_is_date(format->kind))
        transfer_date_format(t, format);
    transfer_str(t, &format->decimal);
    if (transfer_reads(t) && format->decimal.len)
        transfer_check(t, decimal_check(format->decimal, t->err));
}
