/* `_analyze`: the tokens of some texts, and with `explain` those after each step. */
#include "analysis/catalog.h"
#include "analysis/chain.h"
#include "analysis/unicode.h"
#include "mapping/types/analyzed.h"
#include "node/veil/veil.h"
#include "rest/documents/write_options.h"

typedef struct AnalyzeRequest {
    RestCall *call;
    StrList texts, attributes;
    Str analyzer, normalizer, field;
    ChainSpec chain;
    bool explain;
    const IndexMeta *meta; /* NULL without an index. */
    uint32_t position_gap;
} AnalyzeRequest;

static bool read_member(AnalyzeRequest *request, const Json *member, Error *err)
{
    Arena *arena = request->call->arena;
    if (json_key_is(member, "text"))
        return json_read_strings(member, arena, &request->texts, err);
    if (json_key_is(member, "attributes"))
        return json_read_strings(member, arena, &request->attributes, err);
    if (json_key_is(member, "explain"))
        return json_read_bool(member, &request->explain, err);
    Str *name = json_key_is(member, "analyzer")     ? &request->analyzer
                : json_key_is(member, "normalizer") ? &request->normalizer
                : json_key_is(member, "field")      ? &request->field
                                                    : NULL;
    if (name)
        return json_read_string(member, name, err);
    if (json_key_is(member, "tokenizer"))
        request->chain.tokenizer = member;
    else if (json_key_is(member, "filter"))
        request->chain.filters = member->type == JSON_ARRAY && !member->len ? NULL : member;
    else if (json_key_is(member, "char_filter"))
        request->chain.char_filters = member->type == JSON_ARRAY && !member->len ? NULL : member;
    else
        return error_set(err, ERR_CONTENT_PARSE, "[analyze_request] unknown field [%.*s]",
                         STR_ARG(member->key));
    return true;
}

static bool has_chain(const AnalyzeRequest *request)
{
    return request->chain.tokenizer || request->chain.filters || request->chain.char_filters;
}

static bool check_request(const AnalyzeRequest *request, Error *err)
{
    if (request->texts.len == 0)
        return error_invalid_request(err, "text is missing");
    if (!request->meta && (request->normalizer.ptr || request->field.ptr))
        return error_invalid_request(err,
                                     "index is required if a normalizer or a field is specified");
    if (has_chain(request) &&
        (request->analyzer.ptr || request->normalizer.ptr || request->field.ptr))
        return error_invalid_request(
            err, "cannot define extra components on a named analyzer, a normalizer or a field");
    return !(request->analyzer.ptr && request->normalizer.ptr) ||
           error_invalid_request(err, "analyzer should be null if normalizer is specified");
}

static const Analyzer *field_analyzer(AnalyzeRequest *request, const Field *field, Error *err)
{
    if (field->format.kind != VALUE_STRING) {
        error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "Can't process field [%.*s], Analysis requests are only supported on tokenized fields",
            STR_ARG(request->field));
        return NULL;
    }
    request->analyzer = request->field;
    request->position_gap = field->position_gap;
    return field_index_analyzer(field);
}

static const Analyzer *choose_analyzer(AnalyzeRequest *request, Error *err)
{
    const IndexMeta *meta = request->meta;
    const AnalyzerCatalog *catalog = meta ? mapping_catalog(meta->mapping) : NULL;
    Arena *arena = request->call->arena;
    const Field *field = request->field.ptr && !request->analyzer.ptr && meta
                             ? mapping_resolve(visible_mapping(request->call->node, meta, arena),
                                               request->field, arena)
                             : NULL;
    if (field)
        return field_analyzer(request, field, err);
    const Analyzer *analyzer;
    if (has_chain(request)) {
        analyzer = analyzer_from_spec(&request->chain, meta ? &meta->settings : NULL, arena, err);
    } else {
        Str name = request->normalizer.ptr ? request->normalizer
                   : request->analyzer.ptr ? request->analyzer
                   : meta                  ? STR("default")
                                           : STR("standard");
        analyzer = request->normalizer.ptr ? catalog_normalizer(catalog, name)
                                           : catalog_analyzer(catalog, name);
        if (!analyzer)
            error_set(err, ERR_ILLEGAL_ARGUMENT, "failed to find %s%s [%.*s]",
                      meta ? "" : "global ", request->normalizer.ptr ? "normalizer" : "analyzer",
                      STR_ARG(name));
        request->analyzer = name;
    }
    if (analyzer && (meta || has_chain(request)))
        request->position_gap = analyzer_position_gap(analyzer);
    return analyzer;
}

