/* Connects the runtime to the board's timers and link. */
#ifndef PROFILER_H
#define PROFILER_H

#include "exception.h"

/* The longest time between two interrupts once the profiler has started. */
#define PROFILER_DRAIN_MAX_MS 16

void profiler_start(void);

/* While `frame` is not NULL, samples are charged to the code that it holds, so that the time in a
 * system call shows under its caller. */
void profiler_charge_to(const struct exception_frame *frame);

#endif
