/* The value index of a long column: terms from key_to_term, with the documents of each. */
#pragma once
#include "segment/build/values.h"
#include "segment/terms/writer.h"

enum { VALUE_INDEX_PASS_VALUES = 384 * 1024 };

/* Whether look-ups would read too many of the column's blocks without one. */
bool value_index_pays(uint32_t segment_docs, uint32_t docs_with_value, float overlap);

/* Adds the terms to a writer that has begun. A column of more than about `pass_values` is sorted
 * in several passes, each over a range of keys. */
void value_index_write(TermsWriter *writer, ValueSource source, uint64_t value_count,
                       uint64_t pass_values);
