/* Turns what the walk saw into the calls that were really under way.
 *
 * A chain of frame records leaves out the caller of any function that has no record at that moment.
 * For the interrupted function, lr or the top of the stack may hold it. Anywhere else (unknown)
 * takes its place, so that no function is shown calling one that it did not call. */
#ifndef HOST_REPAIR_H
#define HOST_REPAIR_H

#include "symbols/program.h"

/* pc, lr and the frames, a marker after each, and one at each end. A label may split a frame. */
#define STACK_MAX (2 * (TKP_FORMAT_MAX_DEPTH + 2) + 3 + 2 * TKP_FORMAT_MAX_LABELS)

struct stack {
    bool broken;         /* it holds an (unknown) */
    const char *culprit; /* the file of the code below that, or NULL */
    bool truncated;
    unsigned depth;
    const struct site *sites[STACK_MAX]; /* innermost first */
    uint8_t levels[STACK_MAX];           /* how many of the sample's frames lie outside each */
};

void repair(struct program *program, const struct sample *sample, struct stack *stack);

#endif
