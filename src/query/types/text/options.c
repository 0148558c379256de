#include "query/types/text/options.h"

const char *const text_type_names[] = {"best_fields", "most_fields",   "cross_fields",
                                       "phrase",      "phrase_prefix", "bool_prefix"};

bool option_fuzziness(OptionInput in, Error *err)
{
    Str text;
    return json_read_string(in.value, &text, err) && fuzziness_read(text, in.target, err);
}

bool option_positive(OptionInput in, Error *err)
{
    return json_read_int(in.value, 1, INT32_MAX, in.target, err);
}

bool option_rewrite(OptionInput in, Error *err)
{
    static const struct {
        const char *name;
        Rewrite rewrite;
    } methods[] = {{"constant_score", {REWRITE_CONSTANT, 0}},
                   {"constant_score_blended", {REWRITE_CONSTANT, 0}},
                   {"constant_score_boolean", {REWRITE_CONSTANT, 0}},
                   {"scoring_boolean", {REWRITE_SCORE_ALL, 0}},
                   {"top_terms_", {REWRITE_TOP_SCORED, 0}},
                   {"top_terms_boost_", {REWRITE_TOP_BOOSTS, 0}},
                   {"top_terms_blended_freqs_", {REWRITE_TOP_BLENDED, 0}}};
    if (in.value->type == JSON_NULL)
        return true;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        Str name = str_from(methods[i].name), text = in.value->text;
        Rewrite rewrite = methods[i].rewrite;
        int64_t size = 0;
        if (rewrite.method < REWRITE_TOP_SCORED
                ? str_equals(text, name)
                : str_starts_with(text, name) && str_to_int64(str_skip(text, name.len), &size) &&
                      size > 0) {
            rewrite.size = (uint32_t)MIN(size, QUERY_MAX_CLAUSES);
            *(Rewrite *)in.target = rewrite;
            return true;
        }
    }
    return error_set(err, ERR_PARSING, "[%s] query does not support [rewrite] method [%.*s]",
                     in.query_name, STR_ARG(in.value->text));
}

bool option_text_type(OptionInput in, Error *err)
{
    Str name;
    if (!json_read_string(in.value, &name, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(text_type_names); i++) {
        if (str_is(name, text_type_names[i])) {
            *(TextType *)in.target = (TextType)i;
            return true;
        }
    }
    return error_set(err, ERR_PARSING, "[%s] query does not support type [%.*s]", in.query_name,
                     STR_ARG(name));
}

float text_type_apply(TextType type, float given_tie_breaker, TextOptions *options)
{
    options->across = type == TEXT_CROSS_FIELDS;
    options->phrase = type == TEXT_PHRASE || type == TEXT_PHRASE_PREFIX;
    options->open_end = type == TEXT_PHRASE_PREFIX || type == TEXT_BOOL_PREFIX;
    if (given_tie_breaker >= 0)
        return given_tie_breaker;
    return type == TEXT_MOST_FIELDS || type == TEXT_BOOL_PREFIX;
}
