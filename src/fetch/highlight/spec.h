/* The `highlight` member of a request. */
#pragma once
#include "base/vec.h"
#include "query/query.h"

typedef enum HighlighterKind { HIGHLIGHT_UNIFIED, HIGHLIGHT_PLAIN, HIGHLIGHT_FVH } HighlighterKind;

typedef enum BoundaryKind {
    BOUNDARY_CHARS,
    BOUNDARY_WORD,
    BOUNDARY_SENTENCE,
    BOUNDARY_DEFAULT,
} BoundaryKind;

enum { ANALYZE_ALL = 0, ANALYZE_TO_INDEX_LIMIT = -1 };

/* Sizes are in UTF-16 units. */
typedef struct HighlightOptions {
    Str field; /* A name or a pattern. */
    HighlighterKind kind;
    StrList pre_tags, post_tags;
    bool html;
    bool by_score;
    bool require_field_match;
    bool simple_fragmenter;
    int fragment_size, fragment_count, fragment_offset, no_match_size;
    int max_analyzed_offset;
    int phrase_limit;
    BoundaryKind boundary;
    Str boundary_chars;
    int boundary_max_scan;
    StrList matched_fields;
    const Query *query; /* NULL for the search's own. */
} HighlightOptions;

/* An item for each field, with the general options filled in. */
typedef VEC(HighlightOptions) HighlightSpec;

bool highlight_spec_read(Arena *arena, const Json *json, HighlightSpec *spec, Error *err);
