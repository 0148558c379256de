/* The table of commands, from which the help, the man page and the completions are all made. */
#pragma once
#include "cli/command.h"

#define PROGRAM_SUMMARY "a search engine that speaks Elasticsearch's REST API"

/* Ends with NULL. */
extern const Command *const all_commands[];

#define FOR_EACH_COMMAND(command) \
    for (const Command *const *row_ = all_commands, *command; (command = *row_); row_++)
#define FOR_EACH_OPTION(option, command) \
    for (const Option *option = (command)->options; option->name; option++)

static inline const char *option_dashes(const Option *option)
{
    return option->name[1] ? "--" : "-";
}
