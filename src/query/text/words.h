/* Text that is analyzed and then looked for, as words or as a phrase, in one field or in many. */
#pragma once
#include "query/field/text.h"

/* Adds a clause for each word, or one for a phrase. Text without tokens adds none. */
bool bind_words(Binding binding, const Field *field, const Json *text, const TextOptions *options,
                ClauseList *clauses, Error *err);
/* Blank if there are no clauses. `min_match` is well-formed. */
Weight *weight_of_words(Binding binding, const ClauseList *clauses, Str min_match);
Weight *bind_text(Binding binding, const Field *field, const Json *text, const TextOptions *options,
                  Error *err);
/* The best field's score, plus `tie_breaker` times the others'. With `options->across`, that is so
 * for each word, among the fields that share an analyzer. */
Weight *bind_text_in_fields(Binding binding, const BoostedFields *fields, const Json *text,
                            const TextOptions *options, float tie_breaker, Error *err);
/* As if the fields, which are text and share an analyzer, were one. */
Weight *bind_text_in_pool(Binding binding, const BoostedFields *fields, const Json *text,
                          const TextOptions *options, Error *err);
/* The beginning of a term. With `analyze`, the last token is one, and those before it are words. */
Weight *bind_text_prefix(Binding binding, const Field *field, Str text, const TextOptions *options,
                         bool analyze, Rewrite rewrite, Error *err);
/* A pattern whose text first goes through the analyzer's steps on characters. */
Weight *bind_normalized_pattern(Binding binding, const Field *field, Pattern pattern,
                                const TextOptions *options, Error *err);
