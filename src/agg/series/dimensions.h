/* Prints the dimensions of a series, which are its key in a reply. */
#pragma once
#include "query/context.h"

typedef struct SeriesKey {
    Str name; /* As `{pod=a, port=80}`. */
    Str json; /* An object. */
} SeriesKey;

typedef struct DimensionPrinter DimensionPrinter;

DimensionPrinter *dimension_printer_create(const ShardContext *shard, Arena *arena);
/* `segment` is a place in the shard's view. Valid until the next call. */
SeriesKey dimension_print(DimensionPrinter *printer, uint32_t segment, uint32_t run);
