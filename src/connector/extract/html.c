/* The visible text of a page, from libxml2's events. With no tree and no handlers for entities or
 * document types, nothing is ever loaded. */
#include "base/clock.h"
#include "connector/extract/formats.h"
#include <glib.h>
#include <libxml/HTMLparser.h>
#include <pthread.h>
#include <stdlib.h>

/* The parser searches the open elements at each end tag, and a tag's attributes at each new one. */
enum { MAX_DEPTH = 2000, MAX_ATTRIBUTES = 2000 };

typedef enum Role { ROLE_INLINE, ROLE_BLOCK, ROLE_HIDDEN, ROLE_TITLE } Role;

typedef struct Element {
    const char *name;
    Role role;
} Element;

/* Sorted. Any other element, such as <b>, may stand in the middle of a word. */
static const Element elements[] = {
    {"address", ROLE_BLOCK},    {"article", ROLE_BLOCK},    {"aside", ROLE_BLOCK},
    {"blockquote", ROLE_BLOCK}, {"body", ROLE_BLOCK},       {"br", ROLE_BLOCK},
    {"button", ROLE_BLOCK},     {"caption", ROLE_BLOCK},    {"center", ROLE_BLOCK},
    {"dd", ROLE_BLOCK},         {"details", ROLE_BLOCK},    {"dialog", ROLE_BLOCK},
    {"div", ROLE_BLOCK},        {"dl", ROLE_BLOCK},         {"dt", ROLE_BLOCK},
    {"fieldset", ROLE_BLOCK},   {"figcaption", ROLE_BLOCK}, {"figure", ROLE_BLOCK},
    {"footer", ROLE_BLOCK},     {"form", ROLE_BLOCK},       {"h1", ROLE_BLOCK},
    {"h2", ROLE_BLOCK},         {"h3", ROLE_BLOCK},         {"h4", ROLE_BLOCK},
    {"h5", ROLE_BLOCK},         {"h6", ROLE_BLOCK},         {"header", ROLE_BLOCK},
    {"hr", ROLE_BLOCK},         {"img", ROLE_BLOCK},        {"legend", ROLE_BLOCK},
    {"li", ROLE_BLOCK},         {"main", ROLE_BLOCK},       {"nav", ROLE_BLOCK},
    {"ol", ROLE_BLOCK},         {"option", ROLE_BLOCK},     {"p", ROLE_BLOCK},
    {"pre", ROLE_BLOCK},        {"script", ROLE_HIDDEN},    {"section", ROLE_BLOCK},
    {"style", ROLE_HIDDEN},     {"summary", ROLE_BLOCK},    {"table", ROLE_BLOCK},
    {"td", ROLE_BLOCK},         {"template", ROLE_HIDDEN},  {"textarea", ROLE_BLOCK},
    {"th", ROLE_BLOCK},         {"title", ROLE_TITLE},      {"tr", ROLE_BLOCK},
    {"ul", ROLE_BLOCK},
};

typedef struct Page {
    htmlParserCtxtPtr parser;
    Str unread;
    Extracted *text;
    int depth, hidden_depth;
    bool in_title, has_title, failed;
    int64_t deadline_nanos;
    Task *task;
    Error *err;
} Page;

static int compare_element(const void *name, const void *element)
{
    return strcmp(name, ((const Element *)element)->name);
}

static Role role_of(const xmlChar *name)
{
    const Element *found =
        bsearch(name, elements, COUNT_OF(elements), sizeof *elements, compare_element);
    return found ? found->role : ROLE_INLINE;
}

/* A run of blanks becomes one, and a line break wins over a space. */
static void separate(Buf *text, char blank)
{
    if (!text->len || text->data[text->len - 1] == '\n')
        return;
    text->len -= text->data[text->len - 1] == ' ';
    buf_append_char(text, blank);
}

static void cross_tag(Page *page, const xmlChar *name, int step)
{
    page->depth += step;
    Role role = role_of(name);
    if (role == ROLE_BLOCK)
        separate(&page->text->body, '\n');
    if (role == ROLE_HIDDEN)
        page->hidden_depth += step;
    if (role == ROLE_TITLE) {
        page->in_title = step > 0;
        page->has_title |= step < 0;
    }
}

static void on_start(void *context, const xmlChar *name, UNUSED const xmlChar **attributes)
{
    Page *page = context;
    cross_tag(page, name, 1);
    if (page->depth > MAX_DEPTH && !page->failed)
        page->failed = !error_set(page->err, ERR_PARSE, "the page nests elements more than %d deep",
                                  MAX_DEPTH);
}

static void on_end(void *context, const xmlChar *name)
{
    cross_tag(context, name, -1);
}

static void on_text(void *context, const xmlChar *text, int len)
{
    Page *page = context;
    if (page->hidden_depth > 0 || (page->in_title && page->has_title))
        return;
    Buf *target = page->in_title ? &page->text->title : &page->text->body;
    for (int i = 0; i < len; i++) {
        if (g_ascii_isspace(text[i]))
            separate(target, ' ');
        else
            buf_append_char(target, (char)text[i]);
    }
}

/* Feeding the parser in pieces is what lets a slow page be stopped. */
static int feed(void *context, char *buffer, int capacity)
{
    Page *page = context;
    if (!page->failed && clock_coarse_nanos() > page->deadline_nanos)
        page->failed = !error_set(page->err, ERR_PARSE, "the page took over %d seconds to parse",
                                  EXTRACT_MAX_SECONDS);
    /* It keeps a name and a value for each, in an array that doubles. */
    if (!page->failed && page->parser->maxatts > 4 * MAX_ATTRIBUTES)
        page->failed = !error_set(page->err, ERR_PARSE,
                                  "the page has a tag with over %d attributes", MAX_ATTRIBUTES);
    page->failed = page->failed || !task_check(page->task, page->err);
    size_t len = page->failed ? 0 : MIN(page->unread.len, (size_t)capacity);
    memcpy(buffer, page->unread.ptr, len);
    page->unread = str_skip(page->unread, len);
    return (int)len;
}

bool extract_html(Str source, Task *task, Extracted *text, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    if (!source.len)
        return true;
    Page page = {.unread = source, .text = text, .task = task, .err = err};
    page.deadline_nanos = clock_nanos() + (int64_t)EXTRACT_MAX_SECONDS * 1000 * NANOS_PER_MILLI;
    htmlParserCtxtPtr parser = htmlNewParserCtxt();
    if (!parser)
        return error_set(err, ERR_INTERNAL, "cannot create an HTML parser");
    *parser->sax = (htmlSAXHandler){.startElement = on_start,
                                    .endElement = on_end,
                                    .characters = on_text,
                                    .ignorableWhitespace = on_text};
    parser->userData = &page;
    page.parser = parser;
    htmlCtxtReadIO(parser, feed, NULL, &page, NULL, "UTF-8",
                   HTML_PARSE_NONET | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
                       HTML_PARSE_IGNORE_ENC | XML_PARSE_HUGE);
    htmlFreeParserCtxt(parser);
    if (!page.failed && page.unread.len)
        return error_set(err, ERR_PARSE, "the page cannot be parsed past about offset %zu",
                         source.len - page.unread.len);
    return !page.failed;
}
