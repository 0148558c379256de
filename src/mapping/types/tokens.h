/* The tokens of a text as a field's values. Positions run on through all of a document's values,
 * with a gap after each. */
#pragma once
#include "mapping/types/sink.h"

bool tokens_index(const Field *field, Str text, ValueSink *sink, Error *err);
