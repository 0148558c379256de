/* `_cat/aliases`, `_cat/templates` and `_cat/fielddata`. */
#include "cluster/names.h"
#include "cluster/template/template.h"
#include "node/node.h"
#include "rest/cat/table.h"
#include "rest/indices/common.h"

static const CatColumn alias_columns[] = {
    {"alias", "a", CAT_TEXT, false, "name"},
    {"index", "i,idx", CAT_TEXT, false, "index that it points to"},
    {"filter", "f,fi", CAT_TEXT, false, "* if it has a filter"},
    {"routing.index", "ri,routingIndex", CAT_TEXT, false, "routing of writes"},
    {"routing.search", "rs,routingSearch", CAT_TEXT, false, "routing of searches"},
    {"is_write_index", "w,isWriteIndex", CAT_TEXT, false, "whether this index takes its writes"},
};

static void add_alias_row(CatTable *table, Str holder, const Alias *alias)
{
    static const char *const states[] = {"-", "false", "true"};
    cat_text(table, alias->name);
    cat_text(table, holder);
    cat_text(table, alias->filter ? STR("*") : STR("-"));
    cat_text(table, alias->index_routing.len ? alias->index_routing : STR("-"));
    cat_text(table, alias->search_routing.len ? alias->search_routing : STR("-"));
    cat_text(table, str_from(states[alias->is_write_index]));
}

static bool cat_aliases(RestCall *call, Error *err)
{
    CatTable table = {
        .call = call, .columns = alias_columns, .column_count = COUNT_OF(alias_columns)};
    IndicesOptions options = INDICES_OPTIONS_METADATA(0);
    options.expand_hidden = true;
    AliasHolders holders;
    StrList names = rest_param_list(call, "name");
    if (!rest_alias_holders(call, options, &holders, err))
        return false;
    VEC_FOR_EACH(holder, &holders)
        VEC_FOR_EACH(alias, holder->aliases)
            if (names_select(names, alias->name))
                add_alias_row(&table, holder->name, alias);
    return cat_reply(&table, err);
}

static const CatColumn template_columns[] = {
    {"name", "n", CAT_TEXT, false, "name"},
    {"index_patterns", "t", CAT_TEXT, false, "indices that it applies to"},
    {"order", "o,p", CAT_NUMBER, false, "order or priority"},
    {"version", "v", CAT_TEXT, false, "version"},
    {"composed_of", "c", CAT_TEXT, false, "component templates"},
};

static void add_list_cell(CatTable *table, StrList list)
{
    Buf text = {0};
    buf_append_char(&text, '[');
    VEC_FOR_EACH(item, &list)
        buf_format(&text, "%s%.*s", item == list.items ? "" : ", ", STR_ARG(*item));
    buf_append_char(&text, ']');
    cat_text(table, buf_move_to_arena(&text, table->call->arena));
}

static bool add_template_rows(CatTable *table, const ClusterState *state, DefinitionKind kind,
                              StrList names, Error *err)
{
    const Definitions *all = state->definitions[kind];
    for (size_t i = 0; i < all->len; i++) {
        Template template;
        if (!names_select(names, all->items[i]->name))
            continue;
        if (!template_read(kind, all->items[i]->name, all->items[i]->body, table->call->arena,
                           &template, err))
            return false;
        cat_text(table, template.name);
        add_list_cell(table, template.patterns);
        cat_number(table, template.priority);
        if (template.version)
            cat_text(table, template.version->text);
        else
            cat_nothing(table);
        if (kind == DEFINITION_INDEX_TEMPLATE)
            add_list_cell(table, template.components);
        else
            cat_text(table, STR(""));
    }
    return true;
}

static bool cat_templates(RestCall *call, Error *err)
{
    CatTable table = {
        .call = call, .columns = template_columns, .column_count = COUNT_OF(template_columns)};
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    StrList names = rest_param_list(call, "name");
    if (names.len > 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "template name may not contain ','");
    return add_template_rows(&table, state, DEFINITION_LEGACY_TEMPLATE, names, err) &&
           add_template_rows(&table, state, DEFINITION_INDEX_TEMPLATE, names, err) &&
           cat_reply(&table, err);
}

/* Sorting and aggregating read columns from disk, so no field is ever held in memory. */
static bool cat_fielddata(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {
        {"id", "", CAT_TEXT, false, "node id"},   {"host", "h", CAT_TEXT, false, "host name"},
        {"ip", "", CAT_TEXT, false, "address"},   {"node", "n", CAT_TEXT, false, "node name"},
        {"field", "f", CAT_TEXT, false, "field"}, {"size", "s", CAT_BYTES, false, "memory used"}};
    return cat_reply(
        &(CatTable){.call = call, .columns = columns, .column_count = COUNT_OF(columns)}, err);
}

ROUTE_LIST(cat_metadata_routes,
           {HTTP_GET, "/_cat/aliases", cat_aliases, BODY_NONE, CAT_PARAMS " expand_wildcards"},
           {HTTP_GET, "/_cat/aliases/{name}", cat_aliases, BODY_NONE,
            CAT_PARAMS " expand_wildcards"},
           {HTTP_GET, "/_cat/templates", cat_templates, BODY_NONE, CAT_PARAMS},
           {HTTP_GET, "/_cat/templates/{name}", cat_templates, BODY_NONE, CAT_PARAMS},
           {HTTP_GET, "/_cat/fielddata", cat_fielddata, BODY_NONE, CAT_PARAMS " fields"},
           {HTTP_GET, "/_cat/fielddata/{fields}", cat_fielddata, BODY_NONE, CAT_PARAMS});
