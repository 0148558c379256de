#include "json/fragment.h"

/* The place of the closing quote, or one at or past the end. */
static size_t string_end(Str json, size_t at)
{
    for (; at < json.len && json.ptr[at] != '"'; at++)
        at += json.ptr[at] == '\\';
    return at;
}

bool json_fragment_is_closed(Str json)
{
    int64_t depth = 0;
    for (size_t at = 0; at < json.len && depth >= 0; at++) {
        char c = json.ptr[at];
        depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        if (c == '"' && (at = string_end(json, at + 1)) >= json.len)
            return false;
    }
    return depth == 0;
}
