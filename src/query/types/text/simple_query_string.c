/* `simple_query_string`: a line of text with a few operators, which apply from left to right. */
#include "query/field/values.h"
#include "query/string/simple_syntax.h"
#include "query/types/text/options.h"

/* Each change of operator puts all before it one level down. */
enum { MAX_LEVELS = 200 };

typedef struct SimpleQuery {
    Query base;
    Str text, flags, min_match, quote_suffix;
    StrList fields;
    Choice lenient;
    bool analyze_wildcard;
    TextOptions options;
    Piece root;
} SimpleQuery;

typedef struct Binder {
    const SimpleQuery *query;
    TextOptions options;
    BoostedFields fields, quoted_fields;
    Error *err;
} Binder;

/* Clauses stay open, so that `minimum_should_match` can apply to whichever end up outermost. */
typedef struct Branch {
    ClauseList clauses; /* None for text without tokens. */
    unsigned levels;
} Branch;

static bool parse(QueryParser *parser, const Json *body, Query *query, Error *err)
{
    static const QueryOption options[] = {
        REQUIRED_OPTION("query", option_string, SimpleQuery, text),
        OPTION("fields", option_fields, SimpleQuery, fields),
        OPTION("flags", option_string, SimpleQuery, flags),
        OPTION("default_operator", option_operator, SimpleQuery, options.require_all),
        OPTION("analyzer", option_string, SimpleQuery, options.analyzer),
        OPTION("minimum_should_match", option_min_match, SimpleQuery, min_match),
        OPTION("quote_field_suffix", option_string, SimpleQuery, quote_suffix),
        OPTION("lenient", option_choice, SimpleQuery, lenient),
        OPTION("analyze_wildcard", option_bool, SimpleQuery, analyze_wildcard),
        WORD_OPTIONS("fuzzy_", SimpleQuery, options),
        {0},
    };
    SimpleQuery *simple = (SimpleQuery *)query;
    simple->options = TEXT_DEFAULTS;
    unsigned flags;
    return options_read(parser, body, options, query, err) &&
           simple_read_flags(simple->flags, &flags, err) &&
           simple_parse(parser->arena, simple->text, flags, &parser->leaf_count, &simple->root,
                        err);
}

static Weight *bind_pattern_piece(const Binder *binder, Binding binding, const Piece *piece)
{
    FuzzyOptions fuzzy = binder->options.fuzzy;
    fuzzy.fuzziness = fuzziness_of_edits((unsigned)piece->distance);
    WeightList parts = {0};
    VEC_FOR_EACH(each, &binder->fields) {
        Binding own = binding_boosted(binding, each->boost);
        Weight *part = NULL;
        if (field_check_searchable(each->field, binder->err))
            part =
                piece->kind == PIECE_FUZZY
                    ? bind_normalized_pattern(own, each->field, fuzzy_pattern(piece->text, fuzzy),
                                              &binder->options, binder->err)
                    : bind_text_prefix(own, each->field, piece->text, &binder->options,
                                       binder->query->analyze_wildcard, (Rewrite){0}, binder->err);
        if (!(part = bind_outcome(binding, part, binder->options.lenient, binder->err)))
            return NULL;
        vec_push(binding.shard->arena, &parts, weight_seal_if_boosted(part, each->boost));
    }
    return parts.len ? weight_of_best(binding, &parts, 1) : weight_none(binding);
}

static void add_clause(Binding binding, Branch *branch, Weight *weight, Occur occur)
{
    vec_push(binding.shard->arena, &branch->clauses, (Clause){weight, occur});
}

static Weight *closed(Binding binding, const Branch *branch)
{
    return weight_of_words(binding, &branch->clauses, STR_NONE);
}

