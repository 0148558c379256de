#include "rest/prometheus/exposition.h"

#define PREFIX "trawl_"

void exposition_begin(Exposition *page, const char *family, const char *type, const char *help)
{
    page->family = family;
    buf_format(page->out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", family, help, family,
               type);
}

/* One byte that is not UTF-8 would fail the whole scrape. */
static void append_escaped(Buf *out, Str text)
{
    for (size_t len; text.len; text = str_skip(text, MAX(len, 1))) {
        len = str_utf8_char_len(text);
        if (text.ptr[0] == '"' || text.ptr[0] == '\\')
            buf_append_char(out, '\\');
        buf_append_str(out, len == 0              ? STR("\xEF\xBF\xBD")
                            : text.ptr[0] == '\n' ? STR("\\n")
                                                  : str_slice(text, 0, len));
    }
}

void exposition_add(Exposition *page, const char *suffix, const Label *labels, double value)
{
    Buf *out = page->out;
    buf_format(out, PREFIX "%s%s", page->family, suffix);
    for (const Label *label = labels; label && label->name; label++) {
        buf_format(out, "%c%s=\"", label == labels ? '{' : ',', label->name);
        append_escaped(out, label->value);
        buf_append_str(out, label[1].name ? STR("\"") : STR("\"}"));
    }
    buf_format(out, " %.15g\n", value);
}
