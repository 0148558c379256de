/* Text that is analyzed and then looked for, as words or as a phrase, in one field or in many. */
#pragma once
#include "query/weight/compound.h"

typedef struct TextOptions {
    bool phrase;
    int slop;
    bool require_all; /* The operator is `and`. */
    Str min_match;
    Str analyzer; /* Empty for the field's own. */
    bool lenient;
    bool blank_matches_all;
} TextOptions;

/* Of an option that is either true or false unless it is absent. */
typedef enum Choice { CHOICE_UNSET, CHOICE_FALSE, CHOICE_TRUE } Choice;

typedef struct BoostedField {
    const Field *field;
    float boost;
} BoostedField;

typedef VEC(BoostedField) BoostedFields;

/* A name or a pattern, with perhaps a boost as in `title^2`. False if the boost is malformed. */
bool field_spec_split(Str spec, Str *pattern, float *boost);
/* Fields that a `*` finds but that are not indexed are left out. */
BoostedFields fields_matching(Binding binding, Str pattern);
/* The fields of `specs`, or if there are none the index's default ones. A search of all fields is
 * lenient unless `choice` says otherwise. */
bool fields_resolve(Binding binding, StrList specs, Choice choice, BoostedFields *fields,
                    bool *lenient, Error *err);

bool text_check_analyzer(Binding binding, const TextOptions *options, const char *query,
                         Error *err);
/* After text_check_analyzer. NULL for a field that takes text whole. */
const Analyzer *text_analyzer(Binding binding, const Field *field, const TextOptions *options);

/* Adds a clause for each word, or one for a phrase. Text without tokens adds none. */
bool bind_words(Binding binding, const Field *field, const Json *text, const TextOptions *options,
                ClauseList *clauses, Error *err);
/* Blank if there are no clauses. `min_match` is well-formed. */
Weight *weight_of_words(Binding binding, const ClauseList *clauses, Str min_match);
Weight *bind_text(Binding binding, const Field *field, const Json *text, const TextOptions *options,
                  Error *err);
/* The best field's score, plus `tie_breaker` times the others'. */
Weight *bind_text_in_fields(Binding binding, const BoostedFields *fields, const Json *text,
                            const TextOptions *options, float tie_breaker, Error *err);
