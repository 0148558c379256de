#include "node/admin/templates.h"
#include "base/clock.h"
#include "cluster/groups.h"
#include "cluster/stream/backing.h"
#include "node/admin/template_reach.h"
#include "node/change.h"

static bool check_no_dates(const Template *template, Error *err)
{
    if (!template->has_created && !template->has_modified)
        return true;
    const char *date = template->has_created ? "created_date" : "modified_date";
    if (template->kind == DEFINITION_COMPONENT_TEMPLATE)
        return error_invalid_request(err,
                                     "Provided a template property which is managed by "
                                     "the system: %s_millis",
                                     date);
    return error_set(err, ERR_INVALID_TEMPLATE,
                     "index_template [%.*s] invalid, cause [provided a template property which is "
                     "managed by the system: %s]",
                     STR_ARG(template->name), date);
}

/* A stream needs its template for each new index. */
static bool check_streams(const Change *change, const Catalog *catalog, Error *err)
{
    DataStreams streams = cluster_state_streams(change->state);
    VEC_FOR_EACH(stream, &streams)
        if (!stream_template(catalog, (*stream)->name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "this change to the templates would cause data stream [%.*s] to no "
                             "longer match a data stream template",
                             STR_ARG((*stream)->name));
    return true;
}

static bool put_template(Change *change, Template template, bool only_new, Error *err)
{
    Catalog catalog = catalog_of(change->state);
    const Definition *old = definitions_find(catalog.kinds[template.kind], template.name);
    if (old && only_new)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "%s [%.*s] already exists",
                         template_kind_name(template.kind), STR_ARG(template.name));
    const Json *created = old ? json_get(old->body, "created_date_millis") : NULL;
    template.has_created = template.has_modified = template.kind != DEFINITION_LEGACY_TEMPLATE;
    template.modified_millis = clock_epoch_millis();
    template.created_millis = created ? created->integer : template.modified_millis;
    const Definition *added = catalog_add(&catalog, &template, change->scratch, err);
    return added && template_check_reach(&catalog, template.kind, added, change->scratch, err) &&
           check_streams(change, &catalog, err) &&
           cluster_commit_definition(change->node->cluster, template.kind, template.name,
                                     added->body->text, err);
}

bool node_put_template(Node *node, const Template *template, bool only_new, Error *err)
{
    if (!check_no_dates(template, err))
        return false;
    Change change = change_begin(node);
    bool ok = put_template(&change, *template, only_new, err);
    change_end(&change);
    return ok;
}

static bool delete_templates(Change *change, DefinitionKind kind, StrList names, Error *err)
{
    Catalog catalog = catalog_of(change->state);
    const Definitions *all = catalog.kinds[kind];
    StrMap doomed = {0};
    VEC_FOR_EACH(name, &names) {
        bool found = str_is(*name, "*");
        for (size_t i = 0; i < all->len; i++) {
            if (!str_matches_glob(all->items[i]->name, *name))
                continue;
            found = true;
            str_map_put(change->scratch, &doomed, all->items[i]->name, all->items[i]);
        }
        if (!found && kind == DEFINITION_COMPONENT_TEMPLATE)
            return error_set(err, ERR_NOT_FOUND, "%.*s", STR_ARG(*name));
        if (!found)
            return error_set(err, ERR_TEMPLATE_MISSING, "index_template [%.*s] missing",
                             STR_ARG(*name));
    }
    VEC_FOR_EACH(entry, &doomed)
        if ((kind == DEFINITION_COMPONENT_TEMPLATE &&
             !catalog_check_unused(&catalog, entry->key, err)) ||
            (kind == DEFINITION_INDEX_TEMPLATE &&
             !catalog_define(&catalog, kind, entry->key, STR_NONE, change->scratch, err)))
            return false;
    if (!check_streams(change, &catalog, err))
        return false;
    VEC_FOR_EACH(entry, &doomed)
        if (!cluster_commit_definition(change->node->cluster, kind, entry->key, STR_NONE, err))
            return false;
    return true;
}

bool node_delete_templates(Node *node, DefinitionKind kind, StrList names, Error *err)
{
    Change change = change_begin(node);
    bool ok = delete_templates(&change, kind, names, err);
    change_end(&change);
    return ok;
}