static bool shows(const AnalyzeRequest *request, const char *attribute)
{
    VEC_FOR_EACH(name, &request->attributes) {
        if (str_equals_ignoring_case(*name, str_from(attribute)))
            return request->explain;
    }
    return request->explain && request->attributes.len == 0;
}

static void put_attributes(const AnalyzeRequest *request, const Token *token, bool has_keywords)
{
    JsonWriter *out = &request->call->out;
    if (shows(request, "bytes")) {
        Buf hex = {0};
        buf_append_char(&hex, '[');
        for (size_t i = 0; i < token->term.len; i++)
            buf_format(&hex, i ? " %x" : "%x", (uint8_t)token->term.ptr[i]);
        buf_append_char(&hex, ']');
        json_put_string(out, "bytes", buf_str(&hex));
        buf_free(&hex);
    }
    if (has_keywords && shows(request, "keyword"))
        json_put_bool(out, "keyword", token->keyword);
    if (token->position_length > 1 || shows(request, "positionLength"))
        json_put_int(out, "positionLength", token->position_length);
    if (shows(request, "termFrequency"))
        json_put_int(out, "termFrequency", 1);
}

/* The member `tokens`, from the analyzer's tokenizer and its first `filter_count` filters. */
static bool put_tokens(const AnalyzeRequest *request, Analyzer analyzer, size_t filter_count,
                       Error *err)
{
    RestCall *call = request->call;
    JsonWriter *out = &call->out;
    analyzer.filters.len = filter_count;
    analyzer.classifies = true;
    bool has_keywords = false;
    VEC_FOR_EACH(filter, &analyzer.filters) {
        has_keywords |= ((*filter)->traits & FILTER_MARKS_KEYWORDS) != 0;
    }
    int64_t limit =
        setting_int(&setting_max_token_count, request->meta ? &request->meta->settings : NULL);
    int64_t position = 0, offset = 0, count = 0;
    Arena *scratch = arena_create_child(call->arena);
    json_put_array(out, "tokens");
    VEC_FOR_EACH(text, &request->texts) {
        TokenList tokens = {0};
        if (!task_check(&call->task, err) || !analyzer_run(&analyzer, scratch, *text, &tokens, err))
            return false;
        if ((count += (int64_t)tokens.len) > limit)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "The number of tokens produced by calling _analyze has exceeded the "
                             "allowed maximum of [%lld]. This limit can be set by changing the "
                             "[index.analyze.max_token_count] index level setting.",
                             (long long)limit);
        UnitCursor starts = {.text = *text}, ends = starts;
        VEC_FOR_EACH(token, &tokens) {
            if (!task_check(&call->task, err))
                return false;
            json_begin_object(out);
            json_put_string(out, "token", token->term);
            json_put_int(out, "start_offset",
                         offset + (int64_t)unit_cursor_seek(&starts, token->start));
            json_put_int(out, "end_offset", offset + (int64_t)unit_cursor_seek(&ends, token->end));
            json_put_text(out, "type", token_type_name(token->type));
            json_put_int(out, "position", position + token->position);
            put_attributes(request, token, has_keywords);
            json_end_object(out);
        }
        position += (int64_t)tokens.end_position + request->position_gap;
        offset += (int64_t)unicode_length(*text) + 1;
        arena_reset(scratch);
    }
    json_end_array(out);
    return true;
}

