/* Finds the innermost of nested ranges of addresses. */
#ifndef HOST_INTERVALS_H
#define HOST_INTERVALS_H

#include <glib.h>
#include <stdint.h>

GArray *intervals_new(void);

/* Of two equal ranges, the one added later is the inner one. */
void intervals_add(GArray *intervals, uint64_t start, uint64_t end, void *value);

/* Call this after the last addition and before the first search. */
void intervals_index(GArray *intervals);

void *intervals_find(const GArray *intervals, uint64_t address);

#endif
