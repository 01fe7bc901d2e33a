#include "arguments.h"

bool arguments_parse(struct arguments *arguments, const struct command *command, char **argv,
                     GError **error)
{
    /* In the order of enum option. */
    const GOptionEntry all[] = {
        {"elf", 0, 0, G_OPTION_ARG_FILENAME, &arguments->elf, "The program that was profiled",
         "ELF"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &arguments->output,
         "Write to FILE, not to standard output", "FILE"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &arguments->format, "trace (the default) or folded",
         "NAME"},
        {"no-inline", 0, 0, G_OPTION_ARG_NONE, &arguments->no_inline,
         "Charge inlined code to the function that holds it", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &arguments->json, "Write JSON, with every function",
         NULL},
        {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME, &arguments->debug_dir,
         "Look in DIR/.build-id for separate debug files, then in /usr/lib/debug", "DIR"},
        {"hz", 0, 0, G_OPTION_ARG_INT, &arguments->hz,
         "Samples a second of each thread's CPU time (1000)", "N"},
        {"serial", 0, 0, G_OPTION_ARG_FILENAME, &arguments->serial,
         "Record from a board, until Ctrl-C", "DEVICE"},
        {"baud", 0, 0, G_OPTION_ARG_INT, &arguments->baud, "The serial line's speed (115200)", "N"},
    };
    arguments->baud = 115200;
    arguments->hz = 1000;
    GOptionEntry entries[G_N_ELEMENTS(all) + 2] = {
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments->operands, NULL,
         command->operands},
    };
    for (size_t i = 0, count = 1; i < G_N_ELEMENTS(all); i++)
        if (command->options >> i & 1)
            entries[count++] = all[i];

    g_autofree char *name = g_strconcat("tickprof ", command->name, NULL);
    g_autofree char *example = g_strdup_printf("Example:\n  %s %s\n", name, command->example);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_strict_posix(context, command->takes_command_line);
    g_auto(GStrv) words = g_strdupv(argv);
    return g_option_context_parse_strv(context, &words, error);
}

void arguments_clear(struct arguments *arguments)
{
    g_strfreev(arguments->operands);
    g_free(arguments->elf);
    g_free(arguments->output);
    g_free(arguments->format);
    g_free(arguments->debug_dir);
    g_free(arguments->serial);
}
