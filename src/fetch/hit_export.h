/* Hits that leave their node inside a partial result (top hits and completions) go as the JSON that
 * the reply shows, since the node that renders them has no view to fetch them from. */
#pragma once
#include "codec/transfer.h"
#include "fetch/hit_writer.h"

typedef struct HitExporter HitExporter;

HitExporter *hit_exporter_create(const FetchOptions *options, bool total_as_int, Arena *arena);
/* Moves the members of a hit's object. Writing fetches them by `plan`, unless that is NULL because
 * they came from yet another node. Reading needs only `members`. */
void transfer_fetched_hit(Transfer *t, HitExporter *exporter, const FetchPlan *plan, const Hit *hit,
                          Str *members);
