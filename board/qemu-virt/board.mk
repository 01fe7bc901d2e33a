BOARD_DRIVERS := gicv3 pl011 semihosting
