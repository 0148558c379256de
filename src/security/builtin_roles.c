#include "security/builtin_roles.h"
#include "base/buf.h"
#include <pthread.h>
#include <stdlib.h>

#define ON(names, privileges) "'indices':[{'names':[" names "],'privileges':[" privileges "]}]"
#define UNDOTTED "'/([^.].*)/'"

static const struct {
    const char *name, *members;
} rows[] = {
    {"superuser", "'cluster':['all'],'indices':[{'names':['*'],'privileges':['all'],"
                  "'allow_restricted_indices':true}],'remote_indices':[{'clusters':['*'],"
                  "'names':['*'],'privileges':['all'],'allow_restricted_indices':true}]"},
    {"viewer", ON(UNDOTTED, "'read','view_index_metadata'")},
    {"editor", ON(UNDOTTED, "'read','view_index_metadata','write'")},
    {"ingest_admin", "'cluster':['manage_index_templates','manage_pipeline']"},
    {"remote_monitoring_collector", "'cluster':['monitor']," ON("'*'", "'monitor'")},
    {"snapshot_user", "'cluster':['create_snapshot']," ON("'*'", "'view_index_metadata'")},
};

static Arena *arena;
static const Json *roles;

static void parse_rows(void)
{
    Buf text = {0};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        buf_format(&text, "%c'%s':{%s,'metadata':{'_reserved':true}}", i ? ',' : '{', rows[i].name,
                   rows[i].members);
    buf_append_char(&text, '}');
    for (size_t i = 0; i < text.len; i++)
        if (text.data[i] == '\'')
            text.data[i] = '"';
    Error err;
    arena = arena_create(NULL);
    roles = json_parse(arena, buf_str(&text), &err);
    buf_free(&text);
    if (!roles)
        abort();
}

const Json *builtin_roles(void)
{
    static pthread_once_t parsed = PTHREAD_ONCE_INIT;
    pthread_once(&parsed, parse_rows);
    return roles;
}
