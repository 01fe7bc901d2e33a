/* Records from a board's serial line. */
#ifndef HOST_SERIAL_H
#define HOST_SERIAL_H

#include "error.h"

/* Saves all that arrives until a signal asks for the end or the line goes away. The board's own
 * text goes to standard output, and progress to standard error if that is a terminal. */
bool record_serial(const char *device, int baud, const char *path, GError **error);

#endif
