#pragma once
#include "mapping/field.h"

/* Whether it is text whose words may be sorted on and aggregated. */
static inline bool field_has_fielddata(const Field *field)
{
    return field->analyzer && str_is(field_param(field, "fielddata"), "true");
}
