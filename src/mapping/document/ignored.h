#pragma once
#include "mapping/document.h"

/* The fields of a parsed document that have a value left out of the index: sorted, each once. */
StrList document_ignored_fields(const Document *document, Arena *arena);
