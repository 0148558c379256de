#include "mapping/similarity.h"
#include "base/vec.h"
#include "mapping/types/type.h"
#include "json/number.h"
#include <math.h>

const Setting setting_similarity_type = {.name = "index.similarity.*.type",
                                         .choices = "BM25,boolean"};
const Setting setting_similarity_k1 = {.name = "index.similarity.*.k1", .type = SETTING_REAL};
const Setting setting_similarity_b = {.name = "index.similarity.*.b", .type = SETTING_REAL};

/* What follows `index.similarity.NAME.` in a setting's name, or nothing. */
static Str parameter_of(Str setting, Str name)
{
    Str prefix = STR("index.similarity.");
    if (!str_starts_with(setting, prefix))
        return STR_NONE;
    Str rest = str_skip(setting, prefix.len);
    bool named = rest.len > name.len && rest.ptr[name.len] == '.' && str_starts_with(rest, name);
    return named ? str_skip(rest, name.len + 1) : STR_NONE;
}

bool similarity_find(const Settings *settings, Str name, Similarity *similarity)
{
    name = name.len ? name : STR("default");
    *similarity = (Similarity){.boolean = str_is(name, "boolean"), .k1 = 1.2f, .b = 0.75f};
    if (similarity->boolean || str_is(name, "BM25"))
        return true;
    bool known = str_is(name, "default");
    for (size_t i = 0; settings && i < settings->len; i++) {
        const SettingEntry *entry = &settings->items[i];
        Str parameter = parameter_of(entry->name, name);
        if (str_is(parameter, "type")) {
            known = true;
            similarity->boolean = str_is(entry->value, "boolean");
        } else if (str_is(parameter, "k1") || str_is(parameter, "b")) {
            number_parse_float(entry->value, parameter.len == 2 ? &similarity->k1 : &similarity->b);
        }
    }
    return known;
}

bool similarities_check(const Settings *settings, Error *err)
{
    VEC_FOR_EACH(entry, settings) {
        bool is_k1 = str_matches_glob(entry->name, str_from(setting_similarity_k1.name));
        float value;
        if (entry->is_null ||
            !(is_k1 || str_matches_glob(entry->name, str_from(setting_similarity_b.name))))
            continue;
        if (!number_parse_float(entry->value, &value) || !isfinite(value) || value < 0 ||
            (!is_k1 && value > 1))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "illegal %s value: %.*s, must be %s",
                             is_k1 ? "k1" : "b", STR_ARG(entry->value),
                             is_k1 ? "a non-negative finite value" : "between 0 and 1");
    }
    return true;
}

static bool apply_similarity(Field *field, const Json *value, Arena *arena, Error *err)
{
    Similarity similarity;
    field->similarity = value->type == JSON_NULL ? STR_NONE : arena_copy_str(arena, value->text);
    return similarity_find(field->settings, field->similarity, &similarity) ||
           error_set(err, ERR_MAPPER_PARSING, "Unknown Similarity type [%.*s] for field [%.*s]",
                     STR_ARG(value->text), STR_ARG(field->path));
}

const Param param_similarity = {"similarity", PARAM_SCALAR, "null", .apply = apply_similarity};