static bool bind_leaf(const Binder *binder, Binding binding, const Piece *piece, Branch *branch)
{
    const BoostedFields *fields = &binder->fields;
    Json text = json_of_string(STR("query"), piece->text);
    TextOptions options = binder->options;
    options.phrase = piece->kind == PIECE_PHRASE;
    options.slop = piece->distance;
    if (piece->kind == PIECE_WORD && fields->len == 1 && fields->items->boost == 1)
        return bind_words(binding, fields->items->field, &text, &options, &branch->clauses,
                          binder->err);
    Weight *weight =
        piece->kind == PIECE_FUZZY || piece->kind == PIECE_PREFIX
            ? bind_pattern_piece(binder, binding, piece)
            : bind_text_in_fields(binding, options.phrase ? &binder->quoted_fields : fields, &text,
                                  &options, !options.phrase, binder->err);
    if (weight && !weight_is_blank(weight))
        add_clause(binding, branch, weight, OCCUR_MUST);
    return weight != NULL;
}

static bool bind_group(const Binder *binder, Binding binding, const Piece *group, Branch *top);

static bool bind_piece(const Binder *binder, Binding binding, const Piece *piece, Branch *branch)
{
    Binding own = piece->negated ? binding_unreported(binding_unscored(binding)) : binding;
    if (!(piece->kind == PIECE_GROUP ? bind_group : bind_leaf)(binder, own, piece, branch))
        return false;
    if (piece->negated && branch->clauses.len) {
        Weight *unwanted = closed(own, branch);
        *branch = (Branch){.levels = branch->levels + 1};
        add_clause(binding, branch, unwanted, OCCUR_MUST_NOT);
        add_clause(binding, branch, weight_all(binding), OCCUR_SHOULD);
    }
    return true;
}

static bool bind_group(const Binder *binder, Binding binding, const Piece *group, Branch *top)
{
    PieceKind pending = PIECE_EMPTY, previous = PIECE_EMPTY;
    VEC_FOR_EACH(piece, &group->pieces) {
        if (piece->kind >= PIECE_AND) {
            if (piece->kind == PIECE_EMPTY || (pending == PIECE_EMPTY && top->clauses.len))
                pending = piece->kind;
            continue;
        }
        Branch branch = {0};
        if (!bind_piece(binder, binding, piece, &branch))
            return false;
        if (branch.clauses.len == 0)
            continue;
        if (top->clauses.len == 0) {
            *top = branch;
            continue;
        }
        if (pending == PIECE_EMPTY)
            pending = binder->options.require_all ? PIECE_AND : PIECE_OR;
        Occur occur = pending == PIECE_AND ? OCCUR_MUST : OCCUR_SHOULD;
        if (pending != previous) {
            Weight *before = closed(binding, top);
            *top = (Branch){.levels = top->levels + 1};
            add_clause(binding, top, before, occur);
        }
        add_clause(binding, top, closed(binding, &branch), occur);
        if ((top->levels = MAX(top->levels, branch.levels + 1)) > MAX_LEVELS)
            return error_set(
                binder->err, ERR_ILLEGAL_ARGUMENT,
                "[simple_query_string] changes operator more often than the limit of [%d]",
                MAX_LEVELS);
        previous = pending;
        pending = PIECE_EMPTY;
    }
    return true;
}

static Weight *bind(const Query *query, Binding binding, Error *err)
{
    const SimpleQuery *simple = (const SimpleQuery *)query;
    Binder binder = {.query = simple, .options = simple->options, .err = err};
    if (!text_check_analyzer(binding, &binder.options, query->type->name, err) ||
        !fields_resolve(binding, simple->fields, simple->lenient, &binder.fields,
                        &binder.options.lenient, err))
        return NULL;
    if (str_is(str_trim(simple->text), "*"))
        return weight_all(binding);
    binder.quoted_fields = fields_with_suffix(binding, &binder.fields, simple->quote_suffix);
    Branch top = {0};
    if (!bind_group(&binder, binding, &simple->root, &top))
        return NULL;
    return top.clauses.len ? weight_of_words(binding, &top.clauses, simple->min_match)
                           : weight_none(binding);
}

const QueryType simple_query_string_query_type = {"simple_query_string", sizeof(SimpleQuery), parse,
                                                  bind};
