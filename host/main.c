#include <locale.h>
#include <stdio.h>

#include "commands.h"

enum {
    EXIT_ERROR = 1,
    EXIT_USAGE = 2,
};

static const struct command *const commands[] = {&record_command, &convert_command, &report_command,
                                                 &dump_command};

static void print_usage(FILE *out)
{
    fputs("Usage: tickprof COMMAND [OPTION...]\n\n", out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'tickprof COMMAND --help' lists a command's options.\n", out);
}

static int run(const struct command *command, char **argv)
{
    g_auto(arguments_t) arguments = {0};
    g_autoptr(GError) error = NULL;
    const int status =
        arguments_parse(&arguments, command, argv, &error) ? command->run(&arguments, &error) : 0;
    if (!error)
        return status;
    fprintf(stderr, "tickprof: %s\n", error->message);
    if (error->domain != G_OPTION_ERROR)
        return EXIT_ERROR;
    fprintf(stderr, "'tickprof %s --help' shows how to use it.\n", command->name);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, ""); /* for GLib's help; numbers keep their point in every locale */
    const char *const name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(name, commands[i]->name))
            return run(commands[i], argv + 1);

    if (g_str_equal(name, "--help") || g_str_equal(name, "-h")) {
        print_usage(stdout);
        return 0;
    }
    if (argc > 1)
        fprintf(stderr, "tickprof: no command is named '%s'\n", name);
    print_usage(stderr);
    return EXIT_USAGE;
}
