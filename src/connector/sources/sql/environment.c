#include "connector/sources/sql/environment.h"
#include <glib.h>

void sql_environment_clear(void)
{
    char **names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "PG") || g_str_has_prefix(*name, "MYSQL_") ||
            g_str_has_prefix(*name, "MARIADB_"))
            g_unsetenv(*name);
    g_strfreev(names);
    /* libpq answers a server that asks for Kerberos, and has no option to decline. */
    g_setenv("KRB5CCNAME", "MEMORY:empty", TRUE);
    g_setenv("KRB5_CLIENT_KTNAME", "MEMORY:empty", TRUE);
}
