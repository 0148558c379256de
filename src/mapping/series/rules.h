/* What a mapping knows of its time series, and the steps that apply it. */
#pragma once
#include "mapping/series.h"

typedef struct SeriesRules {
    bool enabled;
    bool stores_source, has_positions;
    StrList routing_path;
    KeyRange millis;
    bool needs_timestamp; /* Also of a plain data stream. */
    const Field *timestamp;
} SeriesRules;

bool series_read_settings(const Settings *settings, Arena *arena, SeriesRules *rules, Error *err);
bool series_routes_on(const SeriesRules *rules, Str path);

/* In the order in which a mapping is built. */
bool tree_merge_timestamp_switch(Mapping *mapping, const Json *options, Error *err);
bool tree_add_timestamp(Mapping *mapping, const Mapping *base, Error *err);
bool tree_seal_series(Mapping *mapping, Error *err);
/* What only a change is held to. */
bool tree_check_series(const Mapping *mapping, Error *err);

/* A member of a document, or of its objects. */
typedef struct SourceEntry {
    Str path;
    const Json *value;
    const Field *field; /* NULL if it is not mapped as one. */
    bool in_columns;    /* They give it back. */
    bool shuffled;      /* A dimension's values, in another order than its column's. */
    size_t value_count; /* That it puts there. */
} SourceEntry;

typedef struct SourceEntries {
    SourceEntry *items;
    size_t len;
    bool cut_short;
} SourceEntries;

SourceEntries source_entries(const Mapping *mapping, const Json *root, Arena *arena);
/* The residue is empty, or the whole source, or
 *
 *   [[path of a column to pass over, ...], path, value, path, value, ...]
 *
 * with both lists in order of path. Reorders `entries`. */
Str source_residue(const Mapping *mapping, SourceEntries *entries, const Document *document,
                   Arena *arena);

/* These take a document that has its fields. One that was `accepted` earlier is not refused. */
bool series_check_document(const Mapping *mapping, const Document *document, Error *err);
/* Sets `tsid` and `residue`, and `id` unless an accepted document has one. */
bool series_identify(const Mapping *mapping, const Json *root, bool accepted, Arena *arena,
                     Document *document, Error *err);
/* Refuses a member that `dynamic: false` leaves unmapped, if it should route the document. */
bool series_check_unmapped(const Mapping *mapping, Str parent, Str name, Error *err);

/* A document's fields are those of a mapping, which begin with their schemas. */
static inline const Field *field_of_values(const FieldValues *values)
{
    return (const Field *)values->field;
}
