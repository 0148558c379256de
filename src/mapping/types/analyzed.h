/* What the types that analyze their values share. */
#pragma once
#include "mapping/types/type.h"

bool field_find_analyzer(const Field *field, const Json *name, const Analyzer **analyzer,
                         Error *err);
/* Gives a text field the index's defaults for the analyzers that its mapping leaves out. */
bool field_settle_analyzers(Field *field, Error *err);
/* What makes the terms of a text or keyword field. */
const Analyzer *field_index_analyzer(const Field *field);
/* The value of a parameter as the mapping shows it, in JSON. Empty for the default. */
Str field_param_text(const Field *field, const char *name);

extern const Param param_analyzer, param_normalizer;
