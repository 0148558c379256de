/* What a data stream's next backing index is made from. */
#pragma once
#include "cluster/stream/stream.h"
#include "cluster/template/catalog.h"

/* The index template that makes `name` a data stream, or NULL. */
const Definition *stream_template(const Catalog *catalog, Str name);
/* Its template's recipe, under its own settings and mappings. */
bool stream_recipe(const Catalog *catalog, const DataStream *stream, Arena *arena,
                   IndexRecipe *recipe, Error *err);

/* The mappings that require one `@timestamp` in each document. */
const Json *backing_mappings(Arena *arena, Error *err);
/* Adds those mappings, and to a time series the dimensions and the time bounds that it lacks. */
bool backing_complete(IndexRecipe *recipe, int64_t now_millis, Arena *arena, Error *err);
void backing_set_span(Settings *settings, TimeSpan span, Arena *arena);
void backing_set_end(Settings *settings, int64_t end_millis, Arena *arena);
/* Such as `.ds-logs-2030.01.31-000007`. */
Str backing_name(Str stream, int64_t millis, int64_t generation, Arena *arena);
