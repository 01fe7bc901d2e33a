/* Who calls whom, and how much time lies under each call. */
#ifndef HOST_CALLS_H
#define HOST_CALLS_H

#include "tree.h"

struct branch {
    const struct node *node;
    uint64_t total_ns;
};

/* The nodes with at least `least_ns` in and under them, as an array of struct branch. Each is
 * followed by its descendants, and siblings come by falling time. The root is left out. */
GArray *calls_outline(const struct tree *tree, uint64_t least_ns);

struct call {
    const struct function *function; /* the other one */
    uint64_t ns;                     /* of the samples that have this call, once or more */
};

enum call_side {
    CALLERS,
    CALLEES,
};

/* An array of struct call, by falling time. */
GArray *calls_of(const struct tree *tree, const struct function *function, enum call_side side);

#endif
