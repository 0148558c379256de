#include "codec/base64.h"
#include <glib.h>

bool base64_parse(Str text, Arena *arena, Str *bytes, Error *err)
{
    /* GLib passes over whatever is not in the alphabet. */
    size_t digits = 0, padding = 0, stray = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (!padding && (g_ascii_isalnum(c) || c == '+' || c == '/'))
            digits++;
        else if (c == '=')
            padding++;
        else
            stray += !g_ascii_isspace(c);
    }
    size_t lacking = -digits % 4;
    if (stray || lacking == 3 || (padding && padding != lacking))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "the value is not valid Base64");
    guchar *out = arena_try_alloc_raw(arena, text.len / 4 * 3 + 6, "binary value", err);
    if (!out)
        return false;
    gint state = 0;
    guint saved = 0;
    size_t len = text.len ? g_base64_decode_step(text.ptr, text.len, out, &state, &saved) : 0;
    len += g_base64_decode_step("==", lacking - padding, out + len, &state, &saved);
    *bytes = (Str){(const char *)out, len};
    return true;
}

void base64_print(Str bytes, Buf *out)
{
    gchar *text = g_base64_encode((const guchar *)bytes.ptr, bytes.len);
    buf_append_str(out, str_from(text));
    g_free(text);
}
