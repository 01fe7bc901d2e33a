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
    OPTION_DEBUG_DIR = 1 << 5,
    OPTION_HZ = 1 << 6,
    OPTION_SERIAL = 1 << 7,
    OPTION_BAUD = 1 << 8,
};

typedef struct arguments {
    GStrv operands;
    char *elf, *output, *format, *debug_dir, *serial;
    int hz, baud;
    gboolean no_inline, json;
} arguments_t;

struct command {
    const char *name;
    const char *operands; /* as the help shows them */
    const char *summary;
    const char *example;
    unsigned options;
    bool takes_command_line; /* its options end at the first operand */
    /* Gives the exit status, unless it sets the error. One in G_OPTION_ERROR is wrong usage. */
    int (*run)(const struct arguments *arguments, GError **error);
};

/* `argv` starts at the command's name. With --help, this prints the help and exits. */
bool arguments_parse(struct arguments *arguments, const struct command *command, char **argv,
                     GError **error);

void arguments_clear(struct arguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(arguments_t, arguments_clear)

#endif
