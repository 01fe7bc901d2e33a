/* An output that appears whole or not at all. Only one is open at a time. */
#ifndef HOST_OUTPUT_H
#define HOST_OUTPUT_H

#include <stdio.h>

#include "error.h"

/* -o, and its value or NULL. */
extern const GOptionEntry output_options[];
extern char *output_name;

typedef struct output {
    FILE *file;
    const char *name;
    char *path, *temporary; /* NULL for standard output, a pipe or a device */
} output_t;

/* A `path` of NULL or "-" is standard output. It fails if `path` is one of the `inputs`, which end
 * with a NULL. */
bool output_open(struct output *output, const char *path, const char *const *inputs,
                 GError **error);

/* Checks that all was written, and puts the file in its place. */
bool output_commit(struct output *output, GError **error);

/* Releases the output, and removes it unless it was committed. */
void output_clear(struct output *output);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(output_t, output_clear)

#endif
