#pragma once

/* Takes from this process the variables through which the databases' client libraries would lend
 * the server's own passwords, tickets and files to any connector. Call before threads start. */
void sql_environment_clear(void);
