/* The board's vectors once more, with every exception sent to the stepper. It gets x19 to x28 too. */
#define handle_synchronous with_all_registers
#define handle_irq with_all_registers
#define handle_fiq with_all_registers
#define handle_serror with_all_registers

.macro pairs op
    \op     x19, x20, [sp, #0]
    \op     x21, x22, [sp, #16]
    \op     x23, x24, [sp, #32]
    \op     x25, x26, [sp, #48]
    \op     x27, x28, [sp, #64]
    \op     x29, x30, [sp, #80]
.endm

    .text
with_all_registers:
    sub     sp, sp, #96
    pairs   stp
    mov     x1, sp
    bl      on_exception
    pairs   ldp
    add     sp, sp, #96
    ret

#include "vectors.S"
