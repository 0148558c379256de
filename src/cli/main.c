#include "cli/command.h"
#include <stdio.h>

static const Command *const commands[] = {&serve_command,  &load_command, &sync_command,
                                          &search_command, &dump_command, &certificates_command,
                                          &recover_command};

static void print_help(FILE *out)
{
    fprintf(out, "Trawl is a search engine that speaks Elasticsearch's REST API.\n\n"
                 "Usage: trawl COMMAND [OPTION]...\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
    fprintf(out, "\n`trawl COMMAND --help` lists a command's options, and `trawl --version` prints "
                 "the version.\n");
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    Str word = str_from(argv[1]);
    if (str_is(word, "--help") || str_is(word, "-h") || str_is(word, "help")) {
        print_help(stdout);
        return 0;
    }
    if (str_is(word, "--version")) {
        puts("trawl " TRAWL_VERSION);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (str_is(word, commands[i]->name))
            return command_run(commands[i], argc - 1, argv + 1);
    command_say("trawl: unknown command [%s]", argv[1]);
    command_say("Try `trawl --help`.");
    return EXIT_USAGE;
}
