#include "query/explain/explainer.h"
#include "query/types/type.h"
#include "json/number.h"
#include <stdarg.h>

enum { QUOTED_QUERY_MAX = 200 };

NumberText float_text(float value)
{
    NumberText number = {0};
    number_format_float(value, number.text);
    return number;
}

NumberText double_text(double value)
{
    NumberText number = {0};
    number_format_double(value, number.text);
    return number;
}

void explanation_word(Explanation *node, Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    node->description = arena_format_list(arena, format, arguments);
    va_end(arguments);
}

Explanation *explanation_add(Explanation *parent, Arena *arena, float value, const char *format,
                             ...)
{
    Explanation *node = arena_new(arena, Explanation);
    va_list arguments;
    va_start(arguments, format);
    *node = (Explanation){.matched = true,
                          .value = value,
                          .description = arena_format_list(arena, format, arguments)};
    va_end(arguments);
    vec_push(arena, &parent->details, node);
    return node;
}

void explanation_write(const Explanation *explanation, JsonWriter *out)
{
    json_begin_object(out);
    json_key(out, "value");
    if (explanation->is_count)
        json_int(out, (int64_t)explanation->value);
    else
        json_float(out, (float)explanation->value);
    json_put_string(out, "description", explanation->description);
    json_put_array(out, "details");
    VEC_FOR_EACH(detail, &explanation->details)
        explanation_write(*detail, out);
    json_end_array(out);
    json_end_object(out);
}

void describe_boost(Buf *out, size_t start, float boost)
{
    if (boost == 1)
        return;
    buf_append_char(out, '(');
    memmove(out->data + start + 1, out->data + start, out->len - start - 1);
    out->data[start] = '(';
    buf_format(out, ")^%s", float_text(boost).text);
}

/* The beginning of the query that it came from. */
static void describe_origin(const Weight *weight, Buf *out)
{
    const Query *query = weight->origin;
    JsonWriter body = {0};
    if (query && query->body)
        json_value(&body, query->body);
    size_t len = MIN(body.buf.len, (size_t)QUOTED_QUERY_MAX);
    while (len < body.buf.len && utf8_continues(body.buf.data[len]))
        len++;
    buf_format(out, "%s(%.*s%s)", query ? query->type->name : "query",
               STR_ARG(str_slice(buf_str(&body.buf), 0, len)), len < body.buf.len ? "..." : "");
    buf_free(&body.buf);
}

static bool explains_itself(const Weight *weight)
{
    return weight->explainer && weight->explainer->explain && !weight->overridden;
}

/* Without the score of a constant weight. */
static void describe_plainly(const Weight *weight, bool scored, Buf *out)
{
    bool wrapped = scored && weight->overridden && !weight_is_all(weight);
    if (wrapped)
        buf_append_str(out, STR("ConstantScore("));
    if (weight->explainer)
        weight->explainer->describe(weight, scored && !wrapped, out);
    else if (weight_is_all(weight))
        buf_append_str(out, STR("*:*"));
    else if (weight_is_none(weight))
        buf_append_str(out, STR("MatchNoDocsQuery(\"\")"));
    else
        describe_origin(weight, out);
    if (wrapped)
        buf_append_char(out, ')');
}

void weight_describe(const Weight *weight, bool scored, Buf *out)
{
    size_t start = out->len;
    describe_plainly(weight, scored, out);
    if (scored && weight->constant && !explains_itself(weight))
        describe_boost(out, start, weight->score);
}

Str weight_description(const Weight *weight, bool scored, Arena *arena)
{
    Buf text = {0};
    weight_describe(weight, scored, &text);
    return buf_move_to_arena(&text, arena);
}

bool weight_probe(const Weight *weight, const ViewSegment *segment, uint32_t doc, Arena *scratch,
                  bool *matched, float *score, Error *err)
{
    arena_reset(scratch);
    Matcher *matcher = weight_matcher(weight, segment, scratch, err);
    if (!matcher)
        return false;
    uint32_t window = window_of(doc);
    WindowBits docs = {0};
    if (matcher_next_window(matcher, window) == window) {
        window_add(&docs, window_offset(doc));
        matcher_match(matcher, window, &docs);
    }
    *matched = !window_is_empty(&docs);
    if (score) {
        float *scores = arena_alloc_raw(scratch, WINDOW_DOCS * sizeof(float));
        scores[window_offset(doc)] = 0;
        matcher_score(matcher, window, &docs, scores);
        *score = scores[window_offset(doc)];
    }
    return context_check(weight->shard, err);
}

static void explain_generically(const Weight *weight, const ExplainedDoc *doc, Explanation *node)
{
    Buf text = {0};
    bool varies = node->matched && !weight->constant;
    if (varies)
        buf_append_str(&text, STR("weight("));
    describe_plainly(weight, true, &text);
    if (varies)
        buf_format(&text, " in %u)", doc->doc);
    else if (!node->matched)
        buf_format(&text, " doesn't match id %u", doc->doc);
    else if (weight->score != 1)
        buf_format(&text, "^%s", float_text(weight->score).text);
    node->description = buf_move_to_arena(&text, doc->arena);
}

Explanation *weight_explain(const Weight *weight, const ExplainedDoc *doc, Error *err)
{
    Explanation *node = arena_new(doc->arena, Explanation);
    Arena *scratch = arena_create_child(doc->arena);
    float score = 0;
    bool ok = weight_probe(weight, doc->segment, doc->doc, scratch, &node->matched, &score, err);
    arena_free(scratch);
    node->value = score;
    if (!ok)
        return NULL;
    if (explains_itself(weight))
        return weight->explainer->explain(weight, doc, node, err) ? node : NULL;
    explain_generically(weight, doc, node);
    return node;
}
