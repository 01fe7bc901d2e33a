/* The callers and callees of `report --function`. docs/guide.md describes its JSON. */
#ifndef HOST_CALLERS_H
#define HOST_CALLERS_H

#include "writer.h"

/* The function's name. Each that has it is written in turn. */
extern char *callers_function;

extern const struct writer callers_writer, callers_json_writer;

#endif
