#include "cli/registry.h"

extern const Command migrate_command, check_command, manual_command, completion_command;

const Command *const all_commands[] = {
    &serve_command,
    &load_command,
    &sync_command,
    &search_command,
    &dump_command,
    &migrate_command,
    &check_command,
    &certificates_command,
    &reset_password_command,
    &recover_command,
    &manual_command,
    &completion_command,
    NULL,
};
