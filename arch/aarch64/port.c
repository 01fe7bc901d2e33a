/* The port for bare-metal AArch64, at any exception level, on the generic timer. */
#include "tickprof/port.h"

#include "sysreg.h"

static enum tkp_timer selected;

void tkp_port_timer_select(enum tkp_timer timer)
{
    selected = timer;
}

/* Only the virtual timer compares with the virtual count. */
uint64_t tkp_port_now(void)
{
    ISB(); /* the counter can otherwise be read ahead of earlier instructions */
    return selected == TKP_TIMER_VIRTUAL ? READ_SYSREG(cntvct_el0) : READ_SYSREG(cntpct_el0);
}

uint32_t tkp_port_clock_hz(void)
{
    return (uint32_t)READ_SYSREG(cntfrq_el0);
}

/* Aff0 is the core and Aff1 its cluster, of up to four. With MPIDR_EL1.MT set, as from the
 * Cortex-A55 on, Aff0 is a thread, Aff1 the core and Aff2 its cluster, of up to eight. Two cores
 * must never share a number, so any that this does not cover gets one that no arena has. */
uint32_t tkp_port_core(void)
{
    const uint64_t mpidr = READ_SYSREG(mpidr_el1);
    const uint32_t aff0 = mpidr & 0xff;
    if (__builtin_expect(!(mpidr & 0x1ffff00), 1))
        return aff0;
    const uint32_t aff1 = mpidr >> 8 & 0xff;
    const uint32_t aff2 = mpidr >> 16 & 0xff;
    if (mpidr >> 24 & 1)
        return aff0 || (aff2 && aff1 >= 8) ? UINT32_MAX : aff1 + 8 * aff2;
    return aff2 || aff0 >= 4 ? UINT32_MAX : aff0 + 4 * aff1;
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

#define SET(timer, level)                                                                          \
    (__extension__({                                                                               \
        WRITE_SYSREG(timer##_cval_##level, deadline);                                              \
        WRITE_SYSREG(timer##_ctl_##level, control);                                                \
    }))

/* The timer's interrupt is a level. The ISB lowers it before the handler's end of interrupt, which
 * would otherwise find it still raised. */
__attribute__((noinline)) static void set_timer(uint64_t deadline, uint64_t control)
{
    if (__builtin_expect(selected == TKP_TIMER_VIRTUAL, 1))
        SET(cntv, el0);
    else if (selected == TKP_TIMER_PHYSICAL)
        SET(cntp, el0);
    else if (selected == TKP_TIMER_HYPERVISOR)
        SET(cnthp, el2);
    else if (selected == TKP_TIMER_SECURE)
        SET(cntps, el1);
    ISB();
}

void tkp_port_timer_set(uint64_t deadline)
{
    set_timer(deadline, CNT_CTL_ENABLE);
}

void tkp_port_timer_stop(void)
{
    set_timer(UINT64_MAX, 0);
}
