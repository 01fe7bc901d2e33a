/* The part of the port that only a flight recorder needs. */
#include "tickprof/port.h"

#include "sysreg.h"

/* DC CVAC cleans a line to the point of coherency. CTR_EL0.DminLine is its size, in words, as a
 * power of two. */
void tkp_port_clean(const volatile void *bytes, size_t size)
{
    const uintptr_t line = (uintptr_t)4 << (READ_SYSREG(ctr_el0) >> 16 & 15);
    uintptr_t at = (uintptr_t)bytes & -line;
    do
        __asm__ volatile("dc cvac, %0" : : "r"(at) : "memory");
    while ((at += line) < (uintptr_t)bytes + size);
    DSB();
}
