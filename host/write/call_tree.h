/* The call tree of `report --tree`. docs/guide.md describes its JSON. */
#ifndef HOST_CALL_TREE_H
#define HOST_CALL_TREE_H

#include "writer.h"

/* Branches with less of the time are left out. */
extern double call_tree_least_percent;

extern const struct writer call_tree_writer, call_tree_json_writer;

#endif
