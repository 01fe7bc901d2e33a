BOARD_SOURCES += $(addprefix board/drivers/,gicv2.c cadence_uart.c semihosting.c)
BOARD_BAUD_MAX := 6250000
