/* The port for bare-metal AArch64 at EL1, on the generic timer's virtual counter and timer. */
#include "tickprof/port.h"

#include "sysreg.h"

uint64_t tkp_port_now(void)
{
    ISB(); /* the counter can otherwise be read ahead of earlier instructions */
    return READ_SYSREG(cntvct_el0);
}

uint32_t tkp_port_clock_hz(void)
{
    return (uint32_t)READ_SYSREG(cntfrq_el0);
}

/* With MPIDR_EL1.MT set, as from the Cortex-A55 on, Aff0 is a thread and Aff1 is the core. */
uint32_t tkp_port_core(void)
{
    const uint32_t mpidr = (uint32_t)READ_SYSREG(mpidr_el1);
    const uint32_t mt = mpidr >> 24 & 1;
    return mpidr >> (8 * mt) & 0xff;
}

uintptr_t tkp_port_mask(void)
{
    const uintptr_t daif = READ_SYSREG(daif);
    __asm__ volatile("msr daifset, #3" : : : "memory"); /* IRQ and FIQ */
    return daif;
}

void tkp_port_unmask(uintptr_t state)
{
    WRITE_SYSREG(daif, state);
}

/* The timer's interrupt is a level. Each ISB lowers it before the handler's end of interrupt, which
 * would otherwise find it still raised. */
void tkp_port_timer_set(uint64_t deadline)
{
    WRITE_SYSREG(cntv_cval_el0, deadline);
    WRITE_SYSREG(cntv_ctl_el0, CNT_CTL_ENABLE);
    ISB();
}

void tkp_port_timer_stop(void)
{
    WRITE_SYSREG(cntv_ctl_el0, 0);
    ISB();
}
