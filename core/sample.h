#ifndef TICKPROF_SAMPLE_H
#define TICKPROF_SAMPLE_H

#include "arena.h"

/* Takes any sample that is due, and sets the timer for the next. */
void tkp_sample_fully(struct tkp_core *core, const struct tkp_interrupted *interrupted,
                      uint64_t now);

/* Moves the core's slot and deadline on to the first after `now`. */
void tkp_core_aim(struct tkp_core *core, uint64_t now);

#endif
