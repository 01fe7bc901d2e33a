/* Brings the hardware up, in the order in which its parts need each other. start.S calls these. */
#include <stdatomic.h>

#include "board.h"
#include "cpu.h"
#include "crash.h"
#include "drivers/intc.h"
#include "drivers/uart.h"
#include "layout.h"
#include "libc/libc.h"
#include "libc/threads.h"
#include "mmu.h"
#include "profiler.h"

void boot_without_mmu(void);
_Noreturn void boot(void);
void boot_other_core(void);
void _start(void);

const struct intc *intc;

/* Other cores wait while it is 0. They may read it before .bss is cleared, so it is data. */
__attribute__((section(".data"))) volatile uint32_t cores_wanted;

static _Atomic bool is_up;

void boot_without_mmu(void)
{
    mmu_build_tables();
    DSB();
    cores_wanted = threads_are_wanted() ? BOARD_CORES : 1;
    DSB();
    __asm__ volatile("sev");
    for (uint32_t core = 1; core < BOARD_CORES; core++) /* one that is not wanted goes to sleep */
        board_wake_core(core, (uintptr_t)_start);
}

_Noreturn void boot(void)
{
    intc = board_prepare();
    uart_init(board_settings.baud);
    intc->init();
    intc->init_core();
    if (HEAP_START + HEAP_MIN > HEAP_END)
        crash_because("the image and the arena leave too little RAM for the heap", "",
                      SIGNAL_ABORT);
    unmask_interrupts();
    profiler_init(cores_wanted);
    is_up = true;
    libc_start();
}

void boot_other_core(void)
{
    while (!is_up)
        relax();
    intc->init_core();
    profiler_init_other_core();
}
