#include "segment/build/merge_memory.h"
#include "segment/build/sort.h"
#include "segment/build/value_index.h"

enum {
    /* A new number, an ordinal of one field, and a place in the tables of terms. */
    DOC_BYTES = 3 * sizeof(uint32_t),
    SORTED_DOC_BYTES = 2 * sizeof(SortItem), /* In one pass over a value index. */
};

size_t merge_memory_for_docs(uint64_t doc_count)
{
    return doc_count * DOC_BYTES +
           MIN(doc_count, (uint64_t)VALUE_INDEX_PASS_VALUES) * SORTED_DOC_BYTES;
}

uint64_t merge_docs_for_memory(size_t bytes)
{
    size_t whole_pass = merge_memory_for_docs(VALUE_INDEX_PASS_VALUES);
    return bytes < whole_pass ? bytes / (DOC_BYTES + SORTED_DOC_BYTES)
                              : VALUE_INDEX_PASS_VALUES + (bytes - whole_pass) / DOC_BYTES;
}
