/* Where the parser and the renderer of aggregations hand over to pipelines. Pipelines take no part
 * in collecting or merging. They work on the buckets that an aggregation has just rendered, so a
 * type needs only to call agg_render_list inside each bucket, and to have a `metric`. */
#pragma once
#include "agg/agg.h"

/* NULL if there is none. */
const AggType *pipeline_type_find(Str name);
/* Parses the member `json` into the scope, which it creates if that is NULL. */
bool pipelines_add(PipelineScope **scope, const AggType *type, const Json *json, const Json *body,
                   Arena *arena, Error *err);
/* Once the host, which is NULL at the top, is parsed: checks, resolves and orders its pipelines. */
bool pipelines_resolve(PipelineScope *scope, const Agg *host, AggList children, Arena *arena,
                       Error *err);

/* Renders an aggregation that has a scope, runs its pipelines, and replaces `result` with what
 * pipelines further up read. */
bool pipelines_render(const Agg *agg, void **result, AggRender *render, Error *err);
bool pipelines_render_top(const Aggs *aggs, void *const *results, AggRender *render, Error *err);

/* Around the children of one bucket of render->shown. The first gives a place for each result. */
void **shown_begin_children(AggRender *render, Error *err);
void shown_end_children(AggRender *render);
