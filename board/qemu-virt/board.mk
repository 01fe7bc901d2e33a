BOARD_SOURCES += $(addprefix board/drivers/,gicv3.c pl011.c semihosting.c)
