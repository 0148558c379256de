#include "analysis/pieces.h"
#include "analysis/chain.h"

static bool works_word_by_word(const Analyzer *analyzer)
{
    VEC_FOR_EACH(filter, &analyzer->filters)
        if ((*filter)->run && !((*filter)->traits & FILTER_TOKEN_BY_TOKEN))
            return false;
    return analyzer->char_filters.len == 0 && analyzer->tokenizer->ends_at_spaces;
}

size_t analyzer_piece_len(const Analyzer *analyzer, Str text, size_t least)
{
    if (!works_word_by_word(analyzer))
        return text.len;
    size_t len = MIN(least, text.len);
    while (len < text.len && text.ptr[len] != ' ' && text.ptr[len] != '\n')
        len++;
    return len;
}
