/* A subcommand of `trawl`, and what all of them share. */
#pragma once
#include "base/arena.h"
#include "base/vec.h"

enum { EXIT_USAGE = 2 };

typedef struct Option {
    const char *name;  /* Without dashes. A single letter takes one dash. */
    const char *value; /* What the help calls its value; NULL for a switch. */
    const char *help;
} Option;

typedef struct GivenOption {
    const char *name;
    const char *value; /* Empty for a switch. */
} GivenOption;

typedef struct Arguments {
    Arena *arena; /* Lasts as long as the command. */
    VEC(GivenOption) options;
    VEC(const char *) operands;
} Arguments;

typedef struct Command {
    const char *name;
    const char *operands; /* For the usage line. */
    size_t min_operands, max_operands;
    const char *summary;
    const Option *options; /* Ends with a zeroed one. */
    /* A failure with ERR_NONE has been reported already. ERR_VALIDATION is a mistake in usage. */
    bool (*run)(const Arguments *arguments, Error *err);
} Command;

extern const Command serve_command, load_command, sync_command, search_command, dump_command,
    certificates_command, reset_password_command, recover_command;

/* Parses `argv`, which opens with the command's name, and runs it. Returns the exit status. */
int command_run(const Command *command, int argc, char **argv);

/* The last value given, or NULL. */
const char *arguments_get(const Arguments *arguments, const char *name);
/* These leave their result as it is when the option is absent. */
bool arguments_int(const Arguments *arguments, const char *name, int64_t min, int64_t max,
                   int64_t *value, Error *err);
bool arguments_choice(const Arguments *arguments, const char *name, const char *const *choices,
                      int *index, Error *err);

/* One line on standard error, with control characters made harmless. */
void command_say(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same on standard output. */
void command_print(const char *format, ...) PRINTF_LIKE(1, 2);
