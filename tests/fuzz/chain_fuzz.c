/* The first bytes pick a chain. The rest is a text, and also the rules of the filters that have
 * any. */
#include "analysis/catalog.h"
#include "json/writer.h"
#include <stdlib.h>

static const char *const tokenizers[] = {"standard", "whitespace",    "keyword",
                                         "classic",  "uax_url_email", "ngram",
                                         "pattern",  "path_hierarchy"};
static const char *const filters[] = {"lowercase",
                                      "stop",
                                      "porter_stem",
                                      "asciifolding",
                                      "shingle",
                                      "edge_ngram",
                                      "word_delimiter",
                                      "word_delimiter_graph",
                                      "flatten_graph",
                                      "cjk_bigram",
                                      "cjk_width",
                                      "elision",
                                      "reverse",
                                      "trim",
                                      "unique",
                                      "fingerprint",
                                      "german_normalization",
                                      "arabic_stem",
                                      "keyword_repeat",
                                      "synonym",
                                      "synonym_graph"};

static void write_chain(JsonWriter *out, const uint8_t *choices, Str text)
{
    json_begin_object(out);
    json_put_text(out, "tokenizer", tokenizers[choices[0] % COUNT_OF(tokenizers)]);
    if (choices[0] & 0x80)
        json_put_text(out, "char_filter", "html_strip");
    json_put_array(out, "filter");
    for (size_t i = 1; i < 4; i++) {
        const char *type = filters[choices[i] % COUNT_OF(filters)];
        if (!strstr(type, "synonym")) {
            json_string(out, str_from(type));
            continue;
        }
        json_begin_object(out);
        json_put_text(out, "type", type);
        json_put_text(out, "format", choices[i] & 0x80 ? "wordnet" : "solr");
        json_put_bool(out, "lenient", true);
        json_put_array(out, "synonyms");
        json_string(out, text);
        json_end_array(out);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = size > 4 ? (Str){(const char *)data + 4, size - 4} : STR_NONE;
    if (text.len == 0 || !str_is_utf8(text))
        return 0;
    Arena *arena = arena_create(NULL);
    JsonWriter out = {0};
    Error err;
    write_chain(&out, data, text);
    const Json *chain = json_parse(arena, buf_str(&out.buf), &err);
    ChainSpec spec = {json_get(chain, "char_filter"), json_get(chain, "tokenizer"),
                      json_get(chain, "filter")};
    const Analyzer *analyzer = analyzer_from_spec(&spec, NULL, arena, &err);
    TokenList tokens = {0};
    if (analyzer && analyzer_run(analyzer, arena, text, &tokens, &err)) {
        VEC_FOR_EACH(token, &tokens) {
            if (!token->term.ptr || !str_is_utf8(token->term) || token->start > token->end ||
                token->end > text.len || !token->position_length ||
                (token > tokens.items && token->position < token[-1].position))
                abort();
        }
    }
    buf_free(&out.buf);
    arena_free(arena);
    return 0;
}
