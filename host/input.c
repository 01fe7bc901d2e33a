#include "input.h"

#include "profile/builder.h"

static char *elf, *debug_dir, **path_rules;
static gboolean no_inline;

const GOptionEntry input_options[] = {
    {"elf", 0, 0, G_OPTION_ARG_FILENAME, &elf, "The program that was profiled", "ELF"},
    {"debug-dir", 0, 0, G_OPTION_ARG_FILENAME, &debug_dir,
     "Look in DIR/.build-id for separate debug files, then in /usr/lib/debug", "DIR"},
    {"source-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &path_rules,
     "Source files that were compiled under OLD are under NEW; may be repeated", "OLD=NEW"},
    {"no-inline", 0, 0, G_OPTION_ARG_NONE, &no_inline,
     "Charge inlined code to the function that holds it", NULL},
    {0},
};

const char *input_elf(void)
{
    return elf;
}

struct program *input_program(GError **error)
{
    for (char **rule = path_rules; rule && *rule; rule++)
        if (!strchr(*rule, '=') &&
            !FAIL_USAGE(error, "--source-map takes two folders as OLD=NEW, and not '%s'", *rule))
            return NULL;
    return program_open(&(struct program_options){elf, debug_dir, !no_inline, path_rules}, error);
}

const char *input_operand(char **operands, GError **error)
{
    if (g_strv_length(operands) != 1 &&
        !FAIL_USAGE(error, "name one capture, or - for standard input"))
        return NULL;
    return operands[0];
}

struct profile *input_read(const char *path, struct program *program,
                           const struct listener *listener, GError **error)
{
    return profile_read(path, program, listener, error);
}
