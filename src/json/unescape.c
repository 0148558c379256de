#include "json/unescape.h"
#include <glib.h>

enum { UNIT_ESCAPE_LEN = 6, REPLACEMENT_CHARACTER = 0xFFFD };

/* The UTF-16 unit of the \uXXXX that opens `raw`, or -1. */
static int read_unit(Str raw)
{
    if (raw.len < UNIT_ESCAPE_LEN || raw.ptr[0] != '\\' || raw.ptr[1] != 'u')
        return -1;
    int unit = 0;
    for (size_t i = 2; i < UNIT_ESCAPE_LEN; i++) {
        char c = raw.ptr[i];
        if (!g_ascii_isxdigit(c))
            return -1;
        unit = unit * 16 + (c & 15) + (c > '9' ? 9 : 0);
    }
    return unit;
}

static int read_code_point(Str *raw)
{
    int unit = read_unit(*raw);
    if (unit < 0)
        return -1;
    *raw = str_skip(*raw, UNIT_ESCAPE_LEN);
    if (unit < 0xD800 || unit > 0xDFFF)
        return unit;
    int low = read_unit(*raw);
    if (unit > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return REPLACEMENT_CHARACTER;
    *raw = str_skip(*raw, UNIT_ESCAPE_LEN);
    return 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00);
}

size_t json_unescape(Str raw, char *out)
{
    static const char meaning[256] = {['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
                                      ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t'};
    size_t len = 0;
    while (raw.len) {
        if (raw.ptr[0] != '\\') {
            size_t plain = str_find(raw, '\\');
            plain = MIN(plain, raw.len);
            memcpy(out + len, raw.ptr, plain);
            len += plain;
            raw = str_skip(raw, plain);
        } else if (raw.len > 1 && meaning[(uint8_t)raw.ptr[1]]) {
            out[len++] = meaning[(uint8_t)raw.ptr[1]];
            raw = str_skip(raw, 2);
        } else {
            int code_point = read_code_point(&raw);
            if (code_point < 0)
                return STR_NOT_FOUND;
            len += (size_t)g_unichar_to_utf8((gunichar)code_point, out + len);
        }
    }
    return len;
}
