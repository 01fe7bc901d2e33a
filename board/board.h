/* What a board's folder supplies to the shared start-up code, beside its wiring.h, which gives
 * addresses, and its board.mk, which lists its drivers. */
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The options of `make firmware`. */
extern const struct board_settings {
    uint32_t hz;
    uint32_t baud;
    bool binary;
    void *arena;
    size_t arena_size;
} board_settings;

/* Ends the run, and hands `status` to whatever started it. */
_Noreturn void board_power_off(int status);

#endif
