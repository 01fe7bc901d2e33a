/* QEMU's `virt` machine with a GICv3. The linker script reads this too. */
#ifndef WIRING_H
#define WIRING_H

#define RAM_START 0x40000000
#define RAM_SIZE 0x10000000
#define LOAD_ADDRESS 0x40080000

#define DEVICES_START 0x08000000
#define DEVICES_SIZE 0x02000000

#define GICD_BASE 0x08000000
#define GICR_BASE 0x080a0000

#define UART_BASE 0x09000000
#define UART_CLOCK_HZ 24000000

#define INTID_VIRTUAL_TIMER 27
#define INTID_PHYSICAL_TIMER 30
#define INTID_UART 33

#endif
