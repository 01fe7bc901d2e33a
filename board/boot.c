/* Brings the hardware up, in the order in which its parts need each other. */
#include "board.h"
#include "drivers/intc.h"
#include "drivers/uart.h"
#include "exception.h"
#include "libc/libc.h"
#include "mmu.h"

_Noreturn void boot(void);

_Noreturn void boot(void)
{
    mmu_init();
    uart_init(board_settings.baud);
    intc_init();
    unmask_irq();
    libc_start();
}
