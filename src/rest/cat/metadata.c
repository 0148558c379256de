/* `_cat/aliases`, `_cat/templates` and `_cat/component_templates`. */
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

/* Objects are not counted, but their fields are. The JSON parser has limited the depth. */
static int64_t count_fields(const Json *parent)
{
    const Json *properties = json_get(parent, "properties");
    int64_t count = 0;
    if (properties)
        JSON_FOR_EACH(field, properties)
            count += json_get(field, "properties") ? count_fields(field) : 1;
    return count;
}

typedef VEC(Str) Users;

/* From each component's name to the index templates that are composed of it. */
static bool find_users(const ClusterState *state, Arena *arena, StrMap *users, Error *err)
{
    const Definitions *all = state->definitions[DEFINITION_INDEX_TEMPLATE];
    for (size_t i = 0; i < all->len; i++) {
        Template template;
        if (!template_read(DEFINITION_INDEX_TEMPLATE, all->items[i]->name, all->items[i]->body,
                           arena, &template, err))
            return false;
        VEC_FOR_EACH(component, &template.components) {
            StrMapEntry *entry = str_map_entry(arena, users, *component);
            entry->value = entry->value ? entry->value : arena_new(arena, Users);
            vec_push(arena, (Users *)entry->value, template.name);
        }
    }
    return true;
}

static bool cat_components(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {
        {"name", "n", CAT_TEXT, false, "name of the component template"},
        {"version", "v", CAT_TEXT, false, "its version"},
        {"alias_count", "a", CAT_NUMBER, false, "aliases"},
        {"mapping_count", "m", CAT_NUMBER, false, "mapped fields"},
        {"settings_count", "s", CAT_NUMBER, false, "settings"},
        {"metadata_count", "me", CAT_NUMBER, false, "members of its _meta"},
        {"included_in", "i", CAT_TEXT, false, "index templates that use it"},
    };
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    const Definitions *all = state->definitions[DEFINITION_COMPONENT_TEMPLATE];
    StrList names = rest_param_list(call, "name");
    StrMap users = {0};
    if (!find_users(state, call->arena, &users, err))
        return false;
    for (size_t i = 0; i < all->len; i++) {
        Template part;
        if (!names_select(names, all->items[i]->name))
            continue;
        if (!template_read(DEFINITION_COMPONENT_TEMPLATE, all->items[i]->name, all->items[i]->body,
                           call->arena, &part, err))
            return false;
        const Users *own = str_map_get(&users, part.name);
        const int64_t counts[] = {
            (int64_t)part.recipe.aliases.len, count_fields(part.recipe.mappings),
            (int64_t)part.recipe.settings.len, part.meta ? part.meta->len : 0};
        cat_text(&table, part.name);
        cat_text_if(&table, part.version != NULL, part.version ? part.version->text : STR_NONE);
        cat_numbers(&table, true, counts, COUNT_OF(counts));
        add_list_cell(&table, own ? (StrList){own->items, own->len} : (StrList){0});
    }
    return cat_reply(&table, err);
}

ROUTE_LIST(cat_metadata_routes,
           {HTTP_GET, "/_cat/aliases", cat_aliases, BODY_NONE, CAT_PARAMS " expand_wildcards",
            NEED_VIEW_METADATA},
           {HTTP_GET, "/_cat/aliases/{name}", cat_aliases, BODY_NONE,
            CAT_PARAMS " expand_wildcards", NEED_VIEW_METADATA},
           {HTTP_GET, "/_cat/templates", cat_templates, BODY_NONE, CAT_PARAMS, NEED_READ_TEMPLATES},
           {HTTP_GET, "/_cat/templates/{name}", cat_templates, BODY_NONE, CAT_PARAMS,
            NEED_READ_TEMPLATES},
           {HTTP_GET, "/_cat/component_templates", cat_components, BODY_NONE, CAT_PARAMS,
            NEED_READ_TEMPLATES},
           {HTTP_GET, "/_cat/component_templates/{name}", cat_components, BODY_NONE, CAT_PARAMS,
            NEED_READ_TEMPLATES});