static bool write_step(const AnalyzeRequest *request, Str name, const Analyzer *analyzer,
                       size_t filter_count, Error *err)
{
    JsonWriter *out = &request->call->out;
    json_begin_object(out);
    json_put_string(out, "name", name);
    bool ok = put_tokens(request, *analyzer, filter_count, err);
    json_end_object(out);
    return ok;
}

static bool put_char_filters(const AnalyzeRequest *request, const Analyzer *analyzer, Error *err)
{
    RestCall *call = request->call;
    Str *texts = arena_copy(call->arena, request->texts.items, request->texts.len * sizeof(Str));
    json_put_array(&call->out, "charfilters");
    for (size_t i = 0; i < analyzer->char_filters.len; i++) {
        const CharFilter *filter = analyzer->char_filters.items[i];
        json_begin_object(&call->out);
        json_put_string(&call->out, "name", analyzer->char_filter_names[i]);
        json_put_array(&call->out, "filtered_text");
        for (size_t n = 0; n < request->texts.len; n++) {
            Analysis run = analysis_begin(call->arena, request->texts.items[n], err);
            texts[n] = filter->run(filter, &run, texts[n], &(OffsetShifts){0});
            if (run.failed || !task_check(&call->task, err))
                return false;
            json_string(&call->out, texts[n]);
        }
        json_end_array(&call->out);
        json_end_object(&call->out);
    }
    json_end_array(&call->out);
    return true;
}

static bool put_detail(const AnalyzeRequest *request, const Analyzer *analyzer, Error *err)
{
    JsonWriter *out = &request->call->out;
    json_put_bool(out, "custom_analyzer", analyzer->tokenizer_name.ptr);
    if (!analyzer->tokenizer_name.ptr) {
        json_key(out, "analyzer");
        return write_step(request, request->analyzer, analyzer, analyzer->filters.len, err);
    }
    bool ok = put_char_filters(request, analyzer, err);
    json_key(out, "tokenizer");
    ok = ok && write_step(request, analyzer->tokenizer_name, analyzer, 0, err);
    json_put_array(out, "tokenfilters");
    for (size_t i = 0; ok && i < analyzer->filters.len; i++)
        ok = write_step(request, analyzer->filter_names[i], analyzer, i + 1, err);
    json_end_array(out);
    return ok;
}

static bool analyze(RestCall *call, Error *err)
{
    AnalyzeRequest request = {.call = call};
    const Json *body = rest_body(call, err);
    Str index = rest_param(call, "index");
    SingleIndex single;
    if (!body || (index.len && !node_resolve_single(call->node, index, ACCESS_READ_METADATA, false,
                                                    call->arena, &single, err)))
        return false;
    call->reads_only = true;
    request.meta = index.len ? index_meta(single.index, call->arena) : NULL;
    JSON_FOR_EACH(member, body) {
        if (member->type != JSON_NULL && !read_member(&request, member, err))
            return false;
    }
    const Analyzer *analyzer = check_request(&request, err) ? choose_analyzer(&request, err) : NULL;
    if (!analyzer)
        return false;
    json_begin_object(&call->out);
    if (request.explain)
        json_put_object(&call->out, "detail");
    bool ok = request.explain ? put_detail(&request, analyzer, err)
                              : put_tokens(&request, *analyzer, analyzer->filters.len, err);
    if (request.explain)
        json_end_object(&call->out);
    json_end_object(&call->out);
    return ok;
}

ROUTE_LIST(analyze_routes,
           {HTTP_GET | HTTP_POST, "/_analyze", analyze, BODY_REQUIRED, "index", NEED_VIEW_METADATA},
           {HTTP_GET | HTTP_POST, "/{index}/_analyze", analyze, BODY_REQUIRED, "index",
            NEED_VIEW_METADATA});
