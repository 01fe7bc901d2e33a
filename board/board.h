/* What a board's folder supplies to the shared start-up code. Its wiring.h gives addresses, its
 * wiring.c these functions, and its board.mk lists its drivers and names its image. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tickprof/tickprof.h"

#define BOARD_CORES 4

/* The options of `make firmware`. */
extern const struct board_settings {
    uint32_t hz;
    uint32_t baud;
    bool paced;
    bool binary;
    bool allow_fiq;
    size_t arena_size;
    __typeof__(tkp_init) *init;
    __typeof__(tkp_recover) *recover; /* or NULL */
} board_settings;

/* Sets the pins up, and returns the interrupt controller. The MMU is on. */
const struct intc *board_prepare(void);

/* Has another core jump to `entry`, at this exception level. The MMU is off. */
void board_wake_core(uint32_t core, uintptr_t entry);

/* Ends the run, and hands `status` to whatever started it. */
_Noreturn void board_power_off(int status);

#endif
