/* 30% of the time is spent with IRQs masked, 3 ms at a stretch (bare metal only).
 * Right result: with FIQ sampling, critical has 30% within 2 points. Without it, 30% within 2
 * points is shown as time with interrupts masked, at the place that unmasked them. open_work
 * keeps its 70% either way. */
#include <stdint.h>

static inline __attribute__((always_inline)) void burn(uint64_t turns)
{
    __asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
}

__attribute__((noinline)) void critical(void)
{
    __asm__ volatile("msr daifset, #2");
    burn(1500000);
    __asm__ volatile("msr daifclr, #2");
}

__attribute__((noinline)) void open_work(void)
{
    burn(3500000);
}

int main(void)
{
    for (int i = 0; i < 400; i++) {
        critical();
        open_work();
    }
    return 0;
}
