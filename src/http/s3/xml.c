#include "http/s3/xml.h"
#include "base/buf.h"
#include <libxml/parser.h>
#include <pthread.h>

enum { MAX_DEPTH = 16, CHUNK_BYTES = 64 << 10 };

typedef struct Reader {
    xmlParserCtxtPtr parser;
    const char *root;
    S3XmlVisit visit;
    void *context;
    Error *err;
    Buf path, text;
    size_t path_lens[MAX_DEPTH];
    int depth;
    bool is_foreign, visit_failed, has_ended;
} Reader;

static void refuse(Reader *reader)
{
    reader->is_foreign = true;
    xmlStopParser(reader->parser);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix UNUSED,
                     const xmlChar *uri UNUSED, int namespace_count UNUSED,
                     const xmlChar **namespaces UNUSED, int attribute_count UNUSED,
                     int default_count UNUSED, const xmlChar **attributes UNUSED)
{
    Reader *reader = context;
    Str own = str_from((const char *)name);
    if (reader->depth == MAX_DEPTH || (reader->depth == 0 && !str_is(own, reader->root))) {
        refuse(reader);
        return;
    }
    reader->path_lens[reader->depth] = reader->path.len;
    if (reader->depth > 1)
        buf_append_char(&reader->path, '/');
    if (reader->depth > 0)
        buf_append_str(&reader->path, own);
    reader->depth++;
    reader->text.len = 0;
}

static void on_end(void *context, const xmlChar *name UNUSED, const xmlChar *prefix UNUSED,
                   const xmlChar *uri UNUSED)
{
    Reader *reader = context;
    if (reader->is_foreign || reader->visit_failed)
        return;
    reader->has_ended = --reader->depth == 0;
    if (!reader->has_ended && !reader->visit(reader->context, buf_str(&reader->path),
                                             buf_str(&reader->text), reader->err)) {
        reader->visit_failed = true;
        xmlStopParser(reader->parser);
    }
    reader->path.len = reader->path_lens[reader->depth];
    reader->text.len = 0;
}

static void on_text(void *context, const xmlChar *text, int len)
{
    buf_append(&((Reader *)context)->text, text, (size_t)len);
}

static void on_doctype(void *context, const xmlChar *name UNUSED, const xmlChar *id UNUSED,
                       const xmlChar *system_id UNUSED)
{
    refuse(context);
}

bool s3_xml_read(Str xml, const char *root, S3XmlVisit visit, void *context, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = on_start,
                             .endElementNs = on_end,
                             .characters = on_text,
                             .ignorableWhitespace = on_text,
                             .internalSubset = on_doctype};
    Reader reader = {.root = root, .visit = visit, .context = context, .err = err};
    reader.parser = xmlCreatePushParserCtxt(&handler, &reader, NULL, 0, NULL);
    if (!reader.parser)
        return error_set(err, ERR_INTERNAL, "cannot create an XML parser");
    xmlCtxtUseOptions(reader.parser, XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING |
                                         XML_PARSE_IGNORE_ENC);
    for (Str rest = str_trim(xml); rest.len && reader.parser->wellFormed;) {
        size_t len = MIN(rest.len, (size_t)CHUNK_BYTES);
        xmlParseChunk(reader.parser, rest.ptr, (int)len, len == rest.len);
        rest = str_skip(rest, len);
    }
    bool is_whole = reader.has_ended && reader.parser->wellFormed && !reader.is_foreign;
    xmlFreeParserCtxt(reader.parser);
    buf_free(&reader.path);
    buf_free(&reader.text);
    if (reader.visit_failed)
        return false;
    return is_whole ||
           error_set(err, ERR_IO, "the reply is no <%s>: is the endpoint an S3 server?", root);
}

typedef struct Search {
    const char *path;
    Arena *arena;
    Str *text;
} Search;

static bool keep_match(void *context, Str path, Str text, Error *err UNUSED)
{
    Search *search = context;
    if (str_is(path, search->path))
        *search->text = arena_copy_str(search->arena, text);
    return true;
}

bool s3_xml_find(Str xml, const char *root, const char *path, Arena *arena, Str *text, Error *err)
{
    *text = STR_NONE;
    return s3_xml_read(xml, root, keep_match, &(Search){path, arena, text}, err);
}
