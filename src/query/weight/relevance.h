/* Terms and phrases, scored by the field's similarity.
 * Each term is looked up once in each segment, when it is bound. */
#pragma once
#include "query/weight/shard_terms.h"

/* The field must have postings. */
Weight *weight_of_term(Binding binding, const Field *field, Str text);
/* The same. The caller may have changed its doc_freq, to blend it with those of other terms. */
Weight *weight_of_shard_term(Binding binding, const ShardTerm *found);
/* Adds the boost of `duplicate`, which has the same term_key, to `weight`. */
void weight_absorb_term(Weight *weight, const Weight *duplicate);
/* At least two tokens, of a field with positions. */
Weight *weight_of_phrase(Binding binding, const Field *field, const TokenList *tokens,
                         uint32_t slop);
