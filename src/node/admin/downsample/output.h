/* Turns samples into points of one shard of the target. */
#pragma once
#include "node/admin/derive.h"
#include "node/admin/downsample/interval.h"

typedef struct SampleOutput SampleOutput;

SampleOutput *sample_output_create(const Derivation *derivation, Shard *shard, Arena *arena);
bool sample_output_put(SampleOutput *output, const IntervalSample *sample, Error *err);
/* Writes what is still held back. */
bool sample_output_flush(SampleOutput *output, Error *err);
