BOARD_SOURCES += $(addprefix board/drivers/,gicv2.c gicv3.c pl011.c semihosting.c)
