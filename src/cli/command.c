#include "cli/command.h"
#include "base/buf.h"
#include "cli/registry.h"
#include "json/json.h"
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_LONG_CODE = 256, HELP_COLUMN = 26 };

static void PRINTF_LIKE(2, 0) write_line(FILE *out, const char *format, va_list args)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, args);
    Buf line = {0};
    buf_append_printable(&line, str_from(message));
    fprintf(out, "%.*s\n", STR_ARG(buf_str(&line)));
    buf_free(&line);
}

void command_say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line(stderr, format, args);
    va_end(args);
}

void command_print(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    write_line(stdout, format, args);
    va_end(args);
}

static void print_help(const Command *command)
{
    printf("Usage: trawl %s [OPTION]...%s%s\n\n%s.\n\nOptions:\n", command->name,
           *command->operands ? " " : "", command->operands, command->summary);
    FOR_EACH_OPTION(option, command) {
        int width = printf("  %s%s %s", option_dashes(option), option->name,
                           option->value ? option->value : "");
        printf("%*s%s\n", MAX(HELP_COLUMN - width, 1), "", option->help);
    }
    printf("%-*sPrint this help\n", HELP_COLUMN, "  --help");
}

/* The options as getopt_long wants them. */
typedef struct Syntax {
    VEC(struct option) words;
    VEC(char) letters;
} Syntax;

static Syntax describe_options(Arena *arena, const Option *options)
{
    Syntax syntax = {0};
    vec_push(arena, &syntax.letters, ':');
    vec_push(arena, &syntax.letters, 'h');
    vec_push(arena, &syntax.words, (struct option){.name = "help", .val = 'h'});
    for (int i = 0; options[i].name; i++) {
        int takes = options[i].value ? required_argument : no_argument;
        vec_push(arena, &syntax.words,
                 (struct option){options[i].name, takes, NULL, FIRST_LONG_CODE + i});
        if (options[i].name[1])
            continue;
        vec_push(arena, &syntax.letters, options[i].name[0]);
        if (options[i].value)
            vec_push(arena, &syntax.letters, ':');
    }
    vec_push(arena, &syntax.letters, '\0');
    vec_push(arena, &syntax.words, (struct option){0});
    return syntax;
}

static bool parse(const Command *command, int argc, char **argv, Arguments *parsed, Error *err)
{
    Arena *arena = parsed->arena;
    Syntax syntax = describe_options(arena, command->options);
    for (int code;
         (code = getopt_long(argc, argv, syntax.letters.items, syntax.words.items, NULL)) != -1;) {
        if (code == ':')
            return error_set(err, ERR_VALIDATION, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt > 0 && optopt < FIRST_LONG_CODE)
            return error_set(err, ERR_VALIDATION,
                             "unknown option -%c (put -- before an argument that starts with -)",
                             optopt);
        if (code == '?')
            return error_set(err, ERR_VALIDATION,
                             "unknown option %.*s", /* Its value may be a secret. */
                             (int)strcspn(argv[optind - 1], "="), argv[optind - 1]);
        const char *name = code >= FIRST_LONG_CODE ? command->options[code - FIRST_LONG_CODE].name
                                                   : arena_format(arena, "%c", code).ptr;
        vec_push(arena, &parsed->options, (GivenOption){name, optarg ? optarg : ""});
    }
    for (int i = optind; i < argc; i++)
        vec_push(arena, &parsed->operands, argv[i]);
    return true;
}

static bool dispatch(const Command *command, const Arguments *arguments, Error *err)
{
    if (arguments_get(arguments, "h")) {
        print_help(command);
        return true;
    }
    if (arguments->operands.len < command->min_operands)
        return error_set(err, ERR_VALIDATION, "expected %s", command->operands);
    if (arguments->operands.len > command->max_operands)
        return error_set(err, ERR_VALIDATION, "unexpected argument [%s]",
                         arguments->operands.items[command->max_operands]);
    return command->run(arguments, err);
}

int command_run(const Command *command, int argc, char **argv)
{
    Arguments arguments = {.arena = arena_create(NULL)};
    Error err;
    bool ok = parse(command, argc, argv, &arguments, &err) && dispatch(command, &arguments, &err);
    arena_free(arguments.arena);
    if (ok && (fflush(stdout) != 0 || ferror(stdout)))
        ok = error_from_errno(&err, "cannot write the output");
    if (ok)
        return EXIT_SUCCESS;
    if (err.kind != ERR_NONE)
        command_say("trawl %s: %s%s%s", command->name, err.reason, err.cause_kind ? ": " : "",
                    err.cause_reason);
    if (err.kind != ERR_VALIDATION)
        return EXIT_FAILURE;
    command_say("Try `trawl %s --help`.", command->name);
    return EXIT_USAGE;
}

const char *arguments_get(const Arguments *arguments, const char *name)
{
    const char *value = NULL;
    VEC_FOR_EACH(option, &arguments->options)
        if (strcmp(option->name, name) == 0)
            value = option->value;
    return value;
}

bool arguments_int(const Arguments *arguments, const char *name, int64_t min, int64_t max,
                   int64_t *value, Error *err)
{
    const char *text = arguments_get(arguments, name);
    return !text || (str_to_int64(str_from(text), value) && *value >= min && *value <= max) ||
           error_set(err, ERR_VALIDATION,
                     "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not [%s]", name,
                     min, max, text);
}

bool arguments_choice(const Arguments *arguments, const char *name, const char *const *choices,
                      int *index, Error *err)
{
    const char *text = arguments_get(arguments, name);
    Json given = json_of_string(arena_format(arguments->arena, "--%s", name), str_from(text));
    if (!text || json_read_choice(&given, choices, index, err))
        return true;
    err->kind = ERR_VALIDATION;
    return false;
}
