/* The figures of copies, added up and written in the sections of `_stats`. */
#pragma once
#include "node/survey.h"

/* Starts zeroed. */
typedef struct FigureSum {
    CopyFigures copies;
    int64_t gets, recovery_sources, recovery_targets;
    int64_t none;      /* What Trawl does not have, such as caches, holds nothing. */
    double write_load; /* The average number of threads that were indexing. */
    StrMap groups;     /* Of SearchTally. */
    int64_t field_bytes[SIZE_KINDS];
    StrMap by_field[SIZE_KINDS]; /* Of int64. */
} FigureSum;

/* A copy that is recovering counts only as that. */
void figure_sum_add(FigureSum *sum, const CopyReport *report, Arena *arena);
FigureSum figure_sum_of(CopyReports reports, bool primaries_only, Arena *arena);

typedef struct FigureChoice {
    uint32_t sections;          /* A bit for each. */
    StrList fields[SIZE_KINDS]; /* Patterns for those to list one by one. */
} FigureChoice;

/* The name by which a section is asked for; NULL past the last. */
const char *figure_metric(size_t section);
/* The figure that is written at a path such as `flush.total`; -1 if there is none. */
int64_t figure_at(const FigureSum *sum, const char *path);
/* Inside an open object. */
void figures_write(JsonWriter *out, const FigureSum *sum, FigureChoice choice);
/* The object for one working copy: its routing, its sections and its checkpoints. */
void figures_write_copy(JsonWriter *out, const CopyReport *report, const Members *members,
                        FigureChoice choice, Arena *arena);
/* The member `routing`. */
void put_copy_routing(JsonWriter *out, const CopyReport *report, const Members *members,
                      Arena *arena);
