#include "node/admin/scripts.h"
#include "node/change.h"

enum { STORED_SCRIPTS_MAX = 10000, STORED_MAX_BYTES = 65535 };

const Json *node_find_script(Node *node, Str id, Arena *arena)
{
    /* A copy: the state may hold `arena`, as it does a compiled pipeline's. */
    Arena *holder = arena_create(NULL);
    const Definition *found =
        definitions_find(cluster_state(node->cluster, holder)->definitions[DEFINITION_SCRIPT], id);
    Error err;
    const Json *body = found ? json_parse(arena, found->body->text, &err) : NULL;
    arena_free(holder);
    return body;
}

static const Json *find(void *node, Str id, Arena *arena)
{
    return node_find_script(node, id, arena);
}

void node_serve_scripts(Node *node)
{
    script_use_store((ScriptStore){node ? find : NULL, node});
}

static bool commit(Node *node, Str id, Str body, Error *err)
{
    Change change = change_begin(node);
    const Definitions *scripts = change.state->definitions[DEFINITION_SCRIPT];
    bool exists = definitions_find(scripts, id), ok;
    if (!exists && !body.ptr)
        ok = error_set(err, ERR_NOT_FOUND,
                       "stored script [%.*s] does not exist and cannot be deleted", STR_ARG(id));
    else if (!exists && scripts->len >= STORED_SCRIPTS_MAX)
        ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "at most [%d] scripts may be stored",
                       STORED_SCRIPTS_MAX);
    else
        ok = cluster_commit_definition(node->cluster, DEFINITION_SCRIPT, id, body, err);
    change_end(&change);
    return ok;
}

bool node_put_script(Node *node, Str id, Str lang, Str source, Error *err)
{
    if (source.len > STORED_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "exceeded max allowed stored script size in bytes [%d] with size [%zu] "
                         "for script [%.*s]",
                         STORED_MAX_BYTES, source.len, STR_ARG(id));
    JsonWriter body = {0};
    json_begin_object(&body);
    json_put_string(&body, "lang", lang);
    json_put_string(&body, "source", source);
    if (str_is(lang, "mustache")) {
        json_put_object(&body, "options");
        json_put_text(&body, "content_type", "application/json;charset=utf-8");
        json_end_object(&body);
    }
    json_end_object(&body);
    bool ok = commit(node, id, buf_str(&body.buf), err);
    buf_free(&body.buf);
    return ok;
}

bool node_delete_script(Node *node, Str id, Error *err)
{
    return commit(node, id, STR_NONE, err);
}
