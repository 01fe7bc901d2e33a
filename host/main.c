#include <locale.h>
#include <stdio.h>

#include "command.h"

enum {
    EXIT_ERROR = 1,
    EXIT_USAGE = 2,
};

static void print_usage(FILE *out)
{
    fputs("Usage: tickprof COMMAND [OPTION...]\n\n", out);
    FOR_EACH_REGISTERED (struct command, command, commands)
        fprintf(out, "  %-9s %s\n", (*command)->name, (*command)->summary);
    fputs("\n'tickprof COMMAND --help' lists a command's options.\n", out);
}

static int run(const struct command *command, char **argv)
{
    g_autoptr(GError) error = NULL;
    const int status = command_run(command, argv, &error);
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
    FOR_EACH_REGISTERED (struct command, command, commands)
        if (g_str_equal(name, (*command)->name))
            return run(*command, argv + 1);

    if (g_str_equal(name, "--help") || g_str_equal(name, "-h")) {
        print_usage(stdout);
        return 0;
    }
    if (argc > 1)
        fprintf(stderr, "tickprof: no command is named '%s'\n", name);
    print_usage(stderr);
    return EXIT_USAGE;
}
