#include "board.h"
#include "cpu.h"
#include "drivers/intc.h"
#include "drivers/psci.h"

const struct intc *board_prepare(void)
{
    return &gicv2;
}

/* At EL3 there is no Trusted Firmware to ask, and the other cores stay off. */
void board_wake_core(uint32_t core, uintptr_t entry)
{
    if (current_el() < 3)
        psci_cpu_on(PSCI_SMC, core, entry);
}
