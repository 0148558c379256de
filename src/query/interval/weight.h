/* A tree of rules as a weight. Each passes on a NULL root. */
#pragma once
#include "query/interval/rule.h"

/* Scored by how many and how tight the intervals are, from 0 up to the boost. */
Weight *weight_of_intervals(RuleBuilder *builder, const Rule *root);
/* Scored by BM25, with the lengths of `field`. */
Weight *weight_of_spans(RuleBuilder *builder, const Field *field, const Rule *root);
/* A phrase in which each word is any of some terms. The caller reports what it looks for. */
Weight *weight_of_word_choices(RuleBuilder *builder, const Field *field, RuleList words,
                               const uint32_t *offsets, int32_t slop);

bool field_check_positions(const Field *field, const char *query, Error *err);
