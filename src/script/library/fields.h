/* The methods that read a document's field, which batches answer from whole columns. */
#pragma once
#include "script/library/library.h"

/* `doc[name].value` and `doc[name].get(index)`. */
ScriptValue call_doc_value(const Call *call);
/* `field(name).get(default)`, the same with an index, and `$(name, default)`. */
ScriptValue call_field_or_default(const Call *call);
