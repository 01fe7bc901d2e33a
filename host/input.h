/* What a command reads: captures, and the programs that they are of. */
#ifndef HOST_INPUT_H
#define HOST_INPUT_H

#include "profile/profile.h"

/* --elf, and the other options that say how addresses become names. */
extern const GOptionEntry input_options[];

/* The value of --elf, or NULL. */
const char *input_elf(void);

struct program *input_program(GError **error);

/* The one operand of a command that takes no more, or NULL. */
const char *input_operand(char **operands, GError **error);

/* Reads the part of `path` that the options of selection.h choose. It fails if the file is
 * unreadable, is of another program, or has no samples. `listener` may be NULL. */
struct profile *input_read(const char *path, struct program *program,
                           const struct listener *listener, GError **error);

#endif
