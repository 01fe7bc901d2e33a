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

/* With MPIDR_EL1.MT set, as from the Cortex-A55 on, Aff0 is a thread and Aff1 is the core. */
uint32_t tkp_port_core(void)
{
    const uint32_t mpidr = (uint32_t)READ_SYSREG(mpidr_el1);
    if (__builtin_expect(mpidr >> 24 & 1, 0)) {
        __asm__ volatile(""); /* a branch is shorter than a choice */
        return mpidr >> 8 & 0xff;
    }
    return mpidr & 0xff;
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
