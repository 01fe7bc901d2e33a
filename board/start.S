/* From the boot loader, at EL1 with the MMU off, to C. Handlers get SP_EL1 and the program gets
 * SP_EL0, so that its stack can overflow and the crash still be reported. */

#define CPACR_EL1_FPEN (3 << 20)

    .section .text.boot, "ax"
    .global _start
    .type _start, %function
_start:
    msr     daifset, #0xf
    msr     spsel, #1
    ldr     x0, =__handler_stack_end
    mov     sp, x0
    msr     spsel, #0
    ldr     x0, =__stack_end
    mov     sp, x0
    ldr     x0, =vectors
    msr     vbar_el1, x0
    mov     x0, #CPACR_EL1_FPEN
    msr     cpacr_el1, x0
    isb

    ldr     x0, =__bss_start
    ldr     x1, =__bss_end
1:  stp     xzr, xzr, [x0], #16
    cmp     x0, x1
    b.lo    1b

    mov     x29, xzr
    bl      boot
    .size _start, . - _start

/* The C library calls this in place of main. A null x29 makes it the root of every stack, so that
 * no sample spends time or bytes on the frames of start-up. */
    .text
    .global run_main
    .type run_main, %function
run_main:
    mov     x29, xzr
    mov     x19, x0
    mov     x20, x1
    mov     x21, x2
    bl      profiler_start
    mov     x0, x19
    mov     x1, x20
    mov     x2, x21
    bl      main
    bl      exit
    .size run_main, . - run_main

    .section .note.GNU-stack, "", %progbits
