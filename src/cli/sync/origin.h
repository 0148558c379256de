/* The SOURCE operand, the options and the environment, as a connector's configuration. */
#pragma once
#include "base/map.h"
#include "cli/command.h"
#include "connector/source.h"

typedef struct Origin {
    const SourceType *type;
    StrMap values; /* Text by field name. Fields that are absent keep their values. */
} Origin;

/* Sets the type, and the fields that `address` gives. No error repeats a password. */
bool origin_parse(Origin *origin, const char *address, Arena *arena, Error *err);
/* Adds what the options give, to an origin that has a type. */
bool origin_add_options(Origin *origin, const Arguments *arguments, Error *err);
/* The member `values`. */
void origin_put_values(const Origin *origin, JsonWriter *out);
