/* The options of a search for text, and the fields and analyzers that it uses. */
#pragma once
#include "query/field/pattern.h"
#include "query/weight/blends.h"
#include "query/weight/compound.h"

typedef struct TextOptions {
    bool phrase;
    bool open_end; /* The last word is a prefix. */
    bool across;   /* Each word may be in another field. */
    int slop;
    bool require_all; /* The operator is `and`. */
    Str min_match;
    Str analyzer; /* Empty for the field's own. */
    bool lenient;
    bool blank_matches_all;
    bool synonym_phrases;
    FuzzyOptions fuzzy;
} TextOptions;

#define TEXT_DEFAULTS ((TextOptions){.synonym_phrases = true, .fuzzy = FUZZY_DEFAULTS})

/* Of an option that is either true or false unless it is absent. */
typedef enum Choice { CHOICE_UNSET, CHOICE_FALSE, CHOICE_TRUE } Choice;

/* A name or a pattern, with perhaps a boost as in `title^2`. False if the boost is malformed. */
bool field_spec_split(Str spec, Str *pattern, float *boost);
/* Fields that a `*` finds but that are not indexed are left out. */
BoostedFields fields_matching(Binding binding, Str pattern);
/* The fields of `specs`, or if there are none the index's default ones. A search of all fields is
 * lenient unless `choice` says otherwise. */
bool fields_resolve(Binding binding, StrList specs, Choice choice, BoostedFields *fields,
                    bool *lenient, Error *err);
/* Each field, or in its place the one whose name adds `suffix`, if there is one. */
BoostedFields fields_with_suffix(Binding binding, const BoostedFields *fields, Str suffix);

bool text_check_analyzer(Binding binding, const TextOptions *options, const char *query,
                         Error *err);
/* After text_check_analyzer. NULL for a field that takes text whole. */
const Analyzer *text_analyzer(Binding binding, const Field *field, const TextOptions *options);
