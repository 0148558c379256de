/* Reads a query's options into its struct, by a table that ends with a zeroed row. */
#pragma once
#include "query/types/type.h"

typedef struct OptionInput {
    QueryParser *parser;
    const char *query_name;
    const Json *value;
    void *target;
} OptionInput;

typedef bool OptionReader(OptionInput in, Error *err);

typedef struct QueryOption {
    const char *name;
    OptionReader *read;
    size_t offset; /* Of the target in the query's struct. */
    bool required;
} QueryOption;

#define OPTION(name, reader, Type, member)          \
    {                                               \
        name, reader, offsetof(Type, member), false \
    }
#define REQUIRED_OPTION(name, reader, Type, member) \
    {                                               \
        name, reader, offsetof(Type, member), true  \
    }
/* For a reader that has no target. */
#define CHECKED_OPTION(name, reader) \
    {                                \
        name, reader, 0, false       \
    }

/* `boost` or `_name`, which every query takes. Any other member is refused by name. */
bool options_read_common(QueryParser *parser, const Json *member, Query *query, Error *err);
/* Members that are not in the table go to options_read_common. */
bool options_read(QueryParser *parser, const Json *body, const QueryOption *options, Query *query,
                  Error *err);
/* For `{"FIELD": {options}}`, and `{"FIELD": value}`, which sets the table's first option. */
bool options_read_for_field(QueryParser *parser, const Json *body, const QueryOption *options,
                            Query *query, Str *field, Error *err);
/* For an object among the options, which has a struct of its own. */
bool options_read_object(QueryParser *parser, const Json *object, const QueryOption *options,
                         void *target, Error *err);
bool option_unsupported(const char *query_name, Str option, Error *err);

/* Each with the type of its target. */
OptionReader option_string;      /* Str */
OptionReader option_bool;        /* bool */
OptionReader option_choice;      /* Choice */
OptionReader option_count;       /* int, not negative */
OptionReader option_float;       /* float, finite */
OptionReader option_double;      /* double, finite */
OptionReader option_json;        /* const Json *, of any type */
OptionReader option_boost;       /* float */
OptionReader option_tie_breaker; /* float */
OptionReader option_value;       /* const Json *, a scalar */
OptionReader option_values;      /* const Json *, an array of scalars */
OptionReader option_query;       /* const Query * */
OptionReader option_queries;     /* QueryList */
OptionReader option_fields;      /* StrList, of patterns with boosts */
OptionReader option_operator;    /* bool, true for `and` */
OptionReader option_zero_terms;  /* bool, true for `all` */
OptionReader option_min_match;   /* Str */
