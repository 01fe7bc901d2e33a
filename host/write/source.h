/* A source file, as `annotate` shows it. Each result is the caller's. */
#ifndef HOST_SOURCE_H
#define HOST_SOURCE_H

#include <glib.h>

/* Without their line ends. The array is empty if the file cannot be read. */
GPtrArray *source_lines(const char *path);

/* A line's number and its printable text, with spaces for tabs. */
char *source_row(const GPtrArray *lines, unsigned number);

#endif
