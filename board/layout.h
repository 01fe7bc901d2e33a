/* Where firmware.ld.S put things. */
#ifndef LAYOUT_H
#define LAYOUT_H

#define BLOCK_SIZE 0x200000 /* the MMU's unit here */

#ifndef __ASSEMBLER__
extern const char __code_start[], __code_end[];
extern const char __build_id_note[];
extern const char __tls_start[], __tls_data_end[], __tls_end[], __tls_alignment[];
extern char __heap_start[], __heap_end[];
extern const char __stack_guard[], __stack_start[], __stack_end[];
#endif

#endif
