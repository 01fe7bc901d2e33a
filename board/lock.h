/* The one lock, for the link and the heap's pages. The sampler never takes it. */
#ifndef LOCK_H
#define LOCK_H

#include <stdbool.h>
#include <stdint.h>

/* Also holds the link's interrupts back on this core. Returns what board_unlock() needs. */
uint32_t board_lock(void);
void board_unlock(uint32_t held);

/* For the link's interrupt, which has nothing to do if another core is at work. */
bool board_try_lock(void);
void board_release(void);

/* For the end of a run, which may come while this core has it. */
bool board_seize_lock(void);

#endif
