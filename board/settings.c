/* The one file of the board that is compiled for each firmware, with its options. */
#include "board.h"
#include "tickprof/tickprof.h"

_Static_assert(BOARD_ARENA >= TKP_ARENA_MIN(1), "ARENA is too small: see docs/guide.md");

/* qemu/run looks for this. */
__asm__(".ident \"tickprof board " BOARD_NAME "\"");

static uint8_t arena[BOARD_ARENA];

const struct board_settings board_settings = {
    .hz = BOARD_HZ,
    .baud = BOARD_BAUD,
    .binary = BOARD_BINARY,
    .arena = arena,
    .arena_size = sizeof arena,
};
