/* Connects the runtime to the board's timers and link. */
#ifndef PROFILER_H
#define PROFILER_H

#include <stdbool.h>

#include "exception.h"

/* The longest time between two interrupts on a core. */
#define PROFILER_DRAIN_MAX_MS 16

/* On core 0, with interrupts unmasked; and then on each other. */
void profiler_init(uint32_t cores);
void profiler_init_other_core(void);

void profiler_start_core(void);

/* With a `fault`, its stack is the last sample. */
void profiler_stop_core(const struct exception_frame *fault);

bool profiler_all_stopped(void);

/* While `frame` is not NULL, this core's samples are charged to the code that it holds, so that the
 * time in a system call shows under its caller. */
void profiler_charge_to(const struct exception_frame *frame);
const struct exception_frame *profiler_charged_frame(void);

#endif
