#include "cli/processor.h"
#include "cli/registry.h"
#include <stdio.h>
#include <stdlib.h>

static void print_help(FILE *out)
{
    fprintf(out, "Trawl is " PROGRAM_SUMMARY ".\n\n"
                 "Usage: trawl COMMAND [OPTION]...\n\nCommands:\n");
    FOR_EACH_COMMAND(command)
        fprintf(out, "  %-16s%s\n", command->name, command->summary);
    fprintf(out, "\n`trawl COMMAND --help` lists a command's options, and `trawl --version` prints "
                 "the version.\n");
}

static int run(const char *name, int argc, char **argv)
{
    FOR_EACH_COMMAND(command)
        if (strcmp(name, command->name) == 0)
            return command_run(command, argc, argv);
    command_say("trawl: unknown command [%s]", name);
    command_say("Try `trawl --help`.");
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    if (!processor_check())
        return EXIT_FAILURE;
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    Str word = str_from(argv[1]);
    if (str_is(word, "help") && argc > 2)
        return run(argv[2], 2, (char *[]){argv[2], "--help", NULL});
    if (str_is(word, "--help") || str_is(word, "-h") || str_is(word, "help")) {
        print_help(stdout);
        return 0;
    }
    if (str_is(word, "--version")) {
        puts("trawl " TRAWL_VERSION);
        return 0;
    }
    return run(argv[1], argc - 1, argv + 1);
}
