#ifndef HOST_COMMANDS_H
#define HOST_COMMANDS_H

#include "arguments.h"

extern const struct command convert_command, report_command, dump_command;

#endif
