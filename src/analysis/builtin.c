#include "analysis/chain.h"

static const TokenFilter *const lowercase_only[] = {&lowercase_filter};

static const struct {
    const char *name;
    Analyzer analyzer;
} builtins[] = {
    {"standard", {.tokenizer = &standard_tokenizer, .filters = {lowercase_only, 1}}},
    {"simple", {.tokenizer = &letter_tokenizer, .filters = {lowercase_only, 1}}},
    {"whitespace", {.tokenizer = &whitespace_tokenizer}},
    {"keyword", {.tokenizer = &keyword_tokenizer}},
};

const Analyzer *analyzer_builtin(Str name)
{
    if (str_is(name, "default"))
        name = STR("standard");
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (str_is(name, builtins[i].name))
            return &builtins[i].analyzer;
    return NULL;
}
