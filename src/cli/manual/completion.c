/* `trawl completion`: scripts for bash, zsh and fish. What they offer for a value follows from its
 * name in the help: FILE, DIR, or choices between bars. */
#include "base/buf.h"
#include "cli/registry.h"
#include <glib.h>
#include <stdio.h>

typedef enum Offer { OFFER_NOTHING, OFFER_FILES, OFFER_FOLDERS, OFFER_CHOICES } Offer;

static Offer offer_for(const char *value)
{
    if (strstr(value, "FILE") || strstr(value, "SOURCE"))
        return OFFER_FILES;
    if (strstr(value, "DIR"))
        return OFFER_FOLDERS;
    return strchr(value, '|') ? OFFER_CHOICES : OFFER_NOTHING;
}

/* For each Offer, `forms` has what stands before and after the choices. */
static const char *offer_text(const char *const forms[][2], const char *value, Arena *arena)
{
    Offer offer = offer_for(value);
    char *choices =
        (char *)arena_copy_str(arena, str_from(offer == OFFER_CHOICES ? value : "")).ptr;
    return arena_format(arena, "%s%s%s", forms[offer][0], g_strdelimit(choices, "|", ' '),
                        forms[offer][1])
        .ptr;
}

/* For use between single quotes. Each of `specials` gets a backslash. */
static const char *quoted(const char *text, const char *specials, Arena *arena)
{
    Buf out = {0};
    for (; *text; text++) {
        if (strchr(specials, *text))
            buf_append_char(&out, '\\');
        buf_append_str(&out, *text == '\'' ? STR("'\\''") : (Str){text, 1});
    }
    return buf_move_to_arena(&out, arena).ptr;
}

static void print_bash_command(const Command *command, Arena *arena)
{
    static const char *const forms[][2] = {{"", ""}, {"-f", ""}, {"-d", ""}, {"-W '", "'"}};
    printf("    %s)\n        options='--help", command->name);
    FOR_EACH_OPTION(option, command)
        printf(" %s%s", option_dashes(option), option->name);
    printf("'\n        case $previous in\n");
    FOR_EACH_OPTION(option, command)
        if (option->value)
            printf("        %s%s) options= offer=(%s) ;;\n", option_dashes(option), option->name,
                   offer_text(forms, option->value, arena));
    printf("        *) offer=(%s) ;;\n        esac ;;\n",
           offer_text(forms, command->operands, arena));
}

static void print_bash(Arena *arena)
{
    printf("_trawl() {\n"
           "    local word=$2 previous=$3 options= offer=()\n"
           "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
           "    case $( ((COMP_CWORD > 1)) && echo \"${COMP_WORDS[1]}\") in\n"
           "    '' | help) options='--help --version' offer=(-W '");
    FOR_EACH_COMMAND(command)
        printf("%s ", command->name);
    printf("') ;;\n");
    FOR_EACH_COMMAND(command)
        print_bash_command(command, arena);
    printf("    esac\n"
           "    [[ $word != -* || -z $options ]] || offer=(-W \"$options\")\n"
           "    mapfile -t COMPREPLY < <(compgen \"${offer[@]}\" -- \"$word\")\n"
           "    [[ ${offer[0]-} != -[fd] ]] || compopt -o filenames 2>/dev/null\n"
           "    return 0\n"
           "}\n"
           "complete -F _trawl trawl\n");
}

static void print_zsh_command(const Command *command, Arena *arena)
{
    static const char *const forms[][2] = {
        {" ", ""}, {"_files", ""}, {"_files -/", ""}, {"(", ")"}};
    static const char specials[] = "[]:\\";
    printf("%s)\n    _arguments -S '--help[List the options]'", command->name);
    FOR_EACH_OPTION(option, command) {
        printf(" \\\n        '*%s%s%s[%s]", option_dashes(option), option->name,
               option->value ? option->name[1] ? "=" : "+" : "",
               quoted(option->help, specials, arena));
        if (option->value)
            printf(":%s:%s", quoted(option->value, ":", arena),
                   offer_text(forms, option->value, arena));
        putchar('\'');
    }
    if (command->max_operands)
        printf(" \\\n        '*:%s:%s'", quoted(command->operands, ":", arena),
               offer_text(forms, command->operands, arena));
    printf(" ;;\n");
}

static void print_zsh(Arena *arena)
{
    printf("#compdef trawl\n"
           "if ((CURRENT == 2)); then\n"
           "    local -a trawl_commands=(\n");
    FOR_EACH_COMMAND(command)
        printf("        '%s:%s'\n", command->name, quoted(command->summary, "", arena));
    printf("    )\n"
           "    _describe command trawl_commands\n"
           "    return\n"
           "fi\n"
           "shift words\n"
           "((CURRENT--))\n"
           "case $words[1] in\n");
    FOR_EACH_COMMAND(command)
        print_zsh_command(command, arena);
    printf("esac\n");
}

static void print_fish_command(const Command *command, Arena *arena)
{
    static const char *const forms[][2] = {
        {"-f", ""}, {"-F", ""}, {"-f -a '(__fish_complete_directories)'", ""}, {"-f -a '", "'"}};
    const char *opening =
        arena_format(arena, "complete -c trawl -n '__trawl_runs %s'", command->name).ptr;
    printf("complete -c trawl -n __fish_use_subcommand -a %s -d '%s'\n", command->name,
           quoted(command->summary, "\\", arena));
    printf("%s %s\n", opening, offer_text(forms, command->operands, arena));
    FOR_EACH_OPTION(option, command)
        printf("%s -%c %s%s%s -d '%s'\n", opening, option->name[1] ? 'l' : 's', option->name,
               option->value ? " -r " : "",
               option->value ? offer_text(forms, option->value, arena) : "",
               quoted(option->help, "\\", arena));
}

static void print_fish(Arena *arena)
{
    printf("function __trawl_runs\n"
           "    set -l words (commandline -opc)\n"
           "    test \"$words[2]\" = $argv[1]\n"
           "end\n"
           "complete -c trawl -f\n"
           "complete -c trawl -l help -d 'List the commands or the options'\n"
           "complete -c trawl -n __fish_use_subcommand -l version -d 'Print the version'\n");
    FOR_EACH_COMMAND(command)
        print_fish_command(command, arena);
}

static bool print_completion(const Arguments *arguments, Error *err)
{
    static const struct {
        const char *name;
        void (*print)(Arena *arena);
    } shells[] = {{"bash", print_bash}, {"zsh", print_zsh}, {"fish", print_fish}};
    const char *wanted = arguments->operands.items[0];
    for (size_t i = 0; i < COUNT_OF(shells); i++) {
        if (strcmp(wanted, shells[i].name) != 0)
            continue;
        shells[i].print(arguments->arena);
        return true;
    }
    return error_set(err, ERR_VALIDATION, "expected bash, zsh or fish, not [%s]", wanted);
}

const Command completion_command = {
    .name = "completion",
    .operands = "bash|zsh|fish",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Print a shell's completion script",
    .options = (const Option[]){{0}},
    .run = print_completion,
};
