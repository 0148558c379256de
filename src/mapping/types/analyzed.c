#include "mapping/types/analyzed.h"
#include "analysis/catalog.h"

bool field_find_analyzer(const Field *field, const Json *name, const Analyzer **analyzer,
                         Error *err)
{
    *analyzer = catalog_analyzer(field->catalog, name->text);
    return *analyzer ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "analyzer [%.*s] has not been configured in mappings", STR_ARG(name->text));
}

Str field_param_text(const Field *field, const char *name)
{
    for (size_t i = 0; field->type->params[i]; i++)
        if (strcmp(field->type->params[i]->name, name) == 0)
            return field->param_texts[i];
    return STR_NONE;
}

bool field_settle_analyzers(Field *field, Error *err)
{
    bool has_own = field_param_text(field, "analyzer").len;
    const Analyzer *analyzer =
        has_own ? field->analyzer : catalog_analyzer(field->catalog, STR("default"));
    if (!field->quote_analyzer && !field->search_analyzer && !has_own)
        field->quote_analyzer = catalog_analyzer(field->catalog, STR("default_search_quoted"));
    if (!field->search_analyzer && !has_own)
        field->search_analyzer = catalog_analyzer(field->catalog, STR("default_search"));
    if (!field->search_analyzer)
        field->search_analyzer = analyzer;
    if (!field->quote_analyzer)
        field->quote_analyzer = field->search_analyzer;
    if (!field_param_text(field, "position_increment_gap").len)
        field->position_gap = analyzer_position_gap(analyzer);
    return (field->analyzer = analyzer_for_indexing(field->arena, analyzer)) ||
           error_set(err, ERR_MAPPER_PARSING,
                     "the analyzer of [%.*s] contains [updateable] filters, which are not allowed "
                     "to run in index time mode",
                     STR_ARG(field->path));
}

const Analyzer *field_index_analyzer(const Field *field)
{
    return field->analyzer     ? field->analyzer
           : field->normalizer ? field->normalizer
                               : analyzer_builtin(STR("keyword"));
}

bool field_normalize(const Field *field, Arena *arena, Str *text, Error *err)
{
    return !field->normalizer || analyzer_normalize(field->normalizer, arena, text, err);
}

static bool apply_analyzer(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return field_find_analyzer(field, value, &field->analyzer, err);
}

static bool apply_normalizer(Field *field, const Json *value, Arena *arena UNUSED, Error *err)
{
    return value->type == JSON_NULL ||
           (field->normalizer = catalog_normalizer(field->catalog, value->text)) ||
           error_set(err, ERR_MAPPER_PARSING, "normalizer [%.*s] not found for field [%.*s]",
                     STR_ARG(value->text), STR_ARG(field->path));
}

const Param param_analyzer = {"analyzer", PARAM_STRING, "\"default\"", .apply = apply_analyzer};
const Param param_normalizer = {"normalizer", PARAM_SCALAR, "null", .apply = apply_normalizer};
