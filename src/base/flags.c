#include "base/flags.h"

bool flags_read(Str names, const NamedFlag *known, const char *owner, unsigned *flags, Error *err)
{
    *flags = 0;
    for (Str name; str_split_next(&names, '|', &name);) {
        name = str_trim(name);
        const NamedFlag *flag = known;
        while (flag->name && !str_equals_ignoring_case(name, str_from(flag->name)))
            flag++;
        if (!flag->name && name.len)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown %s flag [%.*s]", owner,
                             STR_ARG(name));
        *flags |= flag->bits;
    }
    return true;
}
