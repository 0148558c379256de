/* The fields of some indices as `_field_caps` gathers them, before they are written or merged with
 * those of other clusters. */
#pragma once
#include "base/map.h"
#include "codec/transfer.h"
#include "node/field_caps/field_caps.h"

typedef enum IndexSet { MAPPED, SEARCHABLE, AGGREGATABLE, DIMENSION, INDEX_SET_COUNT } IndexSet;

/* One field under one type. Each set has a bit for each index. */
typedef struct TypeCaps {
    const char *type;
    bool is_metadata;
    uint64_t *sets[INDEX_SET_COUNT];
    MetricKind metric;
    bool metrics_differ;
    StrMap labels; /* By key: a StrMap of the values. */
    struct TypeCaps *next;
} TypeCaps;

typedef struct FieldSurvey {
    Arena *arena;
    size_t words; /* Of a set. */
    VEC(Str) indices;
    StrMap fields; /* By name: the first TypeCaps. */
} FieldSurvey;

static inline FieldSurvey field_survey_begin(Arena *arena, size_t most_indices)
{
    return (FieldSurvey){.arena = arena, .words = most_indices / 64 + 1};
}

static inline bool index_set_has(const uint64_t *set, size_t index)
{
    return set[index / 64] >> index % 64 & 1;
}

static inline void index_set_add(uint64_t *set, size_t index, bool value)
{
    set[index / 64] |= (uint64_t)value << index % 64;
}

/* New and empty if need be. `type` is borrowed. */
TypeCaps *field_survey_caps(FieldSurvey *survey, Str name, const char *type);
/* Before the indices that have this metric are added. */
void field_survey_note_metric(const FieldSurvey *survey, TypeCaps *caps, MetricKind metric);
void field_survey_add_label(const FieldSurvey *survey, TypeCaps *caps, Str key, Str value);

/* Of this cluster's indices. */
bool field_survey_take(Node *node, const FieldCapsRequest *request, StrList expressions,
                       IndicesOptions options, Task *task, FieldSurvey *survey, Error *err);
/* The members `indices` and `fields`. This is the survey's last use. */
void field_survey_write(FieldSurvey *survey, bool include_unmapped, JsonWriter *out);

/* All of the request that bears on a survey. */
void transfer_field_caps_request(Transfer *t, void *input);
