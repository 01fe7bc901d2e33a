/* The image at the load address, then the heap, an unmapped guard and the program's stack. */
#include "layout.h"
#include "wiring.h"

#define PROGRAM_STACK_SIZE 0x800000
#define HANDLER_STACK_SIZE 0x4000
#define HEAP_MIN 0x2000000

ENTRY(_start)

SECTIONS
{
    . = LOAD_ADDRESS;
    .text : {
        __code_start = .;
        KEEP(*(.text.boot))
        *(.text .text.*)
        INPUT_SECTION_FLAGS(SHF_EXECINSTR) *(*) /* code in sections that the program names */
        __code_end = .;
    }

    . = ALIGN(0x1000);
    .rodata : { *(.rodata .rodata.*) }
    .note.gnu.build-id : { __build_id_note = .; KEEP(*(.note.gnu.build-id)) }
    .eh_frame_hdr : { *(.eh_frame_hdr) }
    .eh_frame : { KEEP(*(.eh_frame)) }

    . = ALIGN(0x10000);
    .tdata : { *(.tdata .tdata.*) }
    .tbss : { *(.tbss .tbss.* .tcommon) }
    __tls_start = ADDR(.tdata);
    __tls_data_end = ADDR(.tdata) + SIZEOF(.tdata);
    __tls_end = MAX(__tls_data_end, ADDR(.tbss) + SIZEOF(.tbss));
    __tls_alignment = MAX(ALIGNOF(.tdata), ALIGNOF(.tbss));
    .init_array : {
        __init_array_start = .;
        KEEP(*(.preinit_array))
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
    }
    .fini_array : {
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        __fini_array_end = .;
    }
    .got : { *(.got .got.plt) }
    .data : { *(.data .data.*) }

    .bss : ALIGN(16) {
        __bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(16);
        __bss_end = .;
    }
    .handler_stack (NOLOAD) : { . += HANDLER_STACK_SIZE; __handler_stack_end = .; }

    __heap_start = ALIGN(0x1000);
    __stack_end = RAM_START + RAM_SIZE;
    __stack_start = __stack_end - PROGRAM_STACK_SIZE;
    __stack_guard = __stack_start - BLOCK_SIZE;
    __heap_end = __stack_guard;
    ASSERT(__heap_start + HEAP_MIN <= __heap_end,
           "the program's static data leaves less than 32 MiB of this board's RAM for the heap")
}
