ENTRY(reset)
SECTIONS
{
    . = 0x40080000;
    .text : { text_start = .; *(.text.reset) *(.text .text.*) text_end = .; }
    .rodata : { *(.rodata .rodata.*) }
    .data : ALIGN(0x1000) { *(.data .data.*) *(.bss .bss.*) }
    .stack (NOLOAD) : ALIGN(16) { stack_start = .; . += 0x4000; stack_end = .; }
}
