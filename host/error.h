/* Errors travel as GError, with a message that names the cause and the remedy. */
#ifndef HOST_ERROR_H
#define HOST_ERROR_H

#include <glib.h>
#include <stdbool.h>

#define TICKPROF_ERROR g_quark_from_static_string("tickprof")

/* Sets `*error` and gives false. */
#define FAIL(error, ...) (g_set_error(error, TICKPROF_ERROR, 0, __VA_ARGS__), false)

/* The same, for wrong usage. */
#define FAIL_USAGE(error, ...)                                                                     \
    (g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED, __VA_ARGS__), false)

#endif
