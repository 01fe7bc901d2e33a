/* The image lies wherever it was loaded. From its end to the top of RAM come the heap, the arena,
 * an unmapped guard and the program's stack. Nothing clears the arena, so it survives a warm reset.
 */
#ifndef LAYOUT_H
#define LAYOUT_H

#include "wiring.h"

#define BLOCK_SIZE 0x200000 /* the MMU's unit here */
#define HANDLER_STACK_SIZE 0x4000
#define HEAP_MIN 0x2000000

#define STACK_END (RAM_START + RAM_SIZE)
#define STACK_START (STACK_END - 0x800000)
#define STACK_GUARD (STACK_START - BLOCK_SIZE)

#ifndef __ASSEMBLER__
#include "board.h"

#define ARENA_START ((STACK_GUARD - board_settings.arena_size) & ~(uintptr_t)0xfff)
#define HEAP_START ((uintptr_t)__image_end)
#define HEAP_END ARENA_START

/* From firmware.ld.S. */
extern const char __code_start[], __code_end[], __image_end[];
extern const char __build_id_note[];
extern const char __tls_start[];
extern const struct tls_sizes {
    uint64_t data, all, alignment;
} __tls_sizes;
#endif

#endif
