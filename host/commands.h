#ifndef HOST_COMMANDS_H
#define HOST_COMMANDS_H

#include "arguments.h"

extern const struct command record_command, convert_command, report_command, dump_command;

/* Writes each sentence to standard error, and releases the array. */
void print_notes(GPtrArray *notes);

#endif
