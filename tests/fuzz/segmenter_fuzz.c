/* Any bytes, cut into words and sentences. Each piece must move on and stay within the text. */
#include "fetch/highlight/segmenter.h"
#include <stdlib.h>

static void cut(size_t (*end_of)(Str, size_t), Str text)
{
    for (size_t at = 0, end; at < text.len; at = end)
        if ((end = end_of(text, at)) <= at || end > text.len)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cut(word_end, (Str){(const char *)data, size});
    cut(sentence_end, (Str){(const char *)data, size});
    return 0;
}
