/* Parsing a logged document again, under a mapping that may have changed since it was accepted. */
#pragma once
#include "mapping/document.h"

/* Never refuses the document. A value that the mapping no longer takes, or has no field for, stays
 * in the source only: that is how a value under `dynamic: false` was first indexed. */
void document_reparse(const Mapping *mapping, Arena *arena, Document *document);
