/* Software versions as terms that sort by the precedence of Semantic Versioning, with any number
 * of numeric parts. Text that is no version sorts after all versions. */
#pragma once
#include "base/buf.h"

Str version_to_term(Str text, Arena *arena);
void version_print(Str term, Buf *out);
