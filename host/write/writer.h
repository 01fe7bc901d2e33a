/* A format of output. To add one, write its file and list it in formats.c. */
#ifndef HOST_WRITER_H
#define HOST_WRITER_H

#include <stdio.h>

#include "profile/profile.h"

/* Failures to write are found when the output is closed. */
struct writer {
    const char *name;
    bool has_concerns; /* its output holds them, so they need no message */

    /* For a format with a timeline; else all NULL. `begin` gives the state that the others take,
     * and writes nothing, since the capture may yet be refused. */
    void *(*begin)(FILE *out, const struct program *program);
    span_fn *span;
    void (*release)(void *state);

    void (*finish)(FILE *out, const struct profile *profile, void *state);
};

extern const struct writer trace_writer, folded_writer, report_writer, report_json_writer;

/* The formats of `tickprof convert`, the default first, up to a NULL. */
extern const struct writer *const convert_formats[];

#endif
