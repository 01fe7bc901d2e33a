/* The command line. */
#ifndef HOST_ARGUMENTS_H
#define HOST_ARGUMENTS_H

#include "error.h"

/* The options that a command can take. */
enum option {
    OPTION_ELF = 1 << 0,
    OPTION_OUTPUT = 1 << 1,
    OPTION_FORMAT = 1 << 2,
    OPTION_NO_INLINE = 1 << 3,
    OPTION_JSON = 1 << 4,
};

typedef struct arguments {
    GStrv operands;
    char *elf, *output, *format;
    gboolean no_inline, json;
} arguments_t;

struct command {
    const char *name;
    const char *operands; /* as the help shows them */
    const char *summary;
    const char *example;
    unsigned options;
    /* An error in G_OPTION_ERROR is wrong usage. */
    bool (*run)(const struct arguments *arguments, GError **error);
};

#define FAIL_USAGE(error, ...)                                                                     \
    (g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, __VA_ARGS__), false)

/* `argv` starts at the command's name. With --help, this prints the help and exits. */
bool arguments_parse(struct arguments *arguments, const struct command *command, char **argv,
                     GError **error);

void arguments_clear(struct arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arguments_t, arguments_clear)

#endif
