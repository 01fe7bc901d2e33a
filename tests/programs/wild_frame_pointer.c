/* Hand-written code uses x29 as a scratch register (arm64 only).
 * Right result: main returns 0, nothing outside a known stack is read, the time is charged to
 * spin_with_x29, and the report counts these samples as broken stacks. */
#include <stdint.h>

void spin_with_x29(uintptr_t x29, uint64_t turns);

__asm__(".text\n"
        ".global spin_with_x29\n"
        ".type spin_with_x29, %function\n"
        "spin_with_x29:\n"
        "    mov  x2, x29\n"
        "    mov  x29, x0\n"
        "1:  subs x1, x1, #1\n"
        "    b.ne 1b\n"
        "    mov  x29, x2\n"
        "    ret\n"
        ".size spin_with_x29, . - spin_with_x29\n");

int main(void)
{
    volatile uintptr_t cycle[2];
    cycle[0] = (uintptr_t)cycle;
    cycle[1] = (uintptr_t)main;

    const uintptr_t values[] = {
        0,
        1,
        UINTPTR_MAX - 7,
        0xdead0000beef0000,
        0x09000000, /* a UART's data register: reading it loses a byte */
        (uintptr_t)cycle,
        (uintptr_t)cycle + 3,
    };
    for (unsigned i = 0; i < sizeof values / sizeof *values; i++)
        spin_with_x29(values[i], 25000000);
    return 0;
}
