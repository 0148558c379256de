/* An estimate of the memory that a merge takes, by the documents of its result. */
#pragma once
#include "base/compiler.h"

size_t merge_memory_for_docs(uint64_t doc_count);
uint64_t merge_docs_for_memory(size_t bytes);
