/* Arm's GICv3, for the boot core, with every interrupt in group 1. */
#include "intc.h"
#include "mmio.h"
#include "sysreg.h"
#include "wiring.h"

#define GICD_CTLR REG32(GICD_BASE + 0x0000)
#define GICD_CTLR_ENABLE_GRP1 (1U << 1)
#define GICD_CTLR_ARE (1U << 4)
#define GICD_CTLR_RWP (1U << 31)
#define GICD_IROUTER(intid) REG64(GICD_BASE + 0x6000 + 8 * (intid))

#define GICR_WAKER REG32(GICR_BASE + 0x0014)
#define GICR_WAKER_PROCESSOR_SLEEP (1U << 1)
#define GICR_WAKER_CHILDREN_ASLEEP (1U << 2)
#define GICR_SGI_BASE (GICR_BASE + 0x10000)

/* The same in the distributor, for shared interrupts, and in a redistributor, for its core's. */
#define IGROUPR(base, intid) REG32((base) + 0x0080 + (intid) / 32 * 4)
#define ISENABLER(base, intid) REG32((base) + 0x0100 + (intid) / 32 * 4)
#define IPRIORITYR(base, intid) REG8((base) + 0x0400 + (intid))

#define FIRST_SPI 32
#define ICC_SRE_SRE 1U
#define MPIDR_AFFINITY 0xff00ffffffU

static void set_distributor(uint32_t control)
{
    GICD_CTLR = control;
    while (GICD_CTLR & GICD_CTLR_RWP) {
    }
}

void intc_init(void)
{
    /* ARE may change only while the groups are disabled. */
    set_distributor(GICD_CTLR & GICD_CTLR_ARE);
    set_distributor(GICD_CTLR_ARE);
    set_distributor(GICD_CTLR_ARE | GICD_CTLR_ENABLE_GRP1);

    GICR_WAKER &= ~GICR_WAKER_PROCESSOR_SLEEP;
    while (GICR_WAKER & GICR_WAKER_CHILDREN_ASLEEP) {
    }

    WRITE_SYSREG(icc_sre_el1, READ_SYSREG(icc_sre_el1) | ICC_SRE_SRE);
    ISB();
    WRITE_SYSREG(icc_ctlr_el1, 0); /* one write both drops the priority and deactivates */
    WRITE_SYSREG(icc_bpr1_el1, 0); /* becomes the least allowed: all priority bits preempt */
    WRITE_SYSREG(icc_pmr_el1, INTC_PRIORITY_NONE);
    WRITE_SYSREG(icc_igrpen1_el1, 1);
    ISB();
}

void intc_enable(uint32_t intid, enum intc_priority priority)
{
    const uint32_t base = intid < FIRST_SPI ? GICR_SGI_BASE : GICD_BASE;
    IGROUPR(base, intid) |= 1U << intid % 32;
    IPRIORITYR(base, intid) = (uint8_t)priority;
    if (intid >= FIRST_SPI)
        GICD_IROUTER(intid) = READ_SYSREG(mpidr_el1) & MPIDR_AFFINITY;
    ISENABLER(base, intid) = 1U << intid % 32;
}

uint32_t intc_acknowledge(void)
{
    const uint32_t intid = (uint32_t)READ_SYSREG(icc_iar1_el1);
    DSB(); /* the acknowledgement reaches the controller before the handler touches the device */
    return intid;
}

void intc_end(uint32_t intid)
{
    WRITE_SYSREG(icc_eoir1_el1, intid);
}

uint32_t intc_hold(uint32_t priority)
{
    const uint32_t before = (uint32_t)READ_SYSREG(icc_pmr_el1);
    WRITE_SYSREG(icc_pmr_el1, priority);
    DSB(); /* so that a controller which caches the mask forwards what it no longer hides */
    return before;
}
