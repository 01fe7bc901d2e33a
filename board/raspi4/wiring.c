#include "board.h"
#include "drivers/intc.h"
#include "drivers/raspi.h"

const struct intc *board_prepare(void)
{
    raspi_connect_uart();
    return &gicv2;
}
