/* `trawl manual`: the man page, in roff. */
#include "cli/registry.h"
#include <stdio.h>

static const char introduction[] =
    ".SH DESCRIPTION\n"
    "\\fBtrawl serve\\fR runs a server, alone or as a node of a cluster.\n"
    "Elasticsearch's clients can call it, as can the commands that take \\fB\\-\\-url\\fR.\n"
    "Every command takes \\fB\\-\\-help\\fR, and \\fBtrawl \\-\\-version\\fR prints the version.\n"
    ".SH COMMANDS\n";

static const char conclusion[] = ".SH EXIT STATUS\n"
                                 "0 on success, 1 on failure and 2 for a mistake in usage.\n"
                                 ".SH FILES\n"
                                 "These are where the Debian package puts them.\n"
                                 ".TP\n.I /etc/trawl/trawl.yml\nThe settings of the service.\n"
                                 ".TP\n.I /var/lib/trawl\nIts data.\n"
                                 ".TP\n.I /usr/share/doc/trawl\nThe full manual.\n"
                                 ".SH EXAMPLES\n"
                                 ".nf\n"
                                 "trawl serve \\-\\-data data &\n"
                                 "trawl load books /usr/share/trawl/books.ndjson\n"
                                 "trawl search books sea\n"
                                 ".fi\n";

/* Plain dashes and quotes would be typeset, and could not be pasted into a shell. */
static void print_text(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                             : *text == '`'  ? "\\(ga"
                                             : (char[]){*text, '\0'};
        fputs(escape, stdout);
    }
}

static void print_command(const Command *command, Arena *arena)
{
    fputs(".SS ", stdout);
    print_text(arena_format(arena, "trawl %s%s %s", command->name,
                            command->options->name ? " [OPTION]..." : "", command->operands)
                   .ptr);
    putchar('\n');
    print_text(command->summary);
    puts(".");
    FOR_EACH_OPTION(option, command) {
        fputs(".TP\n\\fB", stdout);
        print_text(arena_format(arena, "%s%s", option_dashes(option), option->name).ptr);
        fputs("\\fR \\fI", stdout);
        print_text(option->value ? option->value : "");
        puts("\\fR");
        print_text(option->help);
        putchar('\n');
    }
}

static bool print_manual(const Arguments *arguments, Error *err UNUSED)
{
    fputs(".TH TRAWL 1 \"\" \"Trawl " TRAWL_VERSION "\" \"User Commands\"\n"
          ".SH NAME\ntrawl \\- " PROGRAM_SUMMARY "\n"
          ".SH SYNOPSIS\n\\fBtrawl\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]... [\\fIOPERAND\\fR]...\n",
          stdout);
    fputs(introduction, stdout);
    FOR_EACH_COMMAND(command)
        print_command(command, arguments->arena);
    fputs(conclusion, stdout);
    return true;
}

const Command manual_command = {
    .name = "manual",
    .operands = "",
    .summary = "Print the man page, for `man -l -`",
    .options = (const Option[]){{0}},
    .run = print_manual,
};
