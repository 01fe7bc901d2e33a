/* Start-up and stepping for torn.c. Stepped code runs on SP_EL0, and the rest on SP_EL1. */
#define MDSCR_SS_KDE 0x2001

.macro function name
    .global \name
    .type \name, %function
\name:
.endm

.macro all op
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 29, 30
    \op     x\n, [sp, #8 * \n]
    .endr
.endm

    .section .text.reset, "ax"
    function reset
    ldr     x0, =stack_end
    mov     sp, x0
    adr     x0, vectors
    msr     vbar_el1, x0
    msr     oslar_el1, xzr
    mov     x0, #MDSCR_SS_KDE
    msr     mdscr_el1, x0
    mov     x29, xzr
    bl      main
    ldr     x1, =0x20026
    stp     x1, x0, [sp, #-16]!
    mov     x1, sp
    mov     x0, #0x18
    hlt     #0xf000

    function call_stepped
    stp     x29, x30, [sp, #-16]!
    msr     sp_el0, x1
    msr     spsel, #0
    mov     x29, xzr
    msr     daifclr, #0xb
    blr     x0
    msr     daifset, #0xb
    msr     spsel, #1
    ldp     x29, x30, [sp], #16
    ret
    .size call_stepped, . - call_stepped

    function call_on_stack
    mov     x2, sp
    stp     x29, x30, [x1, #-32]!
    str     x2, [x1, #16]
    mov     sp, x1
    mov     x29, xzr
    blr     x0
    ldp     x29, x30, [sp]
    ldr     x2, [sp, #16]
    mov     sp, x2
    ret
    .size call_on_stack, . - call_on_stack

    .balign 0x800
    function vectors
    sub     sp, sp, #272
    all     str
    mrs     x0, sp_el0
    mrs     x1, elr_el1
    mrs     x2, spsr_el1
    stp     x0, x1, [sp, #248]
    str     x2, [sp, #264]
    mov     x0, sp
    mov     x29, xzr
    bl      on_step
    ldr     x2, [sp, #264]
    msr     spsr_el1, x2
    all     ldr
    add     sp, sp, #272
    eret
    .size vectors, . - vectors

    .section .note.GNU-stack, "", %progbits
